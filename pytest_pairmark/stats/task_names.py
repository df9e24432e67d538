"""Telling which stored races are of one task, though it was renamed or edited between runs."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from ..model import Race
from .decision.order import what_is_asked


class TaskNames:
    """Gives each task its latest name. It is shown today's tasks first, and then the runs, newest first."""

    def __init__(self) -> None:
        self._known: dict[Hashable, dict[str, None]] = defaultdict(dict)  # latest names, by likeness
        self._given: set[str] = set()

    def of(self, races: Iterable[Race]) -> dict[str, str]:
        """The latest names by those in one run. Two tasks of one run are never taken for one."""
        likenesses = {race.task: _likenesses(race) for race in races}
        names: dict[str, str] = {}
        taken: set[str] = set()
        for equally_close in zip(*likenesses.values(), strict=True):
            for task, likeness in zip(likenesses, equally_close, strict=True):
                free = (name for name in self._known.get(likeness, ()) if name not in taken)
                if task not in names and (name := next(free, None)):
                    names[task] = name
                    taken.add(name)
        for task, own in likenesses.items():
            if task not in names:
                names[task] = self._new_name(task)
            for likeness in filter(None, own):
                self._known[likeness][names[task]] = None
        return names

    def _new_name(self, task: str) -> str:
        name = task
        while name in self._given:  # another task has taken over its name
            name += " (earlier)"
        self._given.add(name)
        return name


def is_outdated(race: Race, today: Race) -> bool:
    """Whether a stored race asked something else than its task does today. No comparison would reuse it."""
    return bool(race.task_parts) and what_is_asked(race) != what_is_asked(today)


def _likenesses(race: Race) -> list[Hashable]:
    """The ways to know a task again, the surest first. None for one that an old run did not store."""
    whole = race.task_fingerprint
    asked = what_is_asked(race) if race.task_parts else None
    return [
        ("unchanged", race.task, whole),
        ("renamed", whole) if whole else None,
        ("checked otherwise", race.task, asked) if asked else None,
        ("renamed and checked otherwise", asked) if asked else None,
        ("edited", race.task),
    ]
