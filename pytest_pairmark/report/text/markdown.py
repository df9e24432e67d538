"""The summary for a pull request or a CI job page."""

from collections.abc import Iterator, Sequence

from ...model import AgentStanding, Gate, GateAgent, JudgeStanding, Race, Run, label
from ...text import count, duration, plural, some
from .. import run_words, turnout, words
from ..batch import Batch
from .markdown_race import race_lines
from .markdown_text import block, inert, marked, priced, table

# GitHub refuses a comment of more than 65,536 characters; the rest is for the closing lines.
MAX_BYTES = 64_000
RACES_IN_FULL = 10
_MOST_LISTED = 10


def summary(run: Run) -> str:
    """The Markdown, cut to fit a comment. It always ends with what the run spent."""
    kept: list[str] = []
    size = 0
    for line in _one_race(run) if len(run.races) == 1 else _many_races(run):
        size += len(line.encode()) + 1
        if size > MAX_BYTES:
            kept += block("**Cut here to fit a comment.** The report and `run.json` have the rest.")
            break
        kept.append(line)
    caveat = f"{words.CAVEAT} " if len(run.races) == 1 else ""
    kept += block(f"<sub>{caveat}pairmark run {inert(run.id)}</sub>")
    kept += block(priced(run_words.spend(run)))
    return "\n".join(kept) + "\n"


def standings_summary(batch: Batch) -> str:
    """The Markdown for the standings over many runs."""
    lines = [f"## pairmark: {inert(batch.answer.headline)}", *_answer(batch), *_standings(batch)]
    return "\n".join(lines) + "\n"


def _one_race(run: Run) -> Iterator[str]:
    (race,) = run.races
    labels = words.agent_labels(run.races)
    yield f"## pairmark: {inert(words.verdict(race))}"
    yield from _alerts(run, labels)
    yield from block(f"Task: {inert(race.name)} ({words.outcome(race)})")
    yield from race_lines(race)
    yield from _gate_and_rates(run, labels)


def _many_races(run: Run) -> Iterator[str]:
    batch = Batch.of(run)
    answer = batch.answer
    yield f"## pairmark: {inert(answer.headline)}"
    yield from _alerts(run, batch.labels)
    if not run.races:
        return
    yield from _answer(batch)
    yield from block("; ".join([turnout.size(run), *words.outcomes(run.races).values()]) + ".")
    remarks = [*turnout.reasons_for_no_result(run), *turnout.limits_met(run)]
    yield from block(*(f"- {inert(line, 700)}" for line in remarks))
    yield from _standings(batch)
    yield from _gate_and_rates(run, batch.labels)
    yield from _failures(batch)
    yield from _judges(batch)
    if answer.evidence:
        yield from block("### The statistics behind the answer")
        yield from block(inert(answer.evidence, 1000))
    yield from _races(run.races)


def _answer(batch: Batch) -> Iterator[str]:
    answer = batch.answer
    yield from block(answer.finding and f"**{inert(answer.finding)}.**")
    yield from block(inert(answer.reason, 1000))
    yield from _scores(batch)
    yield from block(*(f"- {inert(line, 600)}" for line in answer.surer))
    yield from block(*(f"- **Weakens the answer:** {inert(line, 600)}" for line in answer.cautions))


def _alerts(run: Run, labels: dict[str, str]) -> Iterator[str]:
    """What must be seen before any verdict."""
    if run_words.gate_outcome(run) == "failed":
        failures = "; ".join(run_words.gate_failures(run, labels))
        yield from block(f"> ❌ **Gate failed:** {inert(failures, 1000)}")
    if interruption := run_words.interruption(run):
        yield from block(f"> **{interruption}**")


def _scores(batch: Batch) -> Iterator[str]:
    rows = []
    for agent in batch.ranking:
        cost, time = batch.each_task(agent.agent)
        solved = f"{words.percent(agent.solve_rate)} ({words.solved_count(agent)})"
        name, model = inert(batch.labels[agent.agent]), inert(words.served_by(agent))
        rows.append([name, solved, priced(cost), time, model])
    yield from table(["Agent", "Solved", "Cost a task", "Time a task", "Model"], rows)


def _standings(batch: Batch) -> Iterator[str]:
    if not batch.ranking:
        return
    head = ["Agent", "Tasks", "Solved", "95% interval"]
    head += ["Time per solved", "Tokens per solved", "Cost per solved"]
    yield from block("### Standings")
    yield from table(head, [_standing(agent, batch) for agent in batch.ranking])
    beside = [
        f"- {inert(batch.labels[agent.agent])}: {words.against_solution(agent.against_solution)}"
        for agent in batch.ranking
        if agent.against_solution
    ]
    if beside:
        yield from block("Beside the real solutions, as medians over the tasks that all solved:")
        yield from block(*beside)


