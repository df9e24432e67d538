"""What every output says of a race, in the same words. Names always carry their labels."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from ..model import (
    TIE,
    AgainstSolution,
    AgentStanding,
    Attempt,
    CheckResult,
    Duel,
    Hearing,
    Opinion,
    Race,
    label,
)
from ..model.checks import Failure
from ..text import money, plural, some
from ..verdict import RULES

CAVEAT = "This task, this repo, this day: not a benchmark."
OUTCOMES = ("passed", "failed", "xfailed", "error", "skipped", "stopped")
_HUES = 8


def agent_labels(races: Sequence[Race], standings: Sequence[AgentStanding] = ()) -> dict[str, str]:
    """Each agent's label by its name, in order of appearance. One that was ever scripted says so."""
    entries: list[Attempt | AgentStanding] = []
    for race in races:
        entries += race.attempts
    entries += standings
    labels = {entry.agent: entry.agent for entry in entries}
    for entry in entries:
        if entry.kind != "cli":
            labels[entry.agent] = label(entry.agent, entry.kind)
    return labels


def hues(agents: Iterable[str]) -> dict[str, int]:
    """Which of the colours each agent has. It goes by name, as on the live page, and not by any result."""
    return {agent: index % _HUES for index, agent in enumerate(sorted(agents))}


def named(race: Race, agent: str) -> str:
    """An agent's label in one race."""
    labels = {attempt.agent: attempt.label for attempt in race.attempts}
    return labels.get(agent, agent)


def pairing(race: Race, duel: Duel) -> str:
    return " against ".join(named(race, agent) for agent in duel.agents)


def opinions(race: Race) -> list[Opinion]:
    """The opinions of all its duels."""
    return [opinion for duel in race.duels for opinion in duel.opinions]


def outside_looks(race: Race) -> list[tuple[Attempt, str]]:
    """The attempts that looked outside their trees, and at what."""
    looks = []
    for attempt in race.attempts:
        looks += [(attempt, flag.detail) for flag in attempt.flags if flag.kind == "looked-outside"]
    return looks


def pick(race: Race, picked: str | None) -> str:
    """What a judge did, as the rest of a sentence."""
    if picked is None:
        return "gave no decision"
    if picked == TIE:
        return "called it a tie"
    return f"picked {named(race, picked)}"


def outcome(race: Race) -> str:
    """How a race ended, as pytest reported it."""
    if race.stopped:
        return "stopped"
    if race.xfailed:
        return "xfailed"
    return race.outcome


def shown_outcome(race: Race) -> str:
    """Its outcome for a badge. A race that nobody solved may pass as a test, but is never shown in green."""
    return "nobody solved" if passed_unsolved(race) else outcome(race)


def passed_unsolved(race: Race) -> bool:
    """Whether pytest counts a race as passed, though no agent succeeded."""
    nobody_succeeded = not any(attempt.succeeded for attempt in race.attempts)
    return race.outcome == "passed" and bool(race.attempts) and nobody_succeeded


def mishap(attempt: Attempt) -> str:
    """How an agent failed to finish, as the rest of a sentence; empty if it finished."""
    if attempt.interrupted or attempt.status == "finished":
        return ""
    return {"unavailable": "was unavailable", "timed_out": "timed out", "crashed": "crashed"}[attempt.status]


def headline(race: Race, duel: Duel | None = None) -> str:
    """The result of a race, or of one of its duels."""
    if duel is None and race.stopped:
        return "Stopped"
    decided = duel or race
    if decided.result == "win" and decided.winner:
        return f"{named(race, decided.winner)} wins"
    if decided.result is None:
        return "Skipped" if race.outcome == "skipped" else "No race took place"
    if decided.result == "evidence" and len(race.attempts) == 1:
        (attempt,) = race.attempts
        return f"{attempt.label}: {attempt.standing}"
    return {"tie": "Tie", "no_contest": "No contest"}.get(decided.result, "Evidence only")


def verdict(race: Race, duel: Duel | None = None) -> str:
    """The headline, and what decided."""
    only_duel = duel or _only_duel(race)
    if only_duel:
        return f"{headline(race, duel)} {only_duel.ground}".rstrip()
    if race.winner:
        return f"{headline(race)} all its duels"
    return headline(race)


def rule(race: Race, duel: Duel | None = None) -> str:
    """What decided, as a sentence."""
    if duel is None and race.stopped:
        return "The run ended while this race was under way, so there is no verdict."
    if race.result is None:
        return "No agent ran, so there is no verdict."
    if (duel or race).result == "no_contest":
        return "An agent was unavailable: its duels have no winner and count in no statistic."
    if len(race.attempts) == 1:
        return "One agent ran alone, so there is evidence, but no duel and no winner."
    duel = duel or _only_duel(race)
    if duel is None:
        winner = named(race, race.winner) if race.winner else "no agent"
        return f"Each pair of agents had a duel, and {winner} won all of its duels."
    if duel.decided_by == "hook":
        return "A verdict hook decided, not the five rules."
    if duel.rule in RULES:
        return f"Rule {duel.rule}: {RULES[duel.rule]}"
    return "No rule applies."


