"""Solve rates, the decision, duels won and the judges' habits. The repeats of a task count as one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean, median

from ..model import (
    AgainstSolution,
    AgentStanding,
    Attempt,
    JudgeStanding,
    Kind,
    Opinion,
    PairStanding,
    Race,
    Run,
    Standings,
)
from ..text import plural
from .counted import Counted, by_task, counted
from .decision.comparison import Comparison
from .decision.decide import DEFAULT_MARGIN, DecisionTally
from .decision.matchup import all_tokens
from .decision.reason import FileTrial
from .statistics import wilson
from .usage import Repeats, is_cost_estimated, repeats_by_agent, task_means

_Solves = dict[str, list[AgainstSolution]]  # at one task, by agent


def standings(
    races: Sequence[Race],
    margin: float = DEFAULT_MARGIN,
    file: FileTrial | None = None,
    stopping_rule: DecisionTally | None = None,
) -> Standings:
    """What these races show together.

    With a `stopping_rule`, the decision is that rule's. All other figures are of all the races.
    """
    whole = standings_of([counted(race) for race in races], margin, file)
    if stopping_rule is None:
        return whole
    return whole.but(decision=stopping_rule.decision(file), evidence=stopping_rule.evidence())


def standings_of(races: Sequence[Counted], margin: float, file: FileTrial | None = None) -> Standings:
    """The standings after one look at races of which it is known what counts."""
    tally = DecisionTally(margin)
    tally.add_counted(races)
    whole = Standings(
        agents=_agents(races),
        pairs=_pairs(races, tally.comparison),
        judges=_judges(races),
        decision=tally.decision(file),
        evidence=tally.evidence(),
    )
    return with_likeness(whole, races)


def current_standings(run: Run) -> Standings:
    """A stored run's standings, worked out again if it was cut short or was stored with no decision."""
    stored = run.standings.decision
    stopped_by_it = run.until_decided and stored is not None and stored.state != "undecided"
    if stored is not None and (run.finished or stopped_by_it):
        return run.standings
    return standings(run.races, run.margin, FileTrial.of(run.overrides.variants))


def describe(pair: PairStanding) -> str:
    """A pair's duels in one sentence. They are counted, and decide nothing."""
    sides = sorted(zip(pair.agents, pair.wins, strict=True), key=lambda side: -side[1])
    (first, won), (second, lost) = sides
    return (
        f"{first} against {second} in duels: {plural(won, 'task')} to {lost:,}, {plural(pair.ties, 'tie')}."
    )


def _agents(races: Sequence[Counted]) -> list[AgentStanding]:
    kinds: dict[str, Kind] = {}
    for race in races:
        for attempt in race.entrants:
            # A name that was ever scripted says so.
            if kinds.get(attempt.agent, "cli") == "cli":
                kinds[attempt.agent] = attempt.kind
    tasks = repeats_by_agent(races)
    return [_agent(name, kind, tasks.get(name, [])) for name, kind in kinds.items()]


def _agent(name: str, kind: Kind, tasks: Sequence[Repeats]) -> AgentStanding:
    if not tasks:
        return AgentStanding(agent=name, kind=kind, tasks=0, solve_rate=None, interval=None)
    solved = sum(task_means(tasks, lambda attempt: attempt.solved is True))

    def per_solved(figure: Callable[[Attempt], float | None]) -> float | None:
        """Failed attempts are paid for too, and a task weighs the same however often it was repeated."""
        means = task_means(tasks, figure)
        return fmean(means) * len(tasks) / solved if solved and means else None

    costs = [attempt.cost_usd for repeats in tasks for attempt in repeats]
    unreported = costs.count(None) if any(cost is not None for cost in costs) else 0
    return AgentStanding(
        agent=name,
        kind=kind,
        tasks=len(tasks),
        solve_rate=solved / len(tasks),
        interval=wilson(solved, len(tasks)),
        seconds_per_solved=per_solved(lambda attempt: attempt.seconds),
        tokens_per_solved=per_solved(all_tokens),
        cost_per_solved=per_solved(lambda attempt: attempt.cost_usd),
        cost_estimated=is_cost_estimated(tasks) or unreported > 0,
        cost_unreported=unreported,
        models=sorted({each.model for repeats in tasks for each in repeats if each.model}),
        versions=sorted({each.version for repeats in tasks for each in repeats if each.version}),
    )