def _standing(agent: AgentStanding, batch: Batch) -> list[str]:
    per_solved = [
        duration(agent.seconds_per_solved),
        count(agent.tokens_per_solved),
        priced(words.dollars(agent.cost_per_solved, estimated=agent.cost_estimated)),
    ]
    dropped = ", dropped" if agent.agent in batch.dropped else ""
    return [
        inert(batch.labels[agent.agent]) + dropped,
        f"{agent.tasks:,}",
        words.percent(agent.solve_rate),
        words.between(agent.interval),
        *(per_solved if agent.solve_rate else ["n/a"] * len(per_solved)),
    ]


def _failures(batch: Batch) -> Iterator[str]:
    if not batch.failures:
        return
    rows = []
    for agent, failures in batch.failures.items():
        counts = [f"{len(failures.races[cause]):,}" for cause in batch.causes]
        rows.append([inert(batch.labels[agent]), words.out_of(failures.failed, failures.attempts), *counts])
    yield from block("### Why they fail")
    yield from table(["Agent", "Failed", *map(str.capitalize, batch.causes)], rows)
    if batch.unfair:
        yield from block("Possibly unfair, because every contestant fails the same test:")
        yield ""
    for race, tests in batch.unfair[:_MOST_LISTED]:
        yield f"- Task {inert(race.task)} fails {inert(some(tests, 3))}. Prompt: {inert(race.prompt)}"
    if len(batch.unfair) > _MOST_LISTED:
        yield f"- and {len(batch.unfair) - _MOST_LISTED:,} more, in the report"


def _judges(batch: Batch) -> Iterator[str]:
    if not batch.standings.judges:
        return
    yield from block("### The judges' preference")
    yield from block("A second finding. It has no part in the decision.")
    rows = []
    for preference in batch.preferences:
        first, second = (inert(batch.labels[agent]) for agent in preference.agents)
        counts = [f"{number:,}" for number in (*preference.picks, preference.neither)]
        rows.append([first, second, *counts])
    yield from table(["First", "Second", "All picked the first", "All picked the second", "Neither"], rows)
    head = ["Judge", "Opinions", "Picked its own patch", "Flipped in the swap"]
    yield from table(head, map(_judge, batch.standings.judges))


def _judge(judge: JudgeStanding) -> list[str]:
    return [
        inert(label(judge.judge, judge.kind)),
        f"{judge.opinions:,}",
        words.out_of(judge.own_picks, judge.own_chances),
        words.out_of(judge.flips, judge.swaps),
    ]


def _gate_and_rates(run: Run, labels: dict[str, str]) -> Iterator[str]:
    if run.gate:
        outcome = run_words.gate_outcome(run) or run.gate.outcome
        yield from block(f"### Gate: {marked(outcome)}")
        yield from _gate(run.gate, labels)
    if run.rates:
        rows = [[inert(rate.task), marked(rate.outcome), inert(rate.message)] for rate in run.rates]
        yield from block("### Rates")
        yield from table(["Task", "Outcome", "Repeats"], rows)


def _gate(gate: Gate, labels: dict[str, str]) -> Iterator[str]:
    headline, _, details = gate.message.partition("\n")
    yield from block(f"Mode `{gate.mode}`: {inert(headline, 1000)}")
    yield from block(*(f"- Detail: {inert(detail, 600)}" for detail in details.splitlines()))
    if gate.agents:
        head = ["Agent", "Tasks", "Baseline", "Now", "p", "Declined", "Improved"]
        yield from table(head, [_gated(agent, labels) for agent in gate.agents])
    for topic, tasks in (("New", gate.new), ("Missing", gate.missing), ("Changed", gate.changed)):
        if tasks:
            yield from block(f"**{topic} tasks:** {inert(some(tasks, 20), 1000)}")


def _gated(agent: GateAgent, labels: dict[str, str]) -> list[str]:
    worse = " **worse**" if agent.worse else ""
    return [
        inert(labels.get(agent.agent, agent.agent)),
        f"{agent.tasks:,}",
        words.percent(agent.before),
        words.percent(agent.now) + worse,
        words.chance(agent.p_value),
        inert(some(agent.declined)),
        inert(some(agent.improved)),
    ]


def _races(races: Sequence[Race]) -> Iterator[str]:
    urgent = words.by_urgency(races)
    yield from block("### Races")
    yield from table(["Race", "Outcome", "Verdict", "Attempts"], map(_race_row, urgent))
    for race in urgent[:RACES_IN_FULL]:
        yield from block(f"#### Race {inert(race.name)}: {inert(words.verdict(race))}")
        yield from race_lines(race)
    if len(races) > RACES_IN_FULL:
        more = plural(len(races) - RACES_IN_FULL, "more race")
        yield from block(f"The report has the evidence for {more}.")


def _race_row(race: Race) -> list[str]:
    results = []
    for attempt in race.attempts:
        result = "regressed" if attempt.agent in race.regressed else attempt.standing
        results.append(f"{attempt.label}: {result}")
    return [
        inert(race.name),
        marked(words.shown_outcome(race)),
        inert(words.verdict(race)),
        inert("; ".join(results) or race.message),
    ]
