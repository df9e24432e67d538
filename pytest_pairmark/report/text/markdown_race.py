"""One race in the Markdown summary."""

from collections.abc import Callable, Iterator

from ...model import Attempt, CheckResult, Race
from ...text import count, duration, plural, some
from .. import words
from ..failures import telling_lines
from .markdown_text import block, inert, marked, priced, table


def race_lines(race: Race) -> Iterator[str]:
    """Its prompt, what decided, remarks, and the table of evidence."""
    if race.prompt:
        yield from block(f"> Prompt: {inert(race.prompt)}")
    yield from block(inert(words.rule(race)))
    yield from block(*(f"- **{topic}:** {inert(remark, 600)}" for topic, remark in _remarks(race)))
    if race.attempts:
        names = [inert(attempt.label) for attempt in race.attempts]
        yield from table(["", *names], _evidence(race))


def _remarks(race: Race) -> Iterator[tuple[str, str]]:
    """Each with its topic."""
    for attempt, _ in words.outside_looks(race):
        yield "Warning", f"{attempt.label} looked outside its tree, so its result may not be its own work."
    for attempt in race.attempts:
        yield from _attempt_remarks(attempt)
    for duel in race.duels:
        if len(race.duels) > 1:
            yield "Duel", f"{words.pairing(race, duel)}: {words.verdict(race, duel)}. {duel.reason}"
        elif duel.reason:
            yield "Why", duel.reason
        for opinion in duel.opinions:
            topic = "Dissent" if opinion.dissent else "Judge"
            flip = ", and flipped in the swap" if opinion.flipped else ""
            yield topic, f"{opinion.label} {words.pick(race, opinion.pick)}{flip}. {opinion.keyed_reason}"
    if race.message and not race.stopped:
        topic = "Note" if race.outcome == "passed" else words.outcome(race).capitalize()
        yield topic, race.message
    for note in race.notes:
        yield "Note", note


def _attempt_remarks(attempt: Attempt) -> Iterator[tuple[str, str]]:
    if words.mishap(attempt):
        yield attempt.status.replace("_", " ").capitalize(), f"{attempt.label}. {attempt.detail}"
    for check in attempt.checks if attempt.files else []:
        if check.failures:
            first, others = words.failures(check)[0], words.failing_count(check) - 1
            what = f"breaks {first.id}" if first.new else f"fails {first.id}"
            more = f", and fails {others:,} more" if others else ""
            yield "Failing", f"{attempt.label} {what}{more}. {first.message}"
        elif not (check.passed or check.excused):
            lines = " ".join(telling_lines(check.log)[:2])
            yield "Failing", f"{attempt.label} fails the check {check.name}. {lines}"
    for refusal in attempt.withheld[:3]:
        yield "Seal", f"{attempt.label}: {refusal}"


def _evidence(race: Race) -> Iterator[list[str]]:
    attempts = race.attempts

    def row(topic: str, cell: Callable[[Attempt], str]) -> list[str]:
        return [topic, *map(cell, attempts)]

    yield row("Result", lambda attempt: f"**{attempt.standing}**")
    for name, (on_base, *results) in words.check_rows(race).items():
        yield [f"Check {inert(name)} (base: {_check(on_base)})", *map(_check, results)]
    if any(attempt.own_tests for attempt in attempts):
        yield row("Its own tests", lambda attempt: inert(words.own_tests(race, attempt)))
    yield row("Flags", _flags)
    if any(attempt.sealed for attempt in attempts):
        yield row("Seal", lambda attempt: "sealed" if attempt.sealed else "not sealed")
    if any(attempt.reused_from for attempt in attempts):
        yield row("Reused from", lambda attempt: inert(attempt.reused_from or "not reused"))
    yield row("Patch", _patch)
    if any(attempt.against_solution for attempt in attempts):
        yield row("Beside the solution", lambda attempt: words.against_solution(attempt.against_solution))
    yield row("Time", lambda attempt: duration(attempt.seconds))
    yield row("Context read", lambda attempt: count(attempt.context_tokens))
    yield row("Cost", lambda attempt: priced(words.cost(attempt)))


def _check(check: CheckResult | None) -> str:
    return marked(check.status) if check else "not run"


def _flags(attempt: Attempt) -> str:
    kinds = dict.fromkeys(flag.kind for flag in attempt.flags)
    return inert(some(kinds)) or "none"


def _patch(attempt: Attempt) -> str:
    added, removed = words.lines(attempt)
    return f"{plural(len(attempt.files), 'file')}, +{added:,} −{removed:,}"