def _only_duel(race: Race) -> Duel | None:
    return race.duels[0] if len(race.duels) == 1 else None


def outcomes(races: Sequence[Race]) -> dict[str, str]:
    """How many races had each outcome other than passing, which says nothing of who solved them."""
    counts = Counter(outcome(race) for race in races if outcome(race) != "passed")
    told = {}
    for name in filter(counts.get, OUTCOMES):
        told[name] = plural(counts[name], name) if name == "error" else f"{counts[name]:,} {name}"
    return told


def by_urgency(races: Sequence[Race]) -> list[Race]:
    """The races that failed or broke, and then the rest: the order for where not all of them fit."""
    return sorted(races, key=lambda race: outcome(race) not in ("failed", "error"))


def lines(attempt: Attempt) -> tuple[int, int]:
    """How many lines a patch adds and removes."""
    added = sum(file.added or 0 for file in attempt.files)
    removed = sum(file.removed or 0 for file in attempt.files)
    return added, removed


def checks_passed(checks: Sequence[CheckResult]) -> str:
    if not checks:
        return "none ran"
    return out_of(sum(check.passed for check in checks), len(checks))


def check_rows(race: Race) -> dict[str, list[CheckResult | None]]:
    """Each check's result on the base and then for each attempt; None where it did not run."""
    columns = [race.base_checks, *(attempt.checks for attempt in race.attempts)]
    rows: dict[str, list[CheckResult | None]] = {}
    for index, checks in enumerate(columns):
        for check in checks:
            row = rows.setdefault(check.name, [None] * len(columns))
            row[index] = check
    return rows


def failures(check: CheckResult) -> list[Failure]:
    """A check's stored failures. Tests that the patch broke come before those that it failed to fix."""
    return sorted(check.failures, key=lambda failure: not failure.new)


def failing_count(check: CheckResult) -> int:
    """How many of a check's tests fail, of which only the first are stored by name."""
    counts = check.tests or {}
    return max(counts.get("failed", 0) + counts.get("broken", 0), len(check.failures))


def own_tests(race: Race, attempt: Attempt) -> str:
    """How the tests that a contestant wrote fared, in one line."""
    tests = attempt.own_tests
    if tests is None:
        return "none"
    parts = [plural(tests.count, "test"), f"{tests.red_on_base:,} failing on the base"]
    for rival, failing in tests.red_on.items():
        parts.append(f"{len(failing):,} failing on {named(race, rival)}")
    return ", ".join(parts)


def against_solution(beside: AgainstSolution | None) -> str:
    """How a patch compares with its task's solution, in one line."""
    if beside is None:
        return "n/a"
    files = "1 extra file" if beside.extra_files == 1 else f"{beside.extra_files:g} extra files"
    return f"{beside.size_ratio:.1f}× its size, {files}, {beside.copied:.0%} of its lines word for word"


def cost(call: Attempt | Hearing) -> str:
    """What a call cost, marked if that is an estimate."""
    return dollars(call.cost_usd, estimated=call.cost_estimated)


def dollars(usd: float | None, *, estimated: bool) -> str:
    return f"{money(usd)} (est.)" if estimated and usd is not None else money(usd)


def source(race: Race) -> str:
    """The repo and the commit that was raced."""
    base = race.base
    if base is None:
        return ""
    if base.commit is None:
        return base.name
    at_commit = f"{base.name} @ {base.commit[:8]}"
    return f"{at_commit} + uncommitted changes" if base.dirty else at_commit


def moment(when: datetime | None) -> str:
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if when else ""


def out_of(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}" if whole else "n/a"


def served_by(agent: AgentStanding) -> str:
    """The models and the versions of its CLI that made an agent's attempts."""
    versions = agent.versions and f"CLI {some(agent.versions, 3)}"
    return " · ".join(part for part in (some(agent.models, 3), versions) if part)


def solved_count(agent: AgentStanding) -> str:
    """Such as `29 of 41`. With repeats, a task counts by the share of its attempts that solved it."""
    return f"{round((agent.solve_rate or 0) * agent.tasks, 1):g} of {agent.tasks:,}"


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.0%}"


def between(interval: tuple[float, float] | None) -> str:
    """An interval of shares."""
    return "n/a" if interval is None else f"{interval[0]:.0%} to {interval[1]:.0%}"


def points(difference: float) -> str:
    """A difference of two shares, in percentage points with its sign."""
    whole = round(difference * 100)
    return f"{whole:+}".replace("-", "−") if whole else "0"


def strength(e_value: float) -> str:
    if e_value >= 1e6:
        return "over a million"
    return f"{e_value:,.0f}" if e_value >= 10 else f"{e_value:.1f}"


def chance(p_value: float) -> str:
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def mean_score(race: Race, agent: str) -> str:
    """The mean of all the scores that the judges gave an agent."""
    means = [opinion.scores[agent].mean for opinion in opinions(race) if agent in opinion.scores]
    return f"{sum(means) / len(means):.1f} of 10" if means else "not scored"
