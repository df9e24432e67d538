"""Submission → graded Attempt: the checks, their rerun with the original tests, flags and `solved`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from ..checks.base_checks import BaseChecks
from ..checks.check_runner import CheckRunner
from ..checks.layers import FilesLayer, Layer, PatchLayer
from ..ecosystems import kinds
from ..grading.cases import without_built_files
from ..grading.change import Change
from ..grading.evidence import Evidence
from ..grading.flags import changed_configuration
from ..grading.own_files import at_odds_with_hidden, forgive_own_tests, untraceable_added_tests
from ..grading.put_back import PutBack, plan_put_back
from ..grading.solved import decide_solved
from ..grading.weakened import weakened
from ..model import Attempt, Check, CheckResult, Flag, Task
from ..step.hooks import Hooks
from ..step.withheld import texts_of
from ..workspace.patch import Patch
from .spec import Submission

# These say how the agent behaved, so a new grade cannot find them again.
_FLAGS_OF_THE_CALL = ("timed-out", "looked-outside")


@dataclass(frozen=True)
class _CheckRun:
    results: list[CheckResult]
    steps: list[CheckResult] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)


def grade(
    task: Task, submission: Submission, base: BaseChecks, checker: CheckRunner, hooks: Hooks
) -> Attempt:
    """Run the checks on a patch. Return its attempt with their results, its flags and `solved`."""
    attempt, patch = submission.attempt.but(checked=True), submission.patch
    if not attempt.available:
        return attempt.but(solved=None, solved_reason="it was unavailable", flags=[])
    runs = _Runs(task, submission, base, checker)
    first, rerun = _CheckRun(runs.on_base), _CheckRun([])
    put_back = None
    if patch.files and base.checks:
        first = runs.as_submitted()
        put_back = plan_put_back(runs.change, runs.on_base, first.results, base.named_in_logs)
    if put_back:
        rerun = runs.with_put_back(put_back)

    read_the_answer = any(flag.kind == "looked-outside" and flag.bars for flag in attempt.flags)
    evidence = Evidence(runs.change, runs.on_base, first.results, put_back, rerun.results, read_the_answer)
    solved, reason = decide_solved(evidence)
    of_the_call = {flag.kind: flag for flag in attempt.flags if flag.kind in _FLAGS_OF_THE_CALL}
    observed = (*weakened(evidence), *of_the_call.values())
    return attempt.but(
        solved=solved,
        solved_reason=reason,
        flags=_flags(task, replace(patch, observed=observed), hooks),
        withheld=list(dict.fromkeys([*attempt.withheld, *first.withheld, *rerun.withheld])),
        steps=first.steps,
        checks=_without_cases(first.results),
        put_back=put_back.paths if put_back else [],
        put_back_checks=_without_cases(rerun.results),
    )


def _flags(task: Task, patch: Patch, hooks: Hooks) -> list[Flag]:
    """Those of every implementation of the hook, the built-in one first."""
    flags = []
    for given in reversed(hooks.call("flags", task=task, patch=patch)):
        listed = given if isinstance(given, list | tuple) else [given]
        flags += [hooks.checked("flags", Flag, flag) for flag in listed]
    return flags


class _Runs:
    """The runs of the checks on one patch, each with the hidden tests laid over it."""

    def __init__(self, task: Task, submission: Submission, base: BaseChecks, checker: CheckRunner) -> None:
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

    def as_submitted(self) -> _CheckRun:
        run = self._run("checks", self._base.checks, self.change, {})
        if not self._replaces_its_files:
            return run
        return replace(
            run, results=[forgive_own_tests(each, self.on_base, self.change) for each in run.results]
        )

    def with_put_back(self, put_back: PutBack) -> _CheckRun:
        change = self.change.without(put_back.left_out)
        run = self._run("put-back", self._base.only(put_back.checks).checks, change, put_back.contents)
        results = [
            forgive_own_tests(
                each, self.on_base, change, put_back.forgiven_files, put_back.forgives_all_that_passed
            )
            for each in run.results
        ]
        return replace(run, results=results)

    def _run(
        self, folder: str, checks: list[Check], change: Change, contents: Mapping[str, bytes]
    ) -> _CheckRun:
        spec = self._submission.spec
        layers: list[Layer] = [
            PatchLayer(self._submission.patch, change.left_out),
            FilesLayer({**contents, **self._hidden}),
        ]
        ready = self._checker.lay(
            layers, tree=spec.tree, folder=f"{spec.folder}/{folder}", agent=spec.agent.name
        )
        results = self._checker.run(ready, checks, self._base.results)
        return _CheckRun(without_built_files(results, self._sources), ready.steps, texts_of(ready.withheld))


def _without_cases(results: Sequence[CheckResult]) -> list[CheckResult]:
    return [result.but(cases=None) for result in results]
