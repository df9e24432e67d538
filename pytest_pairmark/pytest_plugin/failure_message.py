"""A race in words, for the message of an item that did not pass."""

from collections.abc import Iterator
from pathlib import Path

from ..model import Attempt, CheckResult, Race
from ..text import one_line, plain, some

_LOG_LINES = 6
_TESTS_SHOWN = 3


def failure_message(race: Race, report: Path) -> str:
    lines = [plain(race.message)]
    if not race.attempts:
        return lines[0]
    lines.append("")
    for duel in race.duels:
        lines.append(one_line(f"{' vs '.join(duel.agents)}: {duel.headline}. {duel.reason}", 500))
    for attempt in race.attempts:
        lines += _attempt(attempt, attempt.label)
    for attempt in race.retries:
        lines += _attempt(attempt, f"{attempt.label}, tried again")
    lines += [f"note: {one_line(note, 500)}" for note in race.notes]
    lines.append(f"report: {plain(str(report))}")
    return "\n".join(lines)


def _attempt(attempt: Attempt, title: str) -> Iterator[str]:
    status = f"{attempt.status}, " if attempt.status in ("timed_out", "crashed") else ""
    reason = attempt.solved_reason if attempt.available else attempt.detail
    yield one_line(f"{title}: {status}{attempt.standing}: {reason}", 500)
    if attempt.status == "crashed" and attempt.detail:
        yield f"  {one_line(attempt.detail, 500)}"
    for flag in attempt.flags:
        if flag.kind != "tests-touched":
            yield "  flag " + one_line(f"{flag.kind}: {flag.detail}", 300)
    for refused in attempt.withheld:
        yield f"  {one_line(refused, 300)}"
    if attempt.files:
        for check in attempt.checks:
            if not check.passed and not check.excused:
                yield from _failed_check(check)


def _failed_check(check: CheckResult) -> Iterator[str]:
    """Its failing tests with their messages, or else the end of its log."""
    why = check.note or some(check.failed_tests, _TESTS_SHOWN)
    yield "  check " + one_line(f"{check.name} {check.status}: {why}", 400).removesuffix(":")
    for failure in check.failures[:_TESTS_SHOWN]:
        if failure.message:
            yield "    " + one_line(f"{failure.id}: {failure.message}", 300)
    if not why:
        for row in check.log.strip().splitlines()[-_LOG_LINES:]:
            yield f"    {one_line(row)}"
