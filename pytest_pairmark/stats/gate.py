"""The `[gate]` result: is any agent worse than its baseline, over the tasks as a whole?"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Literal

from ..model import Gate, GateAgent, Outcome, Race
from ..text import chance, one_line, plural, some
from .baseline import Baseline, TaskResults, results
from .counted import counted_attempts
from .statistics import ALPHA, Change, decline_test, holm


def gate(baseline: Baseline, races: Sequence[Race], mode: Literal["task", "suite"]) -> Gate:
    ran, planned = results(races), {race.task for race in races}
    agents = _compared(_changes(baseline, ran))
    outcome, headline = _verdict(agents) if agents else _why_nothing_was_compared(baseline, races)
    known = [race for race in races if race.task in baseline.tasks]
    result = Gate(
        mode=mode,
        outcome=outcome,
        message=headline,
        agents=agents,
        new=sorted(planned - baseline.tasks.keys()),
        missing=sorted(baseline.tasks.keys() - planned),
        changed=sorted({r.task for r in known if r.task_fingerprint != baseline.tasks[r.task].fingerprint}),
    )
    lines = [headline, *map(_summary, agents), *_listings(result, baseline, races, ran)]
    return result.but(message="\n".join(one_line(line, 600) for line in lines))


def _changes(baseline: Baseline, ran: Mapping[str, TaskResults]) -> dict[str, dict[str, Change]]:
    """By agent and task, wherever both sides have a tally."""
    changes: dict[str, dict[str, Change]] = defaultdict(dict)
    for name, task in sorted(ran.items()):
        for agent, before in baseline.matches(name, task.fingerprint).items():
            if now := task.agents.get(agent):
                changes[agent][name] = Change(before.solved, before.attempts, now.solved, now.attempts)
    return dict(sorted(changes.items()))


def _compared(changes: Mapping[str, Mapping[str, Change]]) -> list[GateAgent]:
    """Each agent is a chance of a false alarm, so the p-values are corrected for their number."""
    p_values = holm([decline_test(list(tasks.values())) for tasks in changes.values()])
    return [
        GateAgent(
            agent=agent,
            tasks=len(tasks),
            before=fmean(change.before for change in tasks.values()),
            now=fmean(change.now for change in tasks.values()),
            p_value=p_value,
            worse=p_value < ALPHA,
            improved=[name for name, change in tasks.items() if change.now > change.before],
            declined=[name for name, change in tasks.items() if change.now < change.before],
        )
        for (agent, tasks), p_value in zip(changes.items(), p_values, strict=True)
    ]


def _verdict(agents: Sequence[GateAgent]) -> tuple[Outcome, str]:
    if worse := [each.agent for each in agents if each.worse]:
        return "failed", f"worse than the baseline: {some(worse)}"
    return "passed", "the tasks as a whole show no agent worse than its baseline"


def _why_nothing_was_compared(baseline: Baseline, races: Sequence[Race]) -> tuple[Outcome, str]:
    fix = "name the right file, or write it again with --pairmark-save-baseline"
    matching = [race for race in races if baseline.matches(race.task, race.task_fingerprint)]
    if not matching:
        return "error", f"the baseline matches no task of this run: {fix}"
    if any(map(counted_attempts, matching)):
        names = {agent for race in matching for agent in baseline.tasks[race.task].agents}
        return "error", f"the baseline matches no agent of this run (it has {some(sorted(names))}): {fix}"
    if all(race.outcome == "skipped" for race in matching):
        return "skipped", "nothing was compared, because every race that the baseline has was skipped"
    return "error", "nothing was compared, because no fair race took place: fix the errors and run again"


def _summary(agent: GateAgent) -> str:
    moves = (("declined", agent.declined), ("improved", agent.improved))
    return (
        f"{agent.agent} solved {agent.before:.0%} before and {agent.now:.0%} now, "
        f"over {plural(agent.tasks, 'task')} ({chance(agent.p_value)})"
    ) + "".join(f"; {move}: {some(tasks)}" for move, tasks in moves if tasks)


def _listings(
    result: Gate, baseline: Baseline, races: Sequence[Race], ran: Mapping[str, TaskResults]
) -> Iterator[str]:
    """All that the test did not see, so that a pass never looks wider than it is."""
    matching = {
        race.task: tallies
        for race in races
        if (tallies := baseline.matches(race.task, race.task_fingerprint))
    }
    both = [(set(tallies), set(ran[task].agents)) for task, tallies in matching.items() if task in ran]
    topics = {
        "regressed in every try": {f"{agent} on {race.task}" for race in races for agent in race.regressed},
        "new tasks, not gated": set(result.new),
        "changed tasks, not gated": set(result.changed),
        "missing tasks, in the baseline but not in this run": set(result.missing),
        "tasks with no fair race, not gated": matching.keys() - ran.keys(),
        "agents not gated where the baseline lacks them": {name for then, now in both for name in now - then},
        "agents not gated where they had no fair race": {name for then, now in both for name in then - now},
    }
    return (f"{topic}: {some(sorted(names))}" for topic, names in topics.items() if names)
