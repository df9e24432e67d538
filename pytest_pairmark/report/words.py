"""What every output says in the same words. Names always carry their labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from ..model import TIE, AgentStanding, Attempt, CheckResult, Duel, Opinion, PairStanding, Race, Run, label
from ..stats.standings import describe
from ..text import plural
from ..verdict import RULES

CAVEAT = "This task, this repo, this day: not a benchmark."
OUTCOMES = ("passed", "failed", "error", "skipped")


def agent_labels(run: Run) -> dict[str, str]:
    """Each agent's label by its name, in order of appearance. One that was ever scripted says so."""
    attempts = [attempt for race in run.races for attempt in race.attempts]
    entries: list[Attempt | AgentStanding] = [*attempts, *run.standings.agents]
    scripted = {each.agent: label(each.agent, each.kind) for each in entries if each.kind != "cli"}
    return {each.agent: scripted.get(each.agent, each.agent) for each in entries}


def hues(run: Run) -> dict[str, int]:
    """Which of six colours each agent has, the same in every race."""
    return {agent: index % 6 for index, agent in enumerate(agent_labels(run))}


def named(race: Race, agent: str) -> str:
    return next((attempt.label for attempt in race.attempts if attempt.agent == agent), agent)


def pairing(race: Race, duel: Duel) -> str:
    return " against ".join(named(race, agent) for agent in duel.agents)


def pair_standing(pair: PairStanding, labels: Mapping[str, str]) -> str:
    agents = [labels.get(agent, agent) for agent in pair.agents]
    return describe(pair.but(agents=agents, leader=pair.leader and labels.get(pair.leader, pair.leader)))


def opinions(race: Race) -> list[Opinion]:
    return [opinion for duel in race.duels for opinion in duel.opinions]


def outside_looks(race: Race) -> list[tuple[Attempt, str]]:
    """The attempts that looked outside their trees, and at what."""
    return [(a, flag.detail) for a in race.attempts for flag in a.flags if flag.kind == "looked-outside"]


def pick(race: Race, picked: str | None) -> str:
    if picked is None:
        return "gave no decision"
    return "called it a tie" if picked == TIE else f"picked {named(race, picked)}"


def headline(race: Race, duel: Duel | None = None) -> str:
    """The result of a race, or of one of its duels."""
    decided = duel or race
    if decided.result == "win" and decided.winner:
        return f"{named(race, decided.winner)} wins"
    if decided.result is None:
        return "Skipped" if race.outcome == "skipped" else "No race took place"
    if decided.result == "evidence" and len(race.attempts) == 1:
        return f"{race.attempts[0].label}: {race.attempts[0].standing}"
    return {"tie": "Tie", "no_contest": "No contest"}.get(decided.result, "Evidence only")


def ground(race: Race, duel: Duel | None = None) -> str:
    """What decided, in two or three words; empty where nothing did."""
    if duel is None and len(race.duels) != 1:
        return "all its duels" if race.winner else ""
    duel = duel or race.duels[0]
    return "by a hook" if duel.decided_by == "hook" else f"by rule {duel.rule}" if duel.rule else ""


def verdict(race: Race, duel: Duel | None = None) -> str:
    return f"{headline(race, duel)} {ground(race, duel)}".rstrip()


def rule(race: Race, duel: Duel | None = None) -> str:
    """What decided, as a sentence."""
    if race.result is None:
        return "No agent ran, so there is no verdict."
    if (duel or race).result == "no_contest":
        return "An agent was unavailable: its duels have no winner and count in no statistic."
    if len(race.attempts) == 1:
        return "One agent ran alone, so there is evidence, but no duel and no winner."
    if duel is None and len(race.duels) != 1:
        who = named(race, race.winner) if race.winner else "no agent"
        return f"Each pair of agents had a duel, and {who} won all of its duels."
    duel = duel or race.duels[0]
    if duel.decided_by == "hook":
        return "A verdict hook decided, not the five rules."
    return f"Rule {duel.rule}: {RULES[duel.rule]}" if duel.rule in RULES else "No rule applies."


def interruption(run: Run) -> str:
    """Empty for a run that came to its end."""
    if run.finished and len(run.races) >= len(run.planned):
        return ""
    planned = max(len(run.planned), len(run.races))
    return f"This run was interrupted: {len(run.races):,} of {plural(planned, 'race')} ended."


def outcomes(races: Sequence[Race]) -> dict[str, str]:
    """How many races had each outcome, as pytest would say it."""
    counts = Counter[str](race.outcome for race in races)
    told = {name: plural(n, name) if name == "error" else f"{n:,} {name}" for name, n in counts.items()}
    return {outcome: told[outcome] for outcome in OUTCOMES if outcome in told}


def by_urgency(races: Sequence[Race]) -> list[Race]:
    """Where not all races fit, those that failed or broke come first."""
    return sorted(races, key=lambda race: race.outcome not in ("failed", "error"))


def lines(attempt: Attempt) -> tuple[int, int]:
    """How many lines a patch adds and removes."""
    return sum(file.added or 0 for file in attempt.files), sum(file.removed or 0 for file in attempt.files)


def checks_passed(checks: Sequence[CheckResult]) -> str:
    return f"{sum(check.passed for check in checks)} of {len(checks)}" if checks else "none ran"


def check_rows(race: Race) -> dict[str, list[CheckResult | None]]:
    """Each check's result on the base and then for each attempt; None where it did not run."""
    sides = [race.base_checks, *(attempt.checks for attempt in race.attempts)]
    columns = [{check.name: check for check in checks} for checks in sides]
    return {name: [each.get(name) for each in columns] for column in columns for name in column}


def source(race: Race) -> str:
    """The repo and the commit that was raced."""
    if race.base is None:
        return ""
    commit = f" @ {race.base.commit[:8]}" if race.base.commit else ""
    return f"{race.base.name}{commit}{' + uncommitted changes' if race.base.dirty and commit else ''}"


def moment(when: datetime | None) -> str:
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if when else ""


def out_of(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}" if whole else "n/a"


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.0%}"


def chance(p_value: float) -> str:
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def mean_score(race: Race, agent: str) -> str:
    means = [opinion.scores[agent].mean for opinion in opinions(race) if agent in opinion.scores]
    return f"{sum(means) / len(means):.1f} of 10" if means else "not scored"
