"""Solve rates, wins per pair and the judges' habits. Repeats of a task are one piece of evidence."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

from ..model import AgentStanding, Attempt, JudgeStanding, Kind, Opinion, PairStanding, Race, Standings
from ..text import chance, plural
from .counted import counted_attempts, counted_duels
from .statistics import ALPHA, holm, sign_test, tasks_needed, wilson


def standings(races: Sequence[Race]) -> Standings:
    agents = _agents(races)
    return Standings(
        agents=agents, pairs=_pairs(races, [each.agent for each in agents]), judges=_judges(races)
    )


def describe(pair: PairStanding) -> str:
    """One sentence: who leads, or how far off an answer is."""
    (first, won), (second, lost) = sorted(zip(pair.agents, pair.wins, strict=True), key=lambda side: -side[1])
    p = pair.p_value if pair.p_adjusted is None else pair.p_adjusted
    correction = "" if p == pair.p_value else " after Holm's correction"
    score = f"{plural(won, 'task')} to {lost:,}, {plural(pair.ties, 'tie')}, {chance(p)}{correction}"
    if pair.leader:
        return f"{first} leads {second} ({score})."
    return f"{first} against {second}: cannot tell yet ({score}){_outlook(pair)}."


def _outlook(pair: PairStanding) -> str:
    if pair.tasks_needed is None:
        return ""
    rough = round(pair.tasks_needed, 2 - len(str(pair.tasks_needed)))  # two significant figures
    condition = "even if one side won them all" if pair.wins[0] == pair.wins[1] else "at this rate"
    return f"; it would take roughly {plural(rough, 'more task')} {condition}"


def _agents(races: Sequence[Race]) -> list[AgentStanding]:
    kinds: dict[str, Kind] = {}
    by_task: dict[str, dict[str, list[Attempt]]] = defaultdict(lambda: defaultdict(list))
    for race in races:
        for attempt in race.attempts:
            kinds.setdefault(attempt.agent, attempt.kind)
        for attempt in counted_attempts(race) if race.base_red else ():
            by_task[attempt.agent][race.task].append(attempt)
    return [_agent(name, kind, list(by_task[name].values())) for name, kind in kinds.items()]


def _agent(name: str, kind: Kind, tasks: Sequence[Sequence[Attempt]]) -> AgentStanding:
    solved = sum(fmean(attempt.solved is True for attempt in repeats) for repeats in tasks)

    def per_solved(figure: Callable[[Attempt], float | None]) -> float | None:
        """Failed attempts are paid for too, and a task weighs the same however often it was repeated."""
        if not solved or any(figure(attempt) is None for repeats in tasks for attempt in repeats):
            return None
        return sum(fmean(figure(attempt) or 0 for attempt in repeats) for repeats in tasks) / solved

    return AgentStanding(
        agent=name,
        kind=kind,
        tasks=len(tasks),
        solve_rate=solved / len(tasks) if tasks else None,
        interval=wilson(solved, len(tasks)) if tasks else None,
        seconds_per_solved=per_solved(lambda attempt: attempt.seconds),
        tokens_per_solved=per_solved(_all_tokens),
        cost_per_solved=per_solved(lambda attempt: attempt.cost_usd),
    )


def _all_tokens(attempt: Attempt) -> int | None:
    return None if None in (attempt.context_tokens, attempt.output_tokens) else attempt.tokens


def _pairs(races: Sequence[Race], agents: Sequence[str]) -> list[PairStanding]:
    place = {agent: index for index, agent in enumerate(agents)}
    # By pair and task: the duels won by the pair's first agent, less those won by its second.
    leads: dict[tuple[int, int], Counter[str]] = defaultdict(Counter)
    for race in races:
        for duel in counted_duels(race):
            first, second = sorted(place[agent] for agent in duel.agents)
            leads[first, second][race.task] += (duel.winner == agents[first]) - (
                duel.winner == agents[second]
            )
    pairs = [_pair([agents[a], agents[b]], list(leads[a, b].values())) for a, b in sorted(leads)]
    adjusted = holm([pair.p_value for pair in pairs])
    return [_concluded(pair, p, len(pairs)) for pair, p in zip(pairs, adjusted, strict=True)]


def _pair(agents: list[str], leads: Sequence[int]) -> PairStanding:
    won, lost = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)
    return PairStanding(agents=agents, wins=[won, lost], ties=leads.count(0), p_value=sign_test(won, lost))


def _concluded(pair: PairStanding, p_adjusted: float, pairs: int) -> PairStanding:
    won, lost = pair.wins
    if p_adjusted < ALPHA:
        return pair.but(p_adjusted=p_adjusted, leader=pair.agents[0 if won > lost else 1])
    return pair.but(p_adjusted=p_adjusted, tasks_needed=tasks_needed(won, lost, pair.ties, ALPHA / pairs))


def _judges(races: Sequence[Race]) -> list[JudgeStanding]:
    by_judge: dict[str, list[Opinion]] = defaultdict(list)
    for race in races:
        for duel in counted_duels(race):
            for opinion in duel.opinions:
                by_judge[opinion.judge].append(opinion)
    return [_judge(opinions) for opinions in by_judge.values()]


def _judge(opinions: Sequence[Opinion]) -> JudgeStanding:
    decisions = [opinion for opinion in opinions if opinion.pick is not None]
    own_chances = [opinion for opinion in decisions if len(opinion.own) == 1]
    return JudgeStanding(
        judge=opinions[0].judge,
        kind=opinions[0].kind,
        opinions=len(decisions),
        own_chances=len(own_chances),
        own_picks=sum(opinion.pick in opinion.own for opinion in own_chances),
        swaps=sum(opinion.swap is not None and opinion.swap.pick is not None for opinion in decisions),
        flips=sum(opinion.flipped for opinion in decisions),
    )
