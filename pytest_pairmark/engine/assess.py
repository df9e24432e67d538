"""From an agent's work to its attempt: checks, the put-back run, flags and `solved`."""

from collections.abc import Collection, Sequence
from dataclasses import replace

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
from ..model import Attempt, Check, CheckResult, Flag
from .base_checks import BaseChecks
from .bench import Bench
from .compete import Work
from .trial import Trial


def assess(bench: Bench, work: Work, base: BaseChecks) -> Attempt:
    task, patch, attempt, before = bench.task, work.patch, work.attempt, base.results
    if not attempt.available:
        return bench.journal.keys.record(attempt.but(solved=None, solved_reason="it was unavailable"))
    steps, checks, again, put_back = list[CheckResult](), before, list[CheckResult](), None
    if patch.files and base.checks:
        steps, checks = _try(bench, work, base, None)
        if put_back := _put_back(bench, work, base):
            _, again = _try(bench, work, base, put_back)
    tests_put_back = put_back.tests if put_back else []
    evidence = Evidence(patch.files, before, checks, task.allow, task.hidden_files(), tests_put_back, again)
    solved, reason = evidence.solved()
    patch = replace(patch, observed=(*evidence.weakened(), *patch.observed))
    found = bench.hooks.call("flags", task=task, patch=patch)
    attempt = attempt.but(
        solved=solved,
        solved_reason=reason,
        flags=[
            bench.hooks.checked("flags", Flag, flag) for flags in reversed(found) for flag in _listed(flags)
        ],
        steps=steps,
        checks=[check.but(cases=None) for check in checks],
        put_back=put_back.paths if put_back else [],
        put_back_checks=[check.but(cases=None) for check in again],
    )
    return bench.journal.keys.record(attempt)


def _listed(flags: object) -> Collection[object]:
    return flags if isinstance(flags, list | tuple) else [flags]


def _put_back(bench: Bench, work: Work, base: BaseChecks) -> PutBack | None:
    task, hidden = bench.task, bench.task.hidden_files()
    existing = (file.base_path for file in work.patch.files if file.change != "added")
    edited = [path for path in existing if path not in hidden and not kinds.is_listed(path, task.allow)]
    return plan_put_back(changed_configuration(task, work.patch), edited, base.results, base.named_in_logs)


def _try(
    bench: Bench, work: Work, base: BaseChecks, put_back: PutBack | None
) -> tuple[list[CheckResult], list[CheckResult]]:
    """One run of the checks on the patch: the steps before them, and their results."""
    patch, before, hidden = work.patch, base.results, bench.task.hidden_files()
    replaced = {*hidden, *(put_back.paths if put_back else ())}
    narrowed = not replaced.isdisjoint(patch.paths)
    left_out = [
        *(put_back.paths if put_back else ()),
        *at_odds_with_hidden(patch.files, hidden),
        *(own_test_files(patch.files, before) if narrowed else ()),
    ]
    folder = "put-back" if put_back else "checks"
    checks = base.only(put_back.checks).checks if put_back else base.checks
    steps, results = _run(bench, work, checks, before, left_out, folder)
    if narrowed:
        patched = {*patch.paths} - replaced
        results = [only_base_and_hidden_tests(result, before, patched, put_back) for result in results]
    return steps, results


def run_check(bench: Bench, work: Work, check: Check) -> CheckResult:
    """The bare result of one check on a patch, with no base to compare."""
    _, (result,) = _run(bench, work, [check], [], [], "checks")
    return result


def _run(
    bench: Bench,
    work: Work,
    checks: Sequence[Check],
    base: list[CheckResult],
    left_out: list[str],
    folder: str,
) -> tuple[list[CheckResult], list[CheckResult]]:
    (slot,) = bench.fresh([work.attempt.tree or ""])
    trial = Trial(bench, slot, f"{work.folder}/{folder}", work.attempt.agent)
    steps = trial.lay_patch(work.patch, left_out)
    if broken := next((step for step in steps if step.name == "setup" and not step.passed), None):
        note = "setup failed on this patch"
        return steps, [broken.but(name=check.name, run=check.run, note=note) for check in checks]
    trial.lay_hidden()
    return steps, trial.run(checks, base)
