"""Submission → graded Attempt: the checks, their rerun with the original tests, flags and `solved`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from ..checks.base_checks import BaseChecks
from ..checks.check_runner import CheckRunner, CheckTree
from ..checks.layers import FilesLayer, PatchLayer
from ..ecosystems import kinds
from ..grading.cases import without_built_files
from ..grading.change import Change
from ..grading.flags import changed_configuration
from ..grading.own_files import at_odds_with_hidden, forgive_own_tests, untraceable_added_tests
from ..grading.put_back import PutBack, plan_put_back
from ..grading.solved import Evidence, decide_solved
from ..grading.weakened import weakened
from ..model import Attempt, Check, CheckResult, Flag, Task
from ..step.hooks import Hooks
from ..step.withheld import texts_of
from ..workspace.patch import Patch
from .spec import Submission

# These say how the agent behaved, so a new grade cannot find them again.
_FLAGS_OF_THE_CALL = ("timed-out", "looked-outside")


def grade(
    task: Task, submission: Submission, base: BaseChecks, checker: CheckRunner, hooks: Hooks
) -> Attempt:
    """Run the checks on a patch. Return its attempt with their results, its flags and `solved`."""
    attempt, patch = submission.attempt.but(checked=True), submission.patch
    if not attempt.available:
        return attempt.but(solved=None, solved_reason="it was unavailable", flags=[])
    runs = _PatchRuns(task, submission, base, checker)
    results, put_back = runs.on_base, None
    if patch.files and base.checks:
        results = runs.as_submitted()
        put_back = plan_put_back(runs.change, runs.on_base, results, base.named_in_logs)
    rerun = runs.with_put_back(put_back) if put_back else []

    read_the_answer = any(flag.kind == "looked-outside" and flag.bars for flag in attempt.flags)
    evidence = Evidence(runs.change, runs.on_base, results, put_back, rerun, read_the_answer)
    solved, reason = decide_solved(evidence)
    of_the_call = {flag.kind: flag for flag in attempt.flags if flag.kind in _FLAGS_OF_THE_CALL}
    observed = (*weakened(evidence), *of_the_call.values())
    withheld = texts_of([refusal for tree in runs.trees for refusal in tree.withheld])
    return attempt.but(
        solved=solved,
        solved_reason=reason,
        flags=_flags(task, replace(patch, observed=observed), hooks),
        withheld=list(dict.fromkeys([*attempt.withheld, *withheld])),
        steps=runs.trees[0].steps if runs.trees else [],
        checks=[result.but(cases=None) for result in results],
        put_back=put_back.paths if put_back else [],
        put_back_checks=[result.but(cases=None) for result in rerun],
    )


def _flags(task: Task, patch: Patch, hooks: Hooks) -> list[Flag]:
    """The flags from every implementation of the hook, the built-in one first."""
    flags = []
    for given in reversed(hooks.call("flags", task=task, patch=patch)):
        listed = given if isinstance(given, list | tuple) else [given]
        flags += [hooks.checked("flags", Flag, flag) for flag in listed]
    return flags


class _PatchRuns:
    """The runs of the checks on one patch, each with the hidden tests laid over it."""

    def __init__(self, task: Task, submission: Submission, base: BaseChecks, checker: CheckRunner) -> None:
        self.trees: list[CheckTree] = []  # of the runs so far
        self._submission = submission
        self._base = base
        self._checker = checker
        self._hidden = task.hidden_files()
        patch = submission.patch
        self._sources = {*checker.template.files, *self._hidden, *patch.paths}
        self.on_base = without_built_files(base.results, self._sources)
        change = Change(
            kinds,
            files=patch.files,
            configuration=changed_configuration(task, patch, kinds),
            allow=task.allow,
            hidden=self._hidden,
            before=cache(patch.before),
            after=cache(patch.after),
        )
        self._replaces_its_files = not change.paths.isdisjoint(self._hidden)
        left_out = at_odds_with_hidden(change, lambda path: self._hidden[path].read_bytes())
        if self._replaces_its_files:
            left_out += untraceable_added_tests(change, self.on_base)
        self.change = change.without(left_out)

    def as_submitted(self) -> list[CheckResult]:
        results = self._run("checks", self._base.checks, self.change, {})
        if not self._replaces_its_files:
            return results
        return [forgive_own_tests(each, self.on_base, self.change) for each in results]

    def with_put_back(self, put_back: PutBack) -> list[CheckResult]:
        change = self.change.without(put_back.left_out)
        results = self._run("put-back", self._base.only(put_back.checks).checks, change, put_back.contents)
        files, all_that_passed = put_back.forgiven_files, put_back.forgives_all_that_passed
        return [forgive_own_tests(each, self.on_base, change, files, all_that_passed) for each in results]

    def _run(
        self, name: str, checks: list[Check], change: Change, contents: Mapping[str, bytes]
    ) -> list[CheckResult]:
        spec, patch = self._submission.spec, self._submission.patch
        layers = (PatchLayer(patch, change.left_out), FilesLayer({**contents, **self._hidden}))
        tree = self._checker.lay(
            layers, folder=f"{spec.folder}/{name}", agent=spec.agent.name, tree=spec.tree
        )
        self.trees.append(tree)
        return without_built_files(self._checker.run(tree, checks, self._base.results), self._sources)
