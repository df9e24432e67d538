"""The stored results that CI compares a run with: a small file, meant to be committed."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator

from ..errors import PairmarkError
from ..model import Race, Record
from ..store import write_whole
from ..text import one_line, plural, some
from .counted import counted_attempts

_FORMAT = 1
_ENOUGH_ATTEMPTS = 3
_MOST_ATTEMPTS = 10_000  # far above any `repeat`; the exact test would never end on a mistyped count


class Tally(Record):
    attempts: int = Field(strict=True, ge=1, le=_MOST_ATTEMPTS)
    solved: int = Field(strict=True, ge=0)  # "green, unproven" counts

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.solved > self.attempts:
            raise ValueError("`solved` is more than `attempts`")
        return self


class TaskResults(Record):
    fingerprint: str
    agents: dict[str, Tally]


class Baseline(Record):
    format: Literal[1] = 1
    tasks: dict[str, TaskResults]

    def matches(self, task_name: str, task_fingerprint: str) -> dict[str, Tally]:
        """The task's tallies by agent; none if the task is new or has changed."""
        task = self.tasks.get(task_name)
        return task.agents if task and task.fingerprint == task_fingerprint else {}

    def always_solved(self, task_name: str, task_fingerprint: str) -> list[str]:
        tallies = self.matches(task_name, task_fingerprint)
        return [agent for agent, tally in tallies.items() if tally.solved == tally.attempts]


def results(races: Sequence[Race]) -> dict[str, TaskResults]:
    """What these races fairly ran, by task."""
    successes: dict[tuple[str, str], dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for race in races:
        for attempt in counted_attempts(race):
            successes[race.task, race.task_fingerprint][attempt.agent].append(attempt.succeeded)
    return {
        task: TaskResults(
            fingerprint=fingerprint,
            agents={agent: Tally(attempts=len(each), solved=sum(each)) for agent, each in agents.items()},
        )
        for (task, fingerprint), agents in successes.items()
    }


def updated(old: Baseline | None, races: Sequence[Race]) -> Baseline:
    """The old baseline with the tallies of these races in place of its own. A changed task starts afresh."""
    old = old or Baseline(tasks={})
    fresh = {
        name: task.but(agents=old.matches(name, task.fingerprint) | task.agents)
        for name, task in results(races).items()
    }
    return Baseline(tasks=old.tasks | fresh)


def thin_warning(races: Sequence[Race]) -> str | None:
    thin = [
        name
        for name, task in results(races).items()
        if any(tally.attempts < _ENOUGH_ATTEMPTS for tally in task.agents.values())
    ]
    if not thin:
        return None
    return (
        f"warning: the baseline has fewer than three attempts for {plural(len(thin), 'task')} "
        f"({some(map(one_line, thin), 3)}), so the gate's mode `task` will raise false alarms: "
        "save it with --pairmark-repeat 3 or more, or compare with --pairmark-gate suite"
    )


def save(baseline: Baseline, path: Path) -> None:
    write_whole(path, json.dumps(baseline.model_dump(), indent=2, sort_keys=True, ensure_ascii=False) + "\n")


def load(path: Path) -> Baseline:
    data = _read(path)
    if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > _FORMAT:
        raise PairmarkError(f"{path} has format {data['format']}: upgrade pytest-pairmark to read it")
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
            f"there is no baseline at {path}: write one with --pairmark-save-baseline"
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
        "restore it, or write one to a new file with --pairmark-save-baseline"
    )
