"""What must hold in a stored run, beyond the types of its fields.

A file may have been edited by hand. Each function raises ValueError, naming the first thing that is wrong.
"""

import re
import sys
from collections.abc import Collection

from ..model import TIE, Attempt, Base, CheckResult, Duel, Figures, Race, Run, Standings

_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# No real figure comes near it, and sums of figures below it stay finite.
_LARGEST_FIGURE = 1e18
_YEARS = range(1970, 9000)  # those that any time zone can show


def check_run(run: Run) -> None:
    for time in (run.started, run.finished):
        if time and time.year not in _YEARS:
            raise ValueError(f"{time} cannot be the time of a run")
    if run.started and run.finished and bool(run.started.tzinfo) != bool(run.finished.tzinfo):
        raise ValueError("only one of `started` and `finished` has a time zone")
    _check_standings(run.standings)
    _check_finite(run.model_dump(include={"standings", "gate", "margin"}))
    for call in (*run.ledger, *run.carried):
        check_figures(call)
    for base in run.bases:
        _check_base(base)
    for race in run.races:
        try:
            check_race(race)
        except ValueError as error:
            raise ValueError(f"in race {race.name}, {error}") from None


def check_race(race: Race) -> None:
    agents = {attempt.agent for attempt in race.attempts}
    if len(agents) < len(race.attempts):
        raise ValueError("two attempts have the same agent")
    _check_name("the winner", race.winner, agents)
    _check_path(race.folder)
    _check_figure("seconds", race.seconds)
    if race.base:
        _check_base(race.base)
    for check in race.base_checks:
        _check_result(check)
    for attempt in (*race.attempts, *race.retries):
        _check_attempt(attempt)
    for duel in race.duels:
        _check_duel(duel, agents)


def _check_standings(standings: Standings) -> None:
    agents = {standing.agent for standing in standings.agents}
    named = [agent for pair in standings.pairs for agent in pair.agents]
    if standings.evidence:
        named += [standings.evidence.agent, standings.evidence.rival]
    for agent in named:
        _check_name("an agent in the standings", agent, agents)


def _check_finite(value: object) -> None:
    """Every number in some plain data. This is too slow for the races, which name their figures instead."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for part in value:
            _check_finite(part)
    elif isinstance(value, int | float) and not abs(value) <= sys.float_info.max:
        raise ValueError(f"a figure in the standings or the gate cannot be {value}")


def _check_base(base: Base) -> None:
    for object_id in (base.tree, base.commit, base.anchor):
        if object_id is not None and not _OBJECT_ID.fullmatch(object_id):
            raise ValueError(f"`{object_id}` is not the id of a git object")


def _check_attempt(attempt: Attempt) -> None:
    check_figures(attempt)
    _check_figure("cached_tokens", attempt.cached_tokens)
    for path in (attempt.patch, attempt.start_patch, attempt.diff, attempt.variant_folder):
        _check_path(path)
    for path in attempt.variant_files:
        _check_path(path)
    for check in (*attempt.steps, *attempt.checks, *attempt.put_back_checks):
        _check_result(check)
    for file in attempt.files:
        _check_figure("added", file.added)
        _check_figure("removed", file.removed)
    if attempt.own_tests:
        _check_figure("count", attempt.own_tests.count)
        _check_figure("red_on_base", attempt.own_tests.red_on_base)
    if attempt.made and attempt.made.tzinfo is None:
        raise ValueError("`made` has no time zone")


def _check_result(check: CheckResult) -> None:
    _check_figure("seconds", check.seconds)
    for status, number in (check.tests or {}).items():
        _check_figure(status, number)


def _check_duel(duel: Duel, agents: Collection[str]) -> None:
    if len(duel.agents) != 2 or duel.agents[0] == duel.agents[1]:
        raise ValueError("a duel is not between two agents")
    for agent in duel.agents:
        _check_name("a duel's agent", agent, agents)
    _check_name("a duel's winner", duel.winner, duel.agents)
    if duel.result == "win" and duel.winner is None:
        raise ValueError("a duel that was won has no winner")
    for opinion in duel.opinions:
        for hearing in opinion.hearings:
            check_figures(hearing)
            _check_figure("confidence", hearing.confidence)
            if len(hearing.order) > 2:
                raise ValueError("a ballot has more than two patches")
            if hearing.pick != TIE:
                _check_name("a judge's pick", hearing.pick, duel.agents)
            for agent in (*hearing.order, *hearing.scores):
                _check_name("an agent on a ballot", agent, duel.agents)


def _check_name(role: str, name: str | None, agents: Collection[str]) -> None:
    if name is not None and name not in agents:
        raise ValueError(f"{role}, `{name}`, did not take part")


def _check_path(path: str | None) -> None:
    """Commands read and write at these paths, so none may lead out of its folder."""
    if path and (path.startswith("/") or "\0" in path or ".." in path.split("/")):
        raise ValueError(f"the path `{path}` leads out of the run's folder")


def check_figures(figures: Figures) -> None:
    _check_figure("seconds", figures.seconds)
    _check_figure("commands", figures.commands)
    _check_figure("context_tokens", figures.context_tokens)
    _check_figure("output_tokens", figures.output_tokens)
    _check_figure("cost_usd", figures.cost_usd)


def _check_figure(name: str, value: float | None) -> None:
    if value is not None and not -_LARGEST_FIGURE < value < _LARGEST_FIGURE:
        raise ValueError(f"`{name}` cannot be {value}")
