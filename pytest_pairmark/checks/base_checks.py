"""The checks on the base with its hidden tests. They run before any money is spent."""

import os
from collections.abc import Collection

from ..ecosystems import kinds
from ..grading.cases import cases_of, red_checks
from ..grading.soundness import is_not_installed, note_on_results, refuse_unsound
from ..model import Case, Check, CheckResult, Record, Task
from ..step.withheld import refuse_hindered_checks, texts_of
from ..text import some, tail
from ..workspace.template import RepoTemplate
from .check_runner import CheckRunner

_SEARCHED_LOG = 1 << 20


class BaseChecks(Record):
    checks: list[Check]
    stored: list[CheckResult]
    cases: list[list[Case] | None]  # apart, because a stored result leaves them out
    named_in_logs: list[str]  # test files
    notes: list[str]

    @property
    def results(self) -> list[CheckResult]:
        """Each check's result, with its tests."""
        return [result.but(cases=cases) for result, cases in zip(self.stored, self.cases, strict=True)]

    def only(self, names: Collection[str]) -> "BaseChecks":
        """The same for some of the checks."""
        kept = [index for index, check in enumerate(self.checks) if check.name in names]
        return self.but(
            checks=[self.checks[index] for index in kept],
            stored=[self.stored[index] for index in kept],
            cases=[self.cases[index] for index in kept],
        )


def run_base_checks(task: Task, checker: CheckRunner) -> BaseChecks:
    """Find the task's checks and run them. Raise PairmarkError if no patch could pass them."""
    ready = checker.lay_base(trees=len(task.agents) or 1)
    checks = checker.find_checks(ready)
    results = checker.run(ready, checks)
    refuse_hindered_checks(results, ready.withheld)
    for check, result in zip(checks, results, strict=True):
        refuse_unsound(task, check, result)
    # A detected linter that is missing says nothing about any patch.
    absent = [
        check
        for check, result in zip(checks, results, strict=True)
        if check.optional and is_not_installed(result)
    ]
    results = [result for check, result in zip(checks, results, strict=True) if check not in absent]
    checks = [check for check in checks if check not in absent]
    failed_logs = [
        tail(checker.logs / result.log_file, _SEARCHED_LOG)
        for result in red_checks(results)
        if result.log_file
    ]
    return BaseChecks(
        checks=checks,
        stored=[result.but(cases=None) for result in results],
        cases=[result.cases for result in results],
        named_in_logs=_tests_named_in("\n".join(failed_logs), task, checker.template),
        notes=[
            *_notes(task, results, checker),
            *_notes_on_checks(task, checks, results, checker.template),
            *(
                f"Check `{check.name}` is left out, because what `{check.run}` runs is not installed."
                for check in absent
            ),
            *texts_of(ready.withheld),
        ],
    )


def _tests_named_in(log: str, task: Task, template: RepoTemplate) -> list[str]:
    if not log:
        return []
    hidden = task.hidden_files()

    def read(path: str) -> bytes | None:
        return hidden[path].read_bytes() if path in hidden else template.read(path)

    return kinds.tests_named_in(log, sorted({*template.files, *hidden}), read)


def _notes(task: Task, results: list[CheckResult], checker: CheckRunner) -> list[str]:
    if not results and task.checks != []:
        return ["No check was detected, so nothing tests the patches: list `checks`."]
    failing = [result.name for result in results if not result.passed]
    if not failing:
        return []
    note = f"Red on the base: {some(failing)}."
    if absent := checker.left_behind():
        note += f" Trees lack these ignored paths; `carry` any that the checks need: {some(absent, 8)}."
    return [note]


def _notes_on_checks(
    task: Task, checks: list[Check], results: list[CheckResult], template: RepoTemplate
) -> list[str]:
    """Why the checks may not do what they do by hand, or tell less than they should."""
    notes = [
        note_on_results(task, check, result, template.read)
        for check, result in zip(checks, results, strict=True)
    ]
    runs_python_tests = any((case.file or "").endswith(".py") for case in cases_of(red_checks(results)))
    if os.environ.get("PYTEST_ADDOPTS") and runs_python_tests:
        notes.append(
            "Checks do not get your PYTEST_ADDOPTS: if the tests need those options, put them in `checks`."
        )
    return [note for note in notes if note]
