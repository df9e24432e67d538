"""The summary for a pull request or a CI job page."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ..model import CheckResult, Gate, Race, Run, label
from ..text import count, duration, money, one_line, plural, some
from . import words

# GitHub refuses a comment of more than 65,536 characters; the rest is for the closing lines.
MAX_BYTES = 64_000
RACES_IN_FULL = 10
_MARKS = {"passed": "✅", "failed": "❌", "timed_out": "⏱️", "error": "⚠️", "skipped": "⏭️"}
_ACTIVE = re.compile(r"[\\*_~\[\]<>&@#${}]|://|www\.|:\S+:|gh-\d", re.IGNORECASE)


def summary(run: Run) -> str:
    kept: list[str] = []
    size = 0
    for line in _lines(run):
        size += len(line.encode()) + 1
        if size > MAX_BYTES:
            kept += ["", "**Cut here to fit a comment.** The report and `run.json` have the rest."]
            break
        kept.append(line)
    caveat = f"{words.CAVEAT} " if len(run.races) == 1 else ""
    return "\n".join([*kept, "", f"<sub>{caveat}pairmark run {_text(run.id)}</sub>", ""])


def _text(untrusted: str, limit: int = 300) -> str:
    """One inert line. Backslashes do not stop mentions and bare links, so such words become code."""
    line = re.sub(
        r"[^ `|]+",
        lambda word: f"\0{word[0]}\0" if _ACTIVE.search(word[0]) else word[0],
        one_line(untrusted, limit),
    )
    return line.replace("\0 \0", " ").translate({0: "`", ord("`"): "&#96;", ord("|"): "&#124;"})


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield ""
    for row in (head, ["---"] * len(head), *rows):
        yield f"| {' | '.join(row)} |"


def _lines(run: Run) -> Iterator[str]:
    single = run.races[0] if len(run.races) == 1 else None
    tally = ", ".join(words.outcomes(run.races).values())
    title = (
        _text(words.verdict(single)) if single else plural(len(run.races), "race") + (tally and f" ({tally})")
    )
    yield f"## pairmark: {title}"
    if interruption := words.interruption(run):
        yield from ("", f"> **{interruption}**")
    if single:
        yield from ("", f"Task: {_text(single.name)} ({single.outcome})", *_race(single))
    if run.gate:
        yield from _gate(run.gate, words.agent_labels(run))
    if run.races and not single:
        yield from _standings(run)
    if run.rates:
        rows = ([_text(rate.task), _marked(rate.outcome), _text(rate.message)] for rate in run.rates)
        yield from ("", "### Rates", *_table(["Task", "Outcome", "Repeats"], rows))
    if run.races and not single:
        yield from _races(run.races)


def _marked(status: str) -> str:
    return f"{_MARKS[status]} {status.replace('_', ' ')}"


def _races(races: Sequence[Race]) -> Iterator[str]:
    urgent = words.by_urgency(races)
    yield from ("", "### Races")
    yield from _table(["Race", "Outcome", "Verdict", "Attempts"], map(_race_row, urgent))
    for race in urgent[:RACES_IN_FULL]:
        yield from ("", f"#### Race {_text(race.name)}: {_text(words.verdict(race))}", *_race(race))
    if len(races) > RACES_IN_FULL:
        yield from ("", f"The report has the evidence for {plural(len(races) - RACES_IN_FULL, 'more race')}.")


def _race_row(race: Race) -> list[str]:
    attempts = "; ".join(f"{attempt.label}: {attempt.standing}" for attempt in race.attempts)
    verdict = words.verdict(race)
    return [_text(race.name), _marked(race.outcome), _text(verdict), _text(attempts or race.message)]


def _race(race: Race) -> Iterator[str]:
    if race.prompt:
        yield from ("", f"> Prompt: {_text(race.prompt)}")
    yield from ("", _text(words.rule(race)))
    if remarks := [f"- **{topic}:** {_text(remark, 600)}" for topic, remark in _remarks(race)]:
        yield from ("", *remarks)
    if race.attempts:
        yield from _table(["", *(_text(attempt.label) for attempt in race.attempts)], _evidence(race))


def _remarks(race: Race) -> Iterator[tuple[str, str]]:
    for attempt, _ in words.outside_looks(race):
        yield "Warning", f"{attempt.label} looked outside its tree, so its result may not be its own work."
    for attempt in race.attempts:
        if attempt.status != "finished":
            yield attempt.status.replace("_", " ").capitalize(), f"{attempt.label}. {attempt.detail}"
    for duel in race.duels:
        if len(race.duels) > 1:
            yield "Duel", f"{words.pairing(race, duel)}: {words.verdict(race, duel)}. {duel.reason}"
        elif duel.reason:
            yield "Why", duel.reason
        for opinion in duel.opinions:
            flip = ", and flipped in the swap" if opinion.flipped else ""
            said = f"{opinion.label} {words.pick(race, opinion.pick)}{flip}. {opinion.reason}"
            yield "Dissent" if opinion.dissent else "Judge", said
    if race.message:
        yield "Note" if race.outcome == "passed" else race.outcome.capitalize(), race.message


def _evidence(race: Race) -> Iterator[list[str]]:
    attempts = race.attempts
    yield ["Result", *(f"**{attempt.standing}**" for attempt in attempts)]
    for name, (base, *results) in words.check_rows(race).items():
        yield [f"Check {_text(name)} (base: {_check(base)})", *map(_check, results)]
    yield ["Flags", *(_text(some(dict.fromkeys(f.kind for f in each.flags))) or "none" for each in attempts)]
    yield [
        "Patch",
        *("{}, +{:,} −{:,}".format(plural(len(a.files), "file"), *words.lines(a)) for a in attempts),
    ]
    yield ["Time", *(duration(attempt.seconds) for attempt in attempts)]
    yield ["Context read", *(count(attempt.context_tokens) for attempt in attempts)]
    yield ["Cost", *(_money(attempt.cost_usd) for attempt in attempts)]


def _money(usd: float | None) -> str:
    """Two dollar signs on a line would be read as a formula."""
    return money(usd).replace("$", "\\$")


def _check(check: CheckResult | None) -> str:
    return _marked(check.status) if check else "not run"


def _standings(run: Run) -> Iterator[str]:
    standings, labels = run.standings, words.agent_labels(run)
    if not standings.agents:
        return
    yield from ("", "### Standings")
    yield from _table(
        [
            "Agent",
            "Tasks",
            "Solved",
            "95% interval",
            "Time per solved",
            "Tokens per solved",
            "Cost per solved",
        ],
        (
            [
                _text(labels[agent.agent]),
                f"{agent.tasks:,}",
                words.percent(agent.solve_rate),
                " to ".join(map(words.percent, agent.interval or [None])),
                duration(agent.seconds_per_solved),
                count(agent.tokens_per_solved),
                _money(agent.cost_per_solved),
            ]
            for agent in standings.agents
        ),
    )
    if standings.pairs:
        yield from (
            "",
            *(
                f"- **Tasks won:** {_text(words.pair_standing(pair, labels), 600)}"
                for pair in standings.pairs
            ),
        )
    if standings.judges:
        yield from _table(
            ["Judge", "Opinions", "Picked its own patch", "Flipped in the swap"],
            (
                [
                    _text(label(judge.judge, judge.kind)),
                    f"{judge.opinions:,}",
                    words.out_of(judge.own_picks, judge.own_chances),
                    words.out_of(judge.flips, judge.swaps),
                ]
                for judge in standings.judges
            ),
        )


def _gate(gate: Gate, labels: dict[str, str]) -> Iterator[str]:
    yield from (
        "",
        f"### Gate: {_marked(gate.outcome)}",
        "",
        f"Mode `{gate.mode}`: {_text(gate.message, 1000)}",
    )
    if gate.agents:
        yield from _table(
            ["Agent", "Tasks", "Baseline", "Now", "p", "Declined", "Improved"],
            (
                [
                    _text(labels.get(agent.agent, agent.agent)),
                    f"{agent.tasks:,}",
                    words.percent(agent.before),
                    words.percent(agent.now) + (" **worse**" if agent.worse else ""),
                    words.chance(agent.p_value),
                    _text(some(agent.declined)),
                    _text(some(agent.improved)),
                ]
                for agent in gate.agents
            ),
        )
    for topic, tasks in (("New", gate.new), ("Missing", gate.missing), ("Changed", gate.changed)):
        if tasks:
            yield from ("", f"**{topic} tasks:** {_text(some(tasks, 20), 1000)}")
