"""A race in words, for the message of an item that did not pass."""

from collections.abc import Iterator
from pathlib import Path

from ..model import Attempt, Race
from ..text import one_line, plain, some

_LOG_LINES = 6


def failure_message(race: Race, report: Path) -> str:
    lines = [plain(race.message)]
    if race.attempts:
        lines.append("")
        lines += [one_line(f"{' vs '.join(d.agents)}: {d.headline}. {d.reason}", 500) for d in race.duels]
        for attempt in race.attempts:
            lines += _attempt(attempt, attempt.label)
        for attempt in race.retries:
            lines += _attempt(attempt, f"{attempt.label}, tried again")
        lines += [f"note: {one_line(note, 500)}" for note in race.notes]
        lines.append(f"report: {plain(str(report))}")
    return "\n".join(lines)


def _attempt(attempt: Attempt, title: str) -> Iterator[str]:
    status = "" if attempt.status == "finished" or not attempt.available else f"{attempt.status}, "
    reason = attempt.solved_reason if attempt.available else attempt.detail
    yield one_line(f"{title}: {status}{attempt.standing}: {reason}", 500)
    if attempt.status == "crashed" and attempt.detail:
        yield f"  {one_line(attempt.detail, 500)}"
    yield from (
        f"  flag {one_line(f'{flag.kind}: {flag.detail}', 300)}"
        for flag in attempt.flags
        if flag.kind != "tests-touched"
    )
    yield from (f"  {one_line(refused, 300)}" for refused in attempt.withheld)
    for check in attempt.checks if attempt.files else ():
        if not check.passed and not check.excused:
            why = check.note or some(check.failed_tests, 3)
            yield f"  check {one_line(f'{check.name} {check.status}: {why}', 400).removesuffix(':')}"
            yield from (
                f"    {one_line(row)}" for row in check.log.strip().splitlines()[-_LOG_LINES:] if not why
            )
