"""Show the standings and the decision over all stored runs. The first attempt at each task counts, once."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..errors import PairmarkError
from ..model import AgentStanding, FileVariant, PairStanding, Run, Standings, label
from ..plan.staleness import told_apart
from ..report.batch import Batch
from ..report.text.csv import Row, write_rows
from ..report.text.markdown import standings_summary
from ..report.text.table import standings_table
from ..selection import git_top
from ..stats.counted import Counted
from ..stats.decision.decide import DEFAULT_MARGIN
from ..stats.decision.order import DEFAULT_SEED, task_order
from ..stats.decision.reason import FileTrial
from ..stats.pool import PooledRace, pool
from ..stats.standings import describe, standings_of
from ..stats.usage import usage_of
from ..text import one_line, plural, some, table
from .contestants import add_file_options, named_contestants
from .flags import add_flags, typed_outputs, typed_values
from .project import Project
from .stored import all_runs
from .todays_tasks import TodaysTasks, add_selection

_MOST_PAIRS = 15


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("agents", nargs="*", metavar="NAME", help="the contestants to compare (default: all)")
    add_file_options(parser)
    add_selection(parser)
    add_flags(parser, "standings")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")


def main(options: Namespace) -> None:
    project = Project.here() if git_top(Path.cwd()) else None
    values = (project.values_for("standings") if project else {}) | typed_values(options)
    outputs = typed_outputs(options)
    runs = all_runs()
    if not runs:
        raise PairmarkError("there is no run yet: start one with pairmark compare A B, or pytest races/")
    names, variants = named_contestants(options)
    runs = told_apart(runs)
    if variants:
        runs = _trials_of(variants, runs)
    tasks = TodaysTasks(project, options)
    races = pool(runs, names, list(tasks.outlines.values()), tasks.is_wanted)
    for note in _left_out(tasks):
        print(f"pairmark: {note}", file=sys.stderr)
    in_order = _in_order(races, tasks, values.get("seed", DEFAULT_SEED))
    standings = standings_of(in_order, values.get("margin", DEFAULT_MARGIN), _file_trial(runs, races))
    if "csv" in outputs:
        rows = (Row(run, race, attempt) for run, race, counted in races for attempt in counted.attempts)
        write_rows(rows, outputs["csv"])
    usage = usage_of([each.counted for each in races])
    if "markdown" in outputs:
        from ..report.outputs import write_summary  # it brings the templates too

        write_summary(standings_summary(Batch([], standings, usage)), outputs["markdown"])
    if "html" in outputs:
        from ..report.html.pages import write_standings  # the templates are slow to import

        write_standings(standings, usage, _run_count(races), outputs["html"])
    if options.json:
        print(standings.model_dump_json(indent=1))
    else:
        print(*_lines(standings, races), sep="\n")


def _trials_of(variants: Mapping[str, FileVariant], runs: Sequence[Run]) -> list[Run]:
    """The runs that compared these very texts of a file. Others may have had the same names."""
    trials = [run for run in runs if run.overrides.variants == variants]
    if not trials:
        raise PairmarkError(
            f"no stored run compared {' with '.join(variants)}, with the file as it is now: "
            "give `pairmark compare` the same arguments"
        )
    return trials


def _left_out(tasks: TodaysTasks) -> Iterator[str]:
    if tasks.left_out:
        why = "marked `skip`, or not selected by -k and -m (default: not review)"
        yield f"{plural(len(tasks.left_out), 'task')} left out: {why}"
    if tasks.edited:
        yield f"earlier attempts at {plural(len(tasks.edited), 'task')} left out: the prompt or base changed"


def _in_order(races: Sequence[PooledRace], tasks: TodaysTasks, seed: int) -> list[Counted]:
    """What counts, in a comparison's order. The evidence is drawn so; the answer does not depend on it."""
    latest = {each.counted.task: each.race for each in races}
    outlines = (tasks.outlines.get(task) or race.but(task=task) for task, race in latest.items())
    places = {task: place for place, task in enumerate(task_order(outlines, seed))}
    return sorted((each.counted for each in races), key=lambda race: places[race.task])


def _file_trial(runs: Sequence[Run], races: Sequence[PooledRace]) -> FileTrial | None:
    """The `compare --file` that had just these contestants, if one did."""
    names = {attempt.agent for each in races for attempt in each.counted.entrants}
    trials = (run.overrides.variants for run in reversed(runs))
    return FileTrial.of(next((variants for variants in trials if variants.keys() == names), {}))


def _run_count(races: Sequence[PooledRace]) -> int:
    return len({each.run for each in races})


def _lines(standings: Standings, races: Sequence[PooledRace]) -> Iterator[str]:
    attempts = sum(len(each.counted.attempts) for each in races)
    yield f"{plural(attempts, 'paid attempt')} in {plural(_run_count(races), 'run')}"
    if standings.agents:
        yield ""
        yield from standings_table(standings)
        yield from (one_line(_served_by(agent), 400) for agent in standings.agents if agent.models)
    yield from _pair_lines(standings)
    assert standings.decision
    yield ""
    yield one_line(standings.decision.reason, 1000)


def _served_by(agent: AgentStanding) -> str:
    versions = f", CLI {some(agent.versions, 3)}" if agent.versions else ""
    return f"{agent.agent} is {some(agent.models, 3)}{versions}"


def _pair_lines(standings: Standings) -> Iterator[str]:
    """The pairs with the most tasks in common: solving and cost, and then their duels."""
    labels = {agent.agent: label(agent.agent, agent.kind) for agent in standings.agents}
    pairs = sorted(standings.pairs, key=lambda pair: -pair.tasks)
    shown = [_labelled(pair, labels) for pair in pairs[:_MOST_PAIRS]]
    if rows := [_pair_row(pair) for pair in shown if pair.tasks]:
        yield ""
        yield from table([("pair", "tasks", "solves more by", "95% interval", "cost ratio"), *rows])
    if duels := [one_line(describe(pair), 400) for pair in shown if sum(pair.wins) + pair.ties]:
        yield ""
        yield from duels
    if hidden := len(pairs) - len(shown):
        yield f"({plural(hidden, 'more pair')}: name the contestants to compare, or add --json)"


def _labelled(pair: PairStanding, labels: dict[str, str]) -> PairStanding:
    return pair.but(agents=[labels[name] for name in pair.agents])


def _pair_row(pair: PairStanding) -> tuple[str, ...]:
    assert pair.solve_difference is not None
    assert pair.solve_interval is not None
    low, high = (round(100 * end) for end in pair.solve_interval)
    ratio = "-" if pair.cost_ratio is None else f"{pair.cost_ratio:,.2f}"
    if pair.cost_ratio is not None and pair.cost_unit == "tokens":
        ratio += " in tokens"
    difference = f"{round(100 * pair.solve_difference):+} points"
    return (" against ".join(pair.agents), f"{pair.tasks:,}", difference, f"{low:+} to {high:+}", ratio)