def with_likeness(standings: Standings, races: Sequence[Counted]) -> Standings:
    """The standings with each agent's medians, and with its count of copied solutions.

    Only tasks that all solved give medians: an agent must not look tidy for solving just the small ones.
    """
    everyone = {each.agent for each in standings.agents}
    shared = [solves for solves in map(_solves, by_task(races).values()) if solves.keys() == everyone]

    def extended(standing: AgentStanding) -> AgentStanding:
        name = standing.agent
        copied = {
            race.task
            for race in races
            for each in race.attempts
            if each.agent == name and each.copied_long_solution
        }
        medians = _medians([_medians(solves[name]) for solves in shared]) if shared else None
        return standing.but(against_solution=medians, copied_solutions=len(copied))

    return standings.but(agents=[extended(each) for each in standings.agents], solved_by_all=len(shared))


def _solves(races: Sequence[Counted]) -> _Solves:
    solves: _Solves = {}
    for race in races:
        for attempt in race.attempts:
            if attempt.solved and attempt.against_solution:
                solves.setdefault(attempt.agent, []).append(attempt.against_solution)
    return solves


def _medians(figures: Sequence[AgainstSolution]) -> AgainstSolution:
    names = AgainstSolution.model_fields
    return AgainstSolution(**{name: median(getattr(each, name) for each in figures) for name in names})


def _pairs(races: Sequence[Counted], comparison: Comparison) -> list[PairStanding]:
    """Each pair that had a duel or attempted the same task, in the contestants' order."""
    place = {agent: index for index, agent in enumerate(comparison.contestants)}
    leads = _duel_leads(races, place)
    met = {(first, second) for first, second in comparison.matchups if place[first] < place[second]}
    in_order = sorted(met | leads.keys(), key=lambda pair: (place[pair[0]], place[pair[1]]))
    pairs = {pair: _duel_score(pair, leads.get(pair, Counter())) for pair in in_order}
    for pair in met:
        pairs[pair] = _with_solving(pairs[pair], comparison)
    return list(pairs.values())


def _duel_leads(races: Sequence[Counted], place: dict[str, int]) -> dict[tuple[str, str], Counter[str]]:
    """By pair and task: the duels won by the pair's first agent, less those won by its second."""
    leads: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for race in races:
        for duel in race.duels:
            first, second = sorted(duel.agents, key=place.__getitem__)
            leads[first, second][race.task] += (duel.winner == first) - (duel.winner == second)
    return dict(leads)


def _duel_score(pair: tuple[str, str], leads: Counter[str]) -> PairStanding:
    won = sum(lead > 0 for lead in leads.values())
    lost = sum(lead < 0 for lead in leads.values())
    ties = len(leads) - won - lost
    return PairStanding(agents=list(pair), wins=[won, lost], ties=ties)


def _with_solving(pair: PairStanding, comparison: Comparison) -> PairStanding:
    first, second = pair.agents
    matchup = comparison.matchups[first, second]
    unit = comparison.cost_unit(pair.agents)
    return pair.but(
        tasks=matchup.tasks,
        solve_difference=matchup.lead,
        solve_interval=comparison.interval(first, second),
        cost_ratio=matchup.costs(unit).ratio if unit else None,
        cost_unit=unit,
    )


def _judges(races: Sequence[Counted]) -> list[JudgeStanding]:
    by_judge: dict[str, list[Opinion]] = defaultdict(list)
    for race in races:
        for duel in race.duels:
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
