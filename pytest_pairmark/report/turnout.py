"""What every output says of how a run went as a whole: who solved how much, and which races did not run."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator

from ..model import Attempt, Race, Run, label
from ..stats.counted import counted_attempts
from ..text import clock_time, duration, one_line, plural, some
from .words import solved_count

_MOST_REASONS = 20
_CAUSES = {
    "login": "was not logged in",
    "usage_limit": "met a usage limit",
    "outage": "had an outage",
    "start": "could not start",
    "rerouted": "was served by another model",
    None: "was unavailable",
}


def solved_counts(run: Run) -> str | None:
    """How many tasks each agent solved, where a repeat is a share of its task. None if no task counts."""
    counts = [
        f"{label(each.agent, each.kind)} {solved_count(each)}"
        for each in run.standings.agents
        if each.solve_rate is not None
    ]
    if not counts:
        return None
    tasks = {race.task for race in run.races if counted_attempts(race)}
    solved = {race.task for race in run.races if any(each.succeeded for each in counted_attempts(race))}
    nobody = f" Nobody solved {plural(len(tasks - solved), 'task')}." if tasks - solved else ""
    return one_line(f"Tasks solved: {', '.join(counts)}.{nobody}", 1000)


def size(run: Run) -> str:
    """How many races ran to a result: of how many that were planned, or else of how many tasks."""
    ran = [race for race in run.races if _has_result(race)]
    if len(ran) < planned_races(run):
        return f"{len(ran):,} of {plural(planned_races(run), 'race')} ran to a result"
    tasks = len({race.task for race in ran})
    races = plural(len(ran), "race")
    return races if tasks == len(ran) else f"{races} of {plural(tasks, 'task')}"


def races_that_ran(run: Run) -> Iterator[str]:
    """How many races ran, and a line for each reason why others did not. Nothing if all did."""
    not_reached = planned_races(run) - len(run.races)
    if not_reached or not all(map(_has_result, run.races)):
        yield f"{size(run)}."
    yield from reasons_for_no_result(run)
    if not_reached:
        yield f"{plural(not_reached, 'race')} not reached, because the run was stopped"


def reasons_for_no_result(run: Run) -> Iterator[str]:
    """A line for each reason why races were skipped or ended in an error. The commonest comes first."""
    groups: dict[tuple[str, ...], list[Race]] = defaultdict(list)
    for race in run.races:
        if not _has_result(race):
            groups[_reason(race)].append(race)
    largest_first = sorted(groups.values(), key=len, reverse=True)
    for races in largest_first[:_MOST_REASONS]:
        yield one_line(f"{plural(len(races), 'race')} {_what_became_of(races[0])}", 700)
    if others := sum(map(len, largest_first[_MOST_REASONS:])):
        yield f"{plural(others, 'race')} did not for other reasons, which the report's table of tasks gives"


def limits_met(run: Run) -> Iterator[str]:
    """The waits, the paid extra usage, and the judges that gave no answer for want of their provider."""
    waited: dict[str, list[float]] = defaultdict(list)
    for wait in run.waits:
        waited[f"judge {wait.name}" if wait.role == "judge" else wait.name].append(wait.seconds)
    for name, seconds in waited.items():
        yield one_line(f"Waited {duration(sum(seconds))} for the usage limit of {name}.")
    calls = [call for race in run.races for call in race.calls if not call.reused_from]
    if extra := sum(call.extra_usage for call in calls):
        yield f"{plural(extra, 'call')} used paid extra usage, as a plan was spent."
    opinions = (opinion for race in run.races for duel in race.duels for opinion in duel.opinions)
    absent = Counter(
        opinion.judge
        for opinion in opinions
        if any(each.status == "unavailable" for each in opinion.hearings)
    )
    for judge, duels in absent.items():
        yield one_line(f"Judge {judge} was unavailable in {plural(duels, 'duel')}: see `pairmark rejudge`.")


def end_of_limit(run: Run) -> str | None:
    """When the usage limits that stopped the run end, if that is known."""
    end = max((attempt.retry_at or 0 for race in run.races for attempt in race.attempts), default=0)
    return clock_time(end) if end > time.time() else None


def _has_result(race: Race) -> bool:
    return race.outcome not in ("error", "skipped")


def planned_races(run: Run) -> int:
    return max(len(run.planned), len(run.races))


def _unavailable(race: Race) -> list[Attempt]:
    return [attempt for attempt in (*race.attempts, *race.retries) if not attempt.available]


def _reason(race: Race) -> tuple[str, ...]:
    """What races have in common that did not run for the same reason."""
    if race.stop_reason in ("cap_reached", "cut_short", "passes_on_base"):
        return (race.stop_reason,)
    if race.stop_reason is None and (absent := _unavailable(race)):
        return tuple(f"{attempt.agent} {attempt.cause}" for attempt in absent)
    return race.outcome, race.message.partition("\n")[0]


def _what_became_of(race: Race) -> str:
    if race.stopped:
        return "stopped under way"
    if race.stop_reason == "decided":
        return f"skipped: {race.message.partition(': ')[0]}"  # the rest is the answer, which stands above
    if race.outcome == "skipped":
        return f"skipped: {race.message}"
    if race.stop_reason == "agent_unavailable":
        return race.message
    if absent := _unavailable(race):
        who = some(f"{attempt.agent} {_CAUSES[attempt.cause]}" for attempt in absent)
        return f"had no contest, because {who}: {absent[0].detail}".removesuffix(": ")
    first_line = race.message.partition("\n")[0]
    return f"ended in an error: {first_line}"
