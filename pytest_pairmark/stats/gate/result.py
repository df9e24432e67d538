"""The `[gate]` result: is any agent worse than its baseline, or dearer?"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from ...errors import flag
from ...model import Gate, GateAgent, Kind, Outcome, Race, label
from ...model.standings import GateMode
from ...text import chance, one_line, plural, some
from ..counted import counted_attempts
from ..statistics import ALPHA, holm
from .baseline import Baseline, Details, TaskResults, results
from .cost import cost_change, describe_cost
from .exact import Shift, decline_test
from .plan import GatePlan, with_keys


class _Task(NamedTuple):
    """One agent on one task, in the baseline and now."""

    change: Shift
    before: Details
    now: Details


def gate(
    baseline: Baseline,
    races: Sequence[Race],
    mode: GateMode,
    cost_limit: float | None = None,
    plan: GatePlan | None = None,
    over_budget: Sequence[Race] = (),
) -> Gate:
    """Compare a run's races with the baseline.

    `plan` is the one by which agents were tried again. `over_budget` are the races that a cap cut short:
    a regression may hide in any of them, so the gate cannot pass.
    """
    if plan is None:
        plan = GatePlan(baseline, mode, [(race, [each.agent for each in race.attempts]) for race in races])
    ran = results(races)
    kinds = {attempt.agent: attempt.kind for race in races for attempt in race.attempts}
    agents = [_agent(name, kinds[name], tasks, cost_limit) for name, tasks in _shared(baseline, ran).items()]
    agents = _with_cost_verdicts(_with_verdicts(agents, plan.suite_level()))
    regressions = sorted({(race.task, agent) for race in races for agent in race.regressed})
    if agents or regressions:
        outcome, headline = _verdict(agents, regressions, kinds, cost_limit)
    else:
        outcome, headline = _why_nothing_was_compared(baseline, races)
    unseen = sorted({race.task for race in over_budget if baseline.matches(race.task, race.task_fingerprint)})
    if unseen and outcome != "failed":
        outcome = "error"
        headline = f"cannot tell, because the budget ran out before {some(unseen)} had ended: raise the cap"
    planned = {race.task for race in races}
    result = Gate(
        mode=mode,
        outcome=outcome,
        message=headline,
        agents=agents,
        new=sorted(planned - baseline.tasks.keys()),
        missing=sorted(baseline.tasks.keys() - planned),
        changed=list(baseline.changed_tasks(races)),
        cost_limit=cost_limit,
    )
    lines = [headline]
    for agent in agents:
        lines += _summary(agent, cost_limit)
    lines += _not_gated(result, baseline, races, ran)
    return result.but(message="\n".join(one_line(line, 600) for line in lines))


def _shared(baseline: Baseline, ran: Mapping[str, TaskResults]) -> dict[str, dict[str, _Task]]:
    """By agent and task, wherever both sides have a tally."""
    shared: dict[str, dict[str, _Task]] = defaultdict(dict)
    for name, task in sorted(ran.items()):
        for agent, before in baseline.matches(name, task.fingerprint).items():
            if now := task.agents.get(agent):
                change = Shift(before.solved, before.attempts, now.solved, now.attempts)
                details_before = baseline.tasks[name].details.get(agent, Details())
                shared[agent][name] = _Task(change, details_before, task.details[agent])
    return dict(sorted(shared.items()))


def _agent(name: str, kind: Kind, tasks: Mapping[str, _Task], cost_limit: float | None) -> GateAgent:
    """One agent's figures, with p-values that are not yet corrected."""
    changes = {task: each.change for task, each in tasks.items()}
    dates = [each.before.date for each in tasks.values() if each.before.date]
    return GateAgent(
        agent=name,
        kind=kind,
        tasks=len(tasks),
        before=fmean(change.before for change in changes.values()),
        now=fmean(change.now for change in changes.values()),
        p_value=decline_test(list(changes.values())),
        worse=False,
        improved=[task for task, change in changes.items() if change.now > change.before],
        declined=[task for task, change in changes.items() if change.now < change.before],
        cost=cost_change([(each.before, each.now) for each in tasks.values()], cost_limit),
        models_before=_models(each.before for each in tasks.values()),
        models_now=_models(each.now for each in tasks.values()),
        baseline_date=min(dates, default=None),
    )


def _models(details: Iterable[Details]) -> list[str]:
    return sorted({each.model for each in details if each.model})


def _with_verdicts(agents: Sequence[GateAgent], level: float) -> list[GateAgent]:
    """Each agent is a chance of a false alarm, so the p-values are corrected for their number."""
    p_values = holm([agent.p_value for agent in agents])
    return [agent.but(p_value=p, worse=p < level) for agent, p in zip(agents, p_values, strict=True)]


