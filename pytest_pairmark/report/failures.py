"""Why attempts did not solve their tasks, and which tasks may be to blame."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..grading.cases import red_checks
from ..model import Attempt, CheckResult, Race
from ..stats.counted import counted_attempts
from ..text import plain

CHANGED_NOTHING = "changed nothing"
TIMED_OUT = "timed out"
CRASHED = "crashed"
MISSED = "missed the task's tests"
BROKE = "broke other tests"
LINT = "lint or types"
WEAKENED = "weakened tests"
CAUSES = (CHANGED_NOTHING, TIMED_OUT, CRASHED, MISSED, BROKE, LINT, WEAKENED)

_LINT_OR_TYPES = re.compile(
    r"(?<![a-z])(lint|types?|typecheck|typing|format|fmt|style|vet|ruff|flake8|pylint|black|mypy|pyright"
    r"|eslint|prettier|biome|tsc|clippy|gofmt|staticcheck)(?![a-z])",
    re.IGNORECASE,
)
_MOST_LOG_LINES = 6
# How test runners, compilers and linters begin a line that names a failure, or gives its message.
_FAILURE_LINE = re.compile(
    r"""^[ \t]*(
        (?: FAIL(?:ED)?\b | ERROR:\ test | ---\ FAIL | not\ ok\  | [\w.]*(?:Error|Exception):\  ) .*
        | .*\n\ *-->\ \S+:\d+.*                                # ruff and rustc give the place below
        | \S+(?: :\d+:\ error | :\d+:\d+:\  | \(\d+,\d+\):\  ) .*  # mypy, flake8, go vet and tsc
        | \d+:\d+\ +error\ .*                                   # eslint
    )""",
    re.MULTILINE | re.VERBOSE,
)


class Failures(NamedTuple):
    """One agent's attempts that did not solve their task."""

    attempts: int  # all that count, solved or not
    failed: int
    races: dict[str, list[Race]]  # by cause; a race can stand under several


class UnfairTask(NamedTuple):
    race: Race  # its first
    tests: list[str]  # those that every attempt fails


def failures_of(agent: str, races: Sequence[Race]) -> Failures:
    """An agent's failures, sorted by cause."""
    by_cause: dict[str, list[Race]] = {cause: [] for cause in CAUSES}
    attempts = failed = 0
    for race in races:
        for attempt in counted_attempts(race):
            if attempt.agent != agent:
                continue
            attempts += 1
            failed += attempt.solved is False
            for cause in causes(race, attempt):
                by_cause[cause].append(race)
    return Failures(attempts, failed, by_cause)


def causes(race: Race, attempt: Attempt) -> set[str]:
    """Why an attempt failed; empty if it did not. An agent that never finished has that cause alone."""
    if attempt.solved is not False:
        return set()
    if attempt.status == "timed_out":
        return {TIMED_OUT}
    if attempt.status == "crashed":
        return {CRASHED}
    if not attempt.files:
        return {CHANGED_NOTHING}
    on_base = {check.name: check for check in race.base_checks}
    found = set()
    for check in red_checks(attempt.checks):
        found |= _causes_in(check, on_base.get(check.name))
    # A patch that fails no check is unsolved only because it changed the tests or their configuration.
    if not found or any(flag.kind == "tests-weakened" for flag in attempt.flags):
        found.add(WEAKENED)
    return found


def _causes_in(check: CheckResult, on_base: CheckResult | None) -> set[str]:
    """What one failing check says of a patch."""
    if _is_lint_or_types(check):
        return {LINT}
    if on_base is None or on_base.passed:
        return {BROKE}
    return {BROKE if failure.new else MISSED for failure in check.failures} or {MISSED}


def _is_lint_or_types(check: CheckResult) -> bool:
    """By its name, or else by its command."""
    if check.tests or "test" in check.name:
        return False
    if _LINT_OR_TYPES.search(check.name):
        return True
    return "test" not in check.run and _LINT_OR_TYPES.search(check.run) is not None


def telling_lines(log: str) -> list[str]:
    """The first lines of a failing check's log that name a failure, or else its last lines."""
    text = plain(log)
    named = list(dict.fromkeys(_FAILURE_LINE.findall(text)))
    ending = "\n".join(text.strip().splitlines()[-_MOST_LOG_LINES:])
    return named[:_MOST_LOG_LINES] or ([ending] if ending else [])


def possibly_unfair(races_of_a_task: Sequence[Race]) -> UnfairTask | None:
    """The task, if it had two contestants or more, any of them tried, and all fail the same test."""
    attempts = [attempt for race in races_of_a_task for attempt in counted_attempts(race)]
    contestants = {attempt.agent for attempt in attempts}
    if len(contestants) < 2 or not any(attempt.files for attempt in attempts):
        return None
    shared = set.intersection(*map(_failing_tests, attempts))
    if not shared:
        return None
    return UnfairTask(races_of_a_task[0], sorted(shared))


def _failing_tests(attempt: Attempt) -> set[str]:
    tests: set[str] = set()
    for check in red_checks(attempt.checks):
        tests.update(check.failed_tests)
    return tests
