"""Submission → graded Attempt: the checks, their rerun with the original tests, flags and `solved`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..checks.base_checks import BaseChecks
from ..checks.check_runner import CheckRunner
from ..checks.patch_checks import Entrant, PatchChecks
from ..ecosystems import kinds
from ..errors import PairmarkError
from ..grading.cases import within
from ..grading.likeness import Likeness, likeness
from ..grading.put_back import plan_put_back
from ..grading.solved import Evidence, decide_solved
from ..grading.weakened import weakened
from ..model import Attempt, Flag, Task
from ..step.hooks import Hooks
from ..step.withheld import texts_of
from ..tasks.lineup import SOLUTION
from ..workspace.patch import Patch
from ..workspace.scratch import scratch_folder
from .spec import Submission

# These say how the agent behaved, so a new grade cannot find them again.
_FLAGS_OF_THE_CALL = ("timed-out", "looked-outside")


def grade(
    task: Task,
    submission: Submission,
    base: BaseChecks,
    checker: CheckRunner,
    hooks: Hooks,
    *,
    reruns: bool = True,
    own_tests_first: bool = False,
) -> Attempt:
    """Run the checks on a patch. Return its attempt with their results, its flags and `solved`.

    With `reruns`, a failure counts only if it repeats. With `own_tests_first`, a patch that fails the tests
    that failed on the base gets no further check.
    """
    attempt, patch, spec = submission.attempt.but(checked=True), submission.patch, submission.spec
    if not attempt.available:
        return attempt.but(solved=None, solved_reason="it was unavailable", flags=[])
    with _solution(task, checker) as solution:
        entrant = Entrant(patch, spec.agent.name, spec.folder, spec.tree)
        runs = PatchChecks(task, entrant, solution, base, checker, reruns=reruns)
        evidence = _evidence(runs, base, has_solution=solution is not None, own_tests_first=own_tests_first)
        like = likeness(patch, solution, kinds) if solution else Likeness()

    read_the_answer = any(flag.kind == "looked-outside" and flag.bars for flag in attempt.flags)
    solved, reason = decide_solved(replace(evidence, read_the_answer=read_the_answer))
    of_the_call = {flag.kind: flag for flag in attempt.flags if flag.kind in _FLAGS_OF_THE_CALL}
    observed = (*weakened(evidence), *of_the_call.values())
    withheld = texts_of([refusal for tree in runs.trees for refusal in tree.withheld])
    return attempt.but(
        solved=solved,
        solved_reason=reason,
        flags=_flags(task, replace(patch, observed=observed), hooks),
        against_solution=like.figures,
        copied_long_solution=like.copied_long_solution and attempt.agent != SOLUTION,
        withheld=list(dict.fromkeys([*attempt.withheld, *withheld])),
        steps=runs.trees[0].steps if runs.trees else [],
        checks=[result.but(cases=None) for result in evidence.checks],
        put_back=evidence.put_back.paths if evidence.put_back else [],
        put_back_checks=[result.but(cases=None) for result in evidence.put_back_checks],
    )


def _evidence(runs: PatchChecks, base: BaseChecks, *, has_solution: bool, own_tests_first: bool) -> Evidence:
    """Run the checks, the put-back run and the planted tests, as far as each is needed."""
    change = runs.change
    if not change.files or not base.checks:
        return Evidence(change, runs.on_base, runs.on_base)
    if own_tests_first and (failure := runs.failure_in_own_tests()):
        result, files = failure
        return Evidence(change, [within(each, files) for each in runs.on_base], [result])
    results = runs.as_submitted()
    runs.excuse_stopped_tests(results)
    put_back = plan_put_back(change, runs.on_base, results, base.named_in_logs, has_solution=has_solution)
    rerun = runs.with_put_back(put_back) if put_back else []
    evidence = Evidence(change, runs.on_base, results, put_back, rerun)
    return replace(evidence, void=runs.void_checks()) if decide_solved(evidence).solved else evidence


@contextmanager
def _solution(task: Task, checker: CheckRunner) -> Iterator[Patch | None]:
    """The task's solution. None also where it no longer applies, which need not stop a race."""
    if task.solution is None:
        yield None
        return
    with scratch_folder() as scratch:
        try:
            solution = Patch.stored(checker.template, scratch, task.copy_of(task.solution))
        except PairmarkError:
            solution = None
        yield solution


def _flags(task: Task, patch: Patch, hooks: Hooks) -> list[Flag]:
    """The flags from every implementation of the hook, the built-in one first."""
    flags = []
    for given in reversed(hooks.call("flags", task=task, patch=patch)):
        listed = given if isinstance(given, list | tuple) else [given]
        flags += [hooks.checked("flags", Flag, flag) for flag in listed]
    return flags