def _with_cost_verdicts(agents: Sequence[GateAgent]) -> list[GateAgent]:
    """The same for the agents whose cost was tested."""
    raw = {each.agent: each.cost.p_value for each in agents if each.cost and each.cost.p_value is not None}
    corrected = dict(zip(raw, holm(list(raw.values())), strict=True))
    judged = []
    for agent in agents:
        if agent.cost and agent.agent in corrected:
            p_value = corrected[agent.agent]
            agent = agent.but(cost=agent.cost.but(p_value=p_value, too_high=p_value < ALPHA))
        judged.append(agent)
    return judged


def _verdict(
    agents: Sequence[GateAgent],
    regressions: Sequence[tuple[str, str]],
    kinds: Mapping[str, Kind],
    cost_limit: float | None,
) -> tuple[Outcome, str]:
    """The outcome and the headline, which names all that failed. A regression is a task and an agent."""
    labels = {name: label(name, kind) for name, kind in kinds.items()}
    faults = []
    if worse := [labels[each.agent] for each in agents if each.worse]:
        faults.append(f"worse than the baseline: {some(worse)}")
    if regressed := [f"{labels[agent]} on {task}" for task, agent in regressions]:
        faults.append(f"regressed in every try: {some(regressed)}")
    if dearer := [labels[each.agent] for each in agents if each.cost and each.cost.too_high]:
        faults.append(f"cost rose to over {cost_limit:g} times the baseline's: {some(dearer)}")
    if faults:
        return "failed", "; ".join(faults)
    headline = "the tasks as a whole show no agent worse than its baseline"
    # A fall that the test cannot confirm is still the first thing that a reader wants to know.
    falls = [
        f"{labels[each.agent]} from {each.before:.0%} to {each.now:.0%}"
        for each in agents
        if each.now < each.before
    ]
    if falls:
        headline += f", though they cannot rule out a real fall: {some(falls)}"
    return "passed", headline


def _why_nothing_was_compared(baseline: Baseline, races: Sequence[Race]) -> tuple[Outcome, str]:
    fix = f"name the right file, or write it again with {flag('save_baseline')}"
    matching = [race for race in races if baseline.matches(race.task, race.task_fingerprint)]
    if not matching:
        return "error", f"the baseline matches no task of this run: {fix}"
    if any(map(counted_attempts, matching)):
        names = {agent for race in matching for agent in baseline.tasks[race.task].agents}
        return "error", f"the baseline matches no agent of this run (it has {some(sorted(names))}): {fix}"
    if all(race.outcome == "skipped" for race in matching):
        return "skipped", "nothing was compared, because every race that the baseline has was skipped"
    return "error", "nothing was compared, because no fair race took place: fix the errors and run again"


def _summary(agent: GateAgent, cost_limit: float | None) -> Iterator[str]:
    """One agent's lines: how its solving, its cost and its model changed."""
    name = label(agent.agent, agent.kind or "cli")
    solving = (
        f"{name} solved {agent.before:.0%} before and {agent.now:.0%} now, "
        f"over {plural(agent.tasks, 'task')} ({chance(agent.p_value)})"
    )
    if agent.declined:
        solving += f"; declined: {some(agent.declined)}"
    if agent.improved:
        solving += f"; improved: {some(agent.improved)}"
    yield solving
    if agent.cost:
        yield f"{name} {describe_cost(agent.cost, cost_limit)}"
    elif cost_limit is not None:
        yield f"the cost of {name} is not gated: no task has one both in the baseline and now"
    if agent.models_before and agent.models_now and agent.models_before != agent.models_now:
        when = f" on {agent.baseline_date}" if agent.baseline_date else " before"
        yield f"{name} was {some(agent.models_before)}{when}, and is {some(agent.models_now)} now"


def _not_gated(
    result: Gate, baseline: Baseline, races: Sequence[Race], ran: Mapping[str, TaskResults]
) -> Iterator[str]:
    """All that the test did not see, so that a pass never looks wider than it is."""
    unraced_tasks: set[str] = set()
    new_agents: set[str] = set()
    unraced_agents: set[str] = set()
    for race in races:
        before = baseline.matches(race.task, race.task_fingerprint).keys()
        if before and race.task in ran:
            now = ran[race.task].agents.keys()
            new_agents |= now - before
            unraced_agents |= before - now
        elif before:
            unraced_tasks.add(race.task)
    topics = {
        "new tasks, not gated": some(result.new),
        "changed tasks, not gated": with_keys(baseline.changed_tasks(races)),
        "missing tasks, in the baseline but not in this run": some(result.missing),
        "tasks with no fair race, not gated": some(sorted(unraced_tasks)),
        "agents not gated where the baseline lacks them": some(sorted(new_agents)),
        "agents not gated where they had no fair race": some(sorted(unraced_agents)),
    }
    return (f"{topic}: {names}" for topic, names in topics.items() if names)
