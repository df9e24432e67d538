"""The checks on the base with its hidden tests. They run before any money is spent."""

import os
from collections.abc import Collection

from pydantic import field_serializer

from ..ecosystems import kinds
from ..grading.cases import cases_of, red_checks
from ..grading.soundness import is_not_installed, note_on_results, refuse_unsound
from ..model import Check, CheckResult, Record, Task
from ..step.withheld import refuse_hindered_checks, texts_of
from ..text import some, tail, the_checks
from ..workspace.template import RepoTemplate
from .check_runner import CheckRunner
from .versions import with_hidden

_SEARCHED_LOG = 1 << 20


class BaseChecks(Record):
    """A task's checks, and what each gave on the base."""

    checks: list[Check]
    results: list[CheckResult]
    named_in_logs: list[str]  # test files
    notes: list[str]
    is_proved: bool = False  # the solution was seen to pass them

    @field_serializer("results")
    def _with_cases(self, results: list[CheckResult]) -> list[dict[str, object]]:
        """A stored result leaves out its tests, but the workers that share these need them."""
        return [result.model_dump() | {"cases": result.cases} for result in results]

    def result_of(self, check: Check) -> CheckResult:
        return next(result for result in self.results if result.name == check.name)

    def only(self, names: Collection[str]) -> "BaseChecks":
        """The same for some of the checks."""
        return self.but(
            checks=[check for check in self.checks if check.name in names],
            results=[result for result in self.results if result.name in names],
        )


def run_base_checks(task: Task, checker: CheckRunner) -> BaseChecks:
    """Find the task's checks and run them. Raise PairmarkError if no patch could pass them."""
    ready = checker.lay_base(trees=len(task.agents) or 1)
    checks = checker.find_checks(ready)
    results = checker.run(ready, checks)
    refuse_hindered_checks(results, ready.withheld)
    kept, left_out, remarks = set(), [], []
    for check, result in zip(checks, results, strict=True):
        refuse_unsound(task, check, result)
        if check.optional and is_not_installed(result):  # a missing linter says nothing about any patch
            left_out.append(
                f"Check `{check.name}` is left out, because what `{check.run}` runs is not installed."
            )
        else:
            kept.add(check.name)
            remarks.append(note_on_results(task, check, result, checker.template.read))
    base = BaseChecks(checks=checks, results=results, named_in_logs=[], notes=[]).only(kept)
    red = red_checks(base.results)
    notes = [_summary(task, base.results, checker), *remarks, _addopts_note(red), *left_out]
    log = "\n".join(tail(checker.logs / each.log_file, _SEARCHED_LOG) for each in red if each.log_file)
    return base.but(
        named_in_logs=_tests_named_in(log, task, checker.template) if log else [],
        notes=[*filter(None, notes), *texts_of(ready.withheld)],
    )


def _tests_named_in(log: str, task: Task, template: RepoTemplate) -> list[str]:
    files = sorted({*template.files, *task.hidden_files()})
    return kinds.tests_named_in(log, files, with_hidden(task, template.read))


def _summary(task: Task, results: list[CheckResult], checker: CheckRunner) -> str | None:
    """A note that there is no check, or that names the failing ones."""
    if not results and task.checks != []:
        return "No check was detected, so nothing tests the patches: list `checks`."
    failing = [result.name for result in results if not result.passed]
    if not failing:
        return None
    note = f"Before any patch, the code fails {the_checks(failing)}."
    if absent := checker.left_behind():
        note += f" Trees lack these ignored paths; `carry` any that the checks need: {some(absent, 8)}."
    return note


def _addopts_note(red: list[CheckResult]) -> str | None:
    if os.environ.get("PYTEST_ADDOPTS") and any((case.file or "").endswith(".py") for case in cases_of(red)):
        return "Checks do not get your PYTEST_ADDOPTS: if the tests need those options, put them in `checks`."
    return None
