"""The agents' standings as a table for a terminal."""

from ...model import AgentStanding, Standings, label
from ...text import count, duration, if_known, money, table

_HEADS = ("standings", "tasks", "solved", "95% interval", "time/solved", "tokens/solved", "cost/solved")


def standings_table(standings: Standings) -> list[str]:
    """The table's lines, with the highest solve rate first."""
    best_first = sorted(standings.agents, key=lambda agent: -(agent.solve_rate or 0))
    return table([_HEADS, *map(_row, best_first)])


def _row(agent: AgentStanding) -> tuple[str, ...]:
    cost = if_known(agent.cost_per_solved, money)
    if agent.cost_estimated and agent.cost_per_solved is not None:
        cost += " (estimate)"
    return (
        label(agent.agent, agent.kind),
        str(agent.tasks),
        if_known(agent.solve_rate, "{:.0%}".format),
        "-" if agent.interval is None else "{:.0%} to {:.0%}".format(*agent.interval),
        if_known(agent.seconds_per_solved, duration),
        if_known(agent.tokens_per_solved, count),
        cost,
    )
