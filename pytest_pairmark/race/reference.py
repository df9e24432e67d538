"""Keeping what a task's checks gave on the base and with the solution, for the runs that follow."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from pydantic import ValidationError

from ..checks.base_checks import BaseChecks
from ..checks.layers import FilesLayer, PatchLayer
from ..checks.versions import CodeVersion, files_of, narrowed, preparing, with_hidden
from ..ecosystems import REWRITTEN
from ..grading.cases import failing_cases, passing_ids
from ..model import Case, Check, CheckResult, Record
from ..plan.coordinator import Coordinator
from ..proving.trial import Trial
from ..runners import RUNNERS
from ..step.recorder import Recorder
from ..tasks.fingerprint import digest
from ..tasks.lineup import SOLUTION
from ..text import tail
from ..workspace.dependencies import Dependencies
from ..workspace.manifest import KEPT_BY_A_COPY, is_folder
from ..workspace.originals import LiveOriginal

_KEPT_LOG = 1 << 16
_PROGRAMS = sorted({"ruby", *(program for runner in RUNNERS for program in runner.programs)})


class _Kept(Record):
    base: BaseChecks
    logs: dict[str, str]  # their ends, by the name of the check


@dataclass(frozen=True)
class Reference:
    """One task's kept results. `key` is a digest of all that they depend on."""

    key: str
    coordinator: Coordinator
    recorder: Recorder

    def load(self) -> BaseChecks | None:
        """The results, with their logs in this race's folder. None if there are none, or they are damaged."""
        try:
            kept = _Kept.model_validate_json(self.coordinator.kept(self.key) or "")
        except ValidationError:
            return None
        results = []
        for number, result in enumerate(kept.base.results, 1):
            link = self.recorder.write(f"base/{number}-kept.log", kept.logs.get(result.name, ""))
            results.append(result.but(log_file=link))
        return kept.base.but(results=results)

    def save(self, base: BaseChecks) -> None:
        """Nothing is kept that holds a secret, since a masked command or id would be of no use."""
        logs = {}
        for result in base.results:
            with suppress(OSError):  # another worker's disk may have it
                logs[result.name] = tail(self.recorder.run_folder / (result.log_file or ""), _KEPT_LOG)
        text = _Kept(base=base, logs=logs).model_dump_json()
        if self.recorder.redactor.text(text) == text:
            self.coordinator.keep(self.key, text)


def installed_digest(dependencies: Dependencies) -> str:
    """Changes with any installed file, and with the programs that run tests."""
    programs = [os.stat(path).st_mtime_ns for path in map(shutil.which, _PROGRAMS) if path]  # noqa: PTH116
    return digest(
        [list(_installed_files(dependencies)), sorted(map(str, dependencies.borrowed_packages)), programs]
    )


def _installed_files(dependencies: Dependencies) -> Iterator[object]:
    for place, original in sorted(dependencies.originals.items()):
        if not isinstance(original, LiveOriginal):  # `carry` is in the task's identity
            yield place
            continue
        for part, stamp in sorted(original.listing.items()):
            if not is_folder(stamp) and not REWRITTEN.search(part):
                yield [place + part, *stamp[KEPT_BY_A_COPY]]


def still_holds(trial: Trial, base: BaseChecks) -> bool:
    """Whether what failed then fails now, and the solution mends just as much. Only those files run.

    No digest covers a service that was down, so this comes before anything new is paid for or graded.
    """
    task, hidden = trial.task, FilesLayer(trial.task.hidden_files())
    read = with_hidden(task, trial.read)
    on_base = CodeVersion(task, trial.checker, [hidden], read, "base/confirmed", None)
    for check, result in zip(base.checks, base.results, strict=True):
        excused = [Case(id=id, file=id.partition("::")[0], status="failed") for id in result.excused_tests]
        if check.optional or (result.passed and not excused):
            continue
        failing = [*failing_cases([result]), *excused]
        narrow = narrowed(task, check, read, files_of(failing))
        if narrow is None or result.exit_code is None:
            return False
        checks = [*preparing(check, base.checks, base.results), narrow]
        if _failing(on_base.run(checks, [])[-1]) - set(result.excused_tests) != _failing(result):
            return False
        if base.is_proved and not _solution_passes(trial, checks, result):
            return False
    return True


def _solution_passes(trial: Trial, checks: list[Check], on_base: CheckResult) -> bool:
    """Whether it passes all that is not excused, and nothing that is."""
    with trial.solution() as patch:
        now = trial.run_with(PatchLayer(patch), checks, logs=f"{SOLUTION}/confirmed").results[-1]
    excused = set(on_base.excused_tests)
    return bool(now.cases) and _failing(now) <= excused and excused.isdisjoint(passing_ids(now.cases or ()))


def _failing(result: CheckResult) -> set[str]:
    return {case.id for case in failing_cases([result])}
