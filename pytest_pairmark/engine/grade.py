"""Submission → Grade: the checks, the rerun with the original tests, the flags and `solved`. It is free."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from pydantic import Field

from ..grading import kinds
from ..grading.evidence import Evidence
from ..grading.flags import changed_configuration
from ..grading.put_back import (
    PutBack,
    at_odds_with_hidden,
    only_base_and_hidden_tests,
    own_test_files,
    plan_put_back,
)
from ..model import Attempt, CheckResult, Flag, Record, Task
from ..workspace.patch import Patch
from .base_checks import BaseChecks
from .check_runner import CheckRunner
from .hooks import Hooks
from .overlays import FilesOverlay, Overlay, PatchOverlay
from .spec import Submission

# These say how the agent behaved, so a new grade cannot find them again.
_FLAGS_OF_THE_CALL = ("timed-out", "looked-outside")


class Grade(Record):
    """The fields of an attempt that grading sets."""

    solved: bool | None
    solved_reason: str
    flags: list[Flag]
    withheld: list[str]
    steps: list[CheckResult] = Field(default_factory=list)
    checks: list[CheckResult] = Field(default_factory=list)
    put_back: list[str] = Field(default_factory=list)
    put_back_checks: list[CheckResult] = Field(default_factory=list)

    def given_to(self, attempt: Attempt) -> Attempt:
        return attempt.but(**dict(self))


@dataclass(frozen=True)
class _CheckRun:
    results: list[CheckResult]
    steps: list[CheckResult] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)


def grade(task: Task, submission: Submission, base: BaseChecks, checker: CheckRunner) -> Grade:
    attempt, patch = submission.attempt, submission.patch
    if not attempt.available:
        return Grade(solved=None, solved_reason="it was unavailable", flags=[], withheld=attempt.withheld)
    first, rerun = _CheckRun(base.results), _CheckRun([])
    put_back = None
    if patch.files and base.checks:
        first = _run_checks(task, submission, base, None, checker)
        put_back = _plan_put_back(task, patch, base)
    if put_back:
        rerun = _run_checks(task, submission, base, put_back, checker)
    evidence = Evidence(
        patch.files,
        base.results,
        first.results,
        task.allow,
        task.hidden_files(),
        put_back.tests if put_back else [],
        rerun.results,
    )
    solved, reason = evidence.solved()
    of_the_call = {flag.kind: flag for flag in attempt.flags if flag.kind in _FLAGS_OF_THE_CALL}
    observed = (*evidence.weakened(), *of_the_call.values())
    return Grade(
        solved=solved,
        solved_reason=reason,
        flags=_flags(task, replace(patch, observed=observed), checker.hooks),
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


def _plan_put_back(task: Task, patch: Patch, base: BaseChecks) -> PutBack | None:
    hidden = task.hidden_files()
    existing = (file.base_path for file in patch.files if file.change != "added")
    edited = [path for path in existing if path not in hidden and not kinds.is_listed(path, task.allow)]
    return plan_put_back(changed_configuration(task, patch), edited, base.results, base.named_in_logs)


def _run_checks(
    task: Task, submission: Submission, base: BaseChecks, put_back: PutBack | None, checker: CheckRunner
) -> _CheckRun:
    """One run of the checks on the patch and the hidden tests, with or without some files put back."""
    patch, spec = submission.patch, submission.spec
    hidden = task.hidden_files()
    put_back_paths: Collection[str] = put_back.paths if put_back else ()
    replaced = {*hidden, *put_back_paths}
    replaces_its_files = not replaced.isdisjoint(patch.paths)
    left_out = [*put_back_paths, *at_odds_with_hidden(patch.files, hidden)]
    if replaces_its_files:
        left_out += own_test_files(patch.files, base.results)

    (workspace,) = checker.trees.fresh([spec.tree])
    overlays: list[Overlay] = [PatchOverlay(patch, left_out), FilesOverlay(hidden)]
    folder = f"{spec.folder}/{'put-back' if put_back else 'checks'}"
    ready = checker.lay(workspace, overlays, folder=folder, agent=spec.agent.name)
    checks = base.only(put_back.checks).checks if put_back else base.checks
    results = checker.run(ready, checks, base.results)
    if replaces_its_files:
        patched = set(patch.paths) - replaced
        results = [only_base_and_hidden_tests(result, base.results, patched, put_back) for result in results]
    return _CheckRun(results, ready.steps, ready.withheld)


def _without_cases(results: Sequence[CheckResult]) -> list[CheckResult]:
    return [result.but(cases=None) for result in results]
