"""How the contestants' patches compare with the tasks' own solutions. It bears on no decision."""

from collections.abc import Sequence
from statistics import median

from ..model import AgainstSolution, AgentStanding, Standings
from .counted import Counted, by_task

_Solves = dict[str, list[AgainstSolution]]  # at one task, by agent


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
