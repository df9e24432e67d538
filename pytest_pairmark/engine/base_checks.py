"""The checks on the base with its hidden tests: before money is spent, once for all races that share them."""

import hashlib
from collections.abc import Collection
from itertools import compress

from ..errors import PairmarkError
from ..grading.cases import red_checks
from ..grading.kinds import tests_named_in
from ..grading.soundness import refuse_outside_imports, refuse_unsound
from ..model import Case, Check, CheckResult, Record
from ..tasks.fingerprint import task_fingerprint
from ..text import some, tail
from ..workspace import source
from ..workspace.pool import NAMES
from .bench import Bench
from .trial import Trial

_SEARCHED_LOG = 1 << 20


class BaseChecks(Record):
    checks: list[Check]
    stored: list[CheckResult]
    cases: list[list[Case] | None]  # apart, because a stored result leaves them out
    named_in_logs: list[str]  # test files
    notes: list[str]

    @property
    def results(self) -> list[CheckResult]:
        return [result.but(cases=cases) for result, cases in zip(self.stored, self.cases, strict=True)]

    def only(self, names: Collection[str]) -> "BaseChecks":
        kept = [check.name in names for check in self.checks]
        return self.but(
            **{name: [*compress(getattr(self, name), kept)] for name in ("checks", "stored", "cases")}
        )


def base_checks(bench: Bench) -> BaseChecks:
    key, registry = _key(bench), bench.host.registry
    with bench.host.turn(key):
        if known := registry.recall(key):
            return BaseChecks.model_validate_json(known)
        found = bench.journal.keys.record(run_base_checks(bench))
        registry.remember(key, found.model_dump_json())
        return found


def run_base_checks(bench: Bench) -> BaseChecks:
    task = bench.task
    # The agents' trees are built now as well, side by side, so that they only need a scan later.
    slot = bench.fresh(NAMES[: len(task.agents) or 1])[0]
    trial = Trial(bench, slot, "base")
    trial.prepare()
    trial.lay_hidden()
    tree = bench.tree(slot, f"{trial.folder}/detect.log", task.timeouts.check)
    checks = [
        bench.hooks.checked("checks", Check, each)
        for each in bench.hooks.one("checks", list, task=task, tree=tree)
    ]
    if len({check.name for check in checks}) < len(checks):
        raise PairmarkError("pytest_pairmark_checks gave two checks the same name: give each its own")
    if checks:
        refuse_outside_imports(task, bench.seed, tree, checks)
    results = trial.run(checks)
    for check, result in zip(checks, results, strict=True):
        refuse_unsound(task, check, result)
    logs = [
        tail(bench.host.folder / result.log_file, _SEARCHED_LOG)
        for result in red_checks(results)
        if result.log_file
    ]
    return BaseChecks(
        checks=checks,
        stored=results,
        cases=[result.cases for result in results],
        named_in_logs=_tests_named_in("\n".join(logs), bench),
        notes=_notes(bench, results),
    )


def _tests_named_in(log: str, bench: Bench) -> list[str]:
    hidden = bench.task.hidden_files()

    def read(path: str) -> bytes | None:
        return hidden[path].read_bytes() if path in hidden else bench.seed.read(path)

    return tests_named_in(log, sorted({*bench.seed.files, *hidden}), read) if log else []


def _notes(bench: Bench, results: list[CheckResult]) -> list[str]:
    if not results:
        return (
            []
            if bench.task.checks == []
            else ["No check was detected, so nothing tests the patches: list `checks`."]
        )
    if not (red := [result.name for result in results if not result.passed]):
        return []
    brought = [*bench.dependencies.copies, *bench.recipe.base.omitted]
    left = source.left_behind(bench.task.repo, brought)
    hint = (
        f" Trees lack these ignored paths; `carry` any that the checks need: {some(left, 8)}." if left else ""
    )
    return [f"Red on the base: {some(red)}.{hint}"]


def _key(bench: Bench) -> str:
    task = bench.task
    # A hook may treat each task in its own way.
    own = task.name if bench.hooks.is_custom("prepare") or bench.hooks.is_custom("checks") else None
    commands = " ".join([*task.setup, *(check.run for check in task.checks or ())])
    place = task.path.parent if "PAIRMARK_TASK_DIR" in commands or bench.hooks.is_custom("check") else None
    shared = (
        task.workdir,
        task.carry,
        task.setup,
        task.checks,
        task.timeouts.check,
        task.history,
        task.allow,
    )
    facts = (bench.recipe.base, task_fingerprint(task.but(prompt="")), shared, own, place)
    return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()
