"""The stored results that CI compares a run with: a small file, meant to be committed."""

import datetime
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator

from ...errors import PairmarkError, flag
from ...model import Attempt, Race, Record
from ...store import write_whole
from ...store.upgrade import refuse_later_format
from ...text import one_line
from ..counted import counted_attempts
from ..decision.matchup import MOST_COST, Score

_FORMAT = 1
_MOST_ATTEMPTS = 10_000  # far above any `repeat`; the exact test would never end on a mistyped count


class Tally(Record):
    attempts: int = Field(strict=True, ge=1, le=_MOST_ATTEMPTS)
    solved: int = Field(strict=True, ge=0)  # "green, unproven" counts

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.solved > self.attempts:
            raise ValueError("`solved` is more than `attempts`")
        return self


class Details(Record):
    """What made a tally, and the mean figures of its attempts."""

    date: datetime.date | None = None
    cli: str | None = None
    model: str | None = None
    cost_usd: float | None = Field(default=None, ge=0, le=MOST_COST)
    cost_estimated: bool = False
    tokens: float | None = Field(default=None, ge=0, le=MOST_COST)


class TaskResults(Record):
    fingerprint: str
    agents: dict[str, Tally]
    # An older baseline has neither of these.
    parts: dict[str, str] = {}  # a digest for each key behind the fingerprint
    details: dict[str, Details] = {}  # by agent


class Baseline(Record):
    format: Literal[1] = 1
    tasks: dict[str, TaskResults]

    def matches(self, task_name: str, task_fingerprint: str) -> dict[str, Tally]:
        """The task's tallies by agent; none if the task is new or has changed."""
        task = self.tasks.get(task_name)
        return task.agents if task and task.fingerprint == task_fingerprint else {}

    def changed_tasks(self, races: Sequence[Race]) -> dict[str, list[str]]:
        """The tasks that no longer match, each with the keys that changed, if the baseline can tell."""
        changed = {}
        for race in races:
            stored = self.tasks.get(race.task)
            if stored and stored.fingerprint != race.task_fingerprint:
                parts = race.task_parts.items()
                changed[race.task] = [key for key, digest in parts if stored.parts.get(key, digest) != digest]
        return dict(sorted(changed.items()))


def results(races: Sequence[Race]) -> dict[str, TaskResults]:
    """What these races fairly ran, by task."""
    attempts: dict[str, dict[str, list[Attempt]]] = defaultdict(lambda: defaultdict(list))
    a_race: dict[str, Race] = {}
    for race in races:
        for attempt in counted_attempts(race):
            attempts[race.task][attempt.agent].append(attempt)
            a_race[race.task] = race
    return {task: _task_results(race, attempts[task]) for task, race in a_race.items()}


def _task_results(race: Race, attempts: dict[str, list[Attempt]]) -> TaskResults:
    return TaskResults(
        fingerprint=race.task_fingerprint,
        parts=race.task_parts,
        agents={agent: _tally(own) for agent, own in attempts.items()},
        details={agent: _details(own, race) for agent, own in attempts.items()},
    )


def _tally(attempts: Sequence[Attempt]) -> Tally:
    return Tally(attempts=len(attempts), solved=sum(attempt.succeeded for attempt in attempts))


def _details(attempts: Sequence[Attempt], race: Race) -> Details:
    score = Score.of(attempts)
    made = attempts[0].made or race.started
    models = sorted({attempt.model for attempt in attempts if attempt.model})
    return Details(
        date=made.date() if made else None,
        cli=attempts[0].cli,
        model=", ".join(models) or None,
        cost_usd=_storable(score.usd),
        cost_estimated=any(attempt.cost_estimated for attempt in attempts),
        tokens=_storable(score.tokens),
    )


def _storable(figure: float | None) -> float | None:
    """A figure with no noise in its last digits. None for one that no agent can have spent."""
    if figure is None or not 0 <= figure <= MOST_COST:
        return None
    return round(figure, 8)


def updated(old: Baseline | None, races: Sequence[Race]) -> Baseline:
    """The old baseline with the results of these races in place of its own. A changed task starts afresh."""
    tasks = dict(old.tasks) if old else {}
    for name, fresh in results(races).items():
        stored = tasks.get(name)
        if stored and stored.fingerprint == fresh.fingerprint:
            tasks[name] = _merged(stored, fresh)
        else:
            tasks[name] = fresh
    return Baseline(tasks=tasks)


def _merged(stored: TaskResults, fresh: TaskResults) -> TaskResults:
    details = dict(stored.details)
    for agent, new in fresh.details.items():
        old = details.get(agent)
        same_tally = stored.agents.get(agent) == fresh.agents[agent]
        # An equal result keeps its date, so that saving it again changes no line of the file.
        if not (old and same_tally and old.but(date=new.date) == new):
            details[agent] = new
    return fresh.but(agents=stored.agents | fresh.agents, details=details)


def save(baseline: Baseline, path: Path) -> None:
    data = baseline.model_dump(mode="json")
    write_whole(path, json.dumps(data, indent=2, sort_keys=True, ensure_ascii=False) + "\n")


def load(path: Path) -> Baseline:
    """The baseline in a file. Raise PairmarkError, with the fix, if it is missing or is no baseline."""
    data = _read(path)
    refuse_later_format(path, data, _FORMAT)
    try:
        return Baseline.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        raise _not_a_baseline(path, f"{where}: {fault['msg']}" if where else "no JSON object") from None


def _read(path: Path) -> object:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        raise PairmarkError(
            f"there is no baseline at {path}: write one with {flag('save_baseline')}"
        ) from None
    except OSError as error:
        raise PairmarkError(f"the baseline {path} cannot be read ({error.strerror}): name another") from None
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and "\n<<<<<<<" in f"\n{error.doc}":
            raise PairmarkError(
                f"the baseline {path} has merge-conflict markers: resolve the conflict"
            ) from None
        raise _not_a_baseline(path, f"not JSON: {error}") from None


def _not_a_baseline(path: Path, cause: str) -> PairmarkError:
    return PairmarkError(
        f"{path} is not a baseline ({one_line(cause)}): "
        f"restore it, or write one to a new file with {flag('save_baseline')}"
    )
