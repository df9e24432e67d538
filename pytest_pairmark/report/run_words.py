"""What every output says of a run as a whole: how far it got, what the gate failed, and what it spent."""

from collections.abc import Mapping, Sequence

from ..model import Attempt, Figures, Hearing, PaidCall, Run
from ..stats.gate.cost import describe_cost
from ..text import count, plural, some
from . import words
from .turnout import planned_races

_MOST_NAMED = 10


def interruption(run: Run) -> str:
    """How far a run got; empty for one that came to its end."""
    if run.finished and len(run.races) >= len(run.planned):
        return ""
    under_way = sum(race.stopped for race in run.races)
    parts = [f"{len(run.races) - under_way:,} of {plural(planned_races(run), 'race')} ended"]
    if under_way:
        parts.append(f"{under_way:,} stopped under way")
    return f"This run was interrupted: {', '.join(parts)}."


def finishing_arguments(run: Run) -> list[str]:
    """The arguments of `pairmark` that finish a run."""
    if run.rejudged_from:
        arguments = ["rejudge", "--run", run.rejudged_from]
        if len(run.planned) == 1:
            arguments += ["--race", run.planned[0]]
        if run.overrides.judges is not None:
            arguments += ["--judges", ",".join(run.overrides.judges)]
        return arguments
    if run.overrides.comparing:
        return ["compare", "--resume", run.id]
    return ["run", "--pairmark-resume", run.id]


def gate_outcome(run: Run) -> str | None:
    """Failed if the gate failed anything. A race can regress before the run has a gate's result."""
    if any(race.regressed for race in run.races):
        return "failed"
    return run.gate.outcome if run.gate else None


def gate_failures(run: Run, labels: Mapping[str, str]) -> list[str]:
    """Each thing for which the gate failed the run, with its agent and tasks."""
    regressed: dict[str, list[str]] = {}
    for race in run.races:
        for agent in race.regressed:
            regressed.setdefault(agent, []).append(race.task)
    found = []
    for agent, tasks in regressed.items():
        names = some(dict.fromkeys(tasks), _MOST_NAMED)
        found.append(f"{labels[agent]} regressed on {plural(len(set(tasks)), 'task')}: {names}")
    if run.gate is None:
        return found
    for gated in run.gate.agents:
        name = labels.get(gated.agent, gated.agent)
        if gated.worse:
            found.append(f"{name} solves {gated.now:.0%}, down from {gated.before:.0%}")
        if gated.cost and gated.cost.too_high:
            found.append(f"{name} {describe_cost(gated.cost, run.gate.cost_limit)}")
    return found or run.gate.message.splitlines()[:1]


def spend(run: Run) -> str:
    """All that this run paid for, and what that figure leaves out."""
    paid = run.ledger
    amounts = _amounts(paid)
    if amounts:
        sentences = [f"Spent {amounts}, judges and further tries included."]
    elif paid:
        sentences = ["Spent: no agent or judge reported a cost or tokens."]
    else:
        sentences = ["Spent nothing."]
    unpriced = sum(call.cost_usd is None for call in paid)
    if amounts and unpriced:
        sentences.append(f"No cost was reported for {unpriced:,} of {plural(len(paid), 'call')}.")
    if run.carried and (in_all := _amounts([*run.carried, *paid])):
        sentences.append(f"With the stopped comparison that it goes on from: {in_all}.")
    calls = (call for race in run.races for call in race.calls if not _is_stored_patch(call))
    if reused := sum(call.reused_from is not None for call in calls):
        sentences.append(f"Reused at no cost: {plural(reused, 'call')}.")
    return " ".join(sentences)


def _amounts(calls: Sequence[PaidCall]) -> str:
    """Money and tokens, as far as they were reported."""
    total = Figures.total(calls)
    amounts = []
    if total.cost_usd is not None:
        amounts.append(words.dollars(total.cost_usd, estimated=any(call.cost_estimated for call in calls)))
    if total.tokens is not None:
        amounts.append(f"{count(total.tokens)} tokens")
    return " and ".join(amounts)


def _is_stored_patch(call: Attempt | Hearing) -> bool:
    return isinstance(call, Attempt) and call.kind == "patch"
