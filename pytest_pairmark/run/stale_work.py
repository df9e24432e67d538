"""Which stored attempts no longer count in a run, and why. `plan/staleness.py` has the rules."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ..model import Attempt, Race, Run
from ..plan.coordinator import PlannedRace
from ..plan.identity import Contestant
from ..plan.staleness import latest_model, served_model, why_stale, why_superseded
from ..text import plural, some


class StaleWork:
    """Knows each entry's model: from its CLI or its stored attempts at first, then from the run's calls."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.model_changes: list[str] = []  # those that the run's own calls have shown
        self._by_entry: dict[str | None, list[Attempt]] = defaultdict(list)
        self._by_place: dict[tuple[str, int, str], tuple[Race, Attempt]] = {}  # the newest at each
        for race in (race for run in runs for race in run.races):
            for attempt in race.attempts:
                if attempt.available and not attempt.interrupted and attempt.reusable:
                    self._by_entry[attempt.contestant].append(attempt)
                    self._by_place[race.task, race.repeat, attempt.agent] = race, attempt
        self._latest: dict[str, str | None] = {}
        self._in_use: dict[str, str] = {}  # the model of the attempts that the run counts
        self._lost: Counter[tuple[str, str]] = Counter()

    def why(self, attempt: Attempt, contestant: Contestant) -> str | None:
        """Why an attempt of this very entry does not count."""
        if attempt.unguarded and not contestant.unguarded:
            return "it ran with no seal, where it could read the answer"
        key = _key(contestant)
        if key not in self._latest:
            self._latest[key] = latest_model(self.history(contestant))
        return why_stale(attempt, contestant.user_setup) or why_superseded(attempt, self._latest[key])

    def history(self, contestant: Contestant) -> list[Attempt]:
        """The entry's attempts under today's setup."""
        attempts = self._by_entry[contestant.identity]
        return [attempt for attempt in attempts if not why_stale(attempt, contestant.user_setup)]

    def note_reuse(self, attempt: Attempt, contestant: Contestant) -> None:
        if model := served_model(attempt):
            self._in_use.setdefault(_key(contestant), model)

    def note_loss(
        self, planned: PlannedRace, contestant: Contestant, conditions: str, same: Sequence[Attempt]
    ) -> None:
        """Find out why an attempt must be paid for again. `same` are the stored ones with its identity."""
        reason = next(filter(None, (self.why(each, contestant) for each in reversed(same))), None)
        earlier = self._by_place.get((planned.race.task, planned.race.repeat, contestant.name))
        if earlier and not same:
            reason = _what_differs(*earlier, planned.race, contestant, conditions)
        if reason:
            self._lost[contestant.name, reason] += 1

    def notices(self) -> Iterator[str]:
        for (agent, reason), count in self._lost.items():
            verb = "counts" if count == 1 else "count"
            yield f"{plural(count, 'stored attempt')} of {agent} no longer {verb}: {reason}."

    def learn(self, planned: PlannedRace, race: Race) -> list[str]:
        """Take in a race's paid calls. Return a sentence for each that another model served than before."""
        changes = []
        for attempt, contestant in _with_contestants(planned, race):
            model, key = served_model(attempt), _key(contestant)
            if attempt.reused_from or model is None:
                continue
            self._by_entry[contestant.identity].append(attempt)
            before = self._in_use.setdefault(key, model)
            if why_superseded(attempt, before):
                self._in_use[key] = model
                self._latest[key] = latest_model([*self.history(contestant), attempt])
                if self._latest[key]:
                    changes.append(
                        f"{attempt.agent} is now served by {model}: its attempts by {before} no longer count."
                    )
        self.model_changes += changes
        return changes

    def is_superseded(self, planned: PlannedRace, race: Race) -> bool:
        """Whether a race of this run has an attempt by a model that a later call showed to be replaced."""
        attempts = _with_contestants(planned, race) if self.model_changes else ()
        return any(why_superseded(attempt, self._latest.get(_key(each))) for attempt, each in attempts)


def _key(contestant: Contestant) -> str:
    """Tasks whose bases name different models are kept apart."""
    setup = contestant.user_setup
    return f"{contestant.identity} {setup and setup.named_model}"


def _with_contestants(planned: PlannedRace, race: Race) -> list[tuple[Attempt, Contestant]]:
    contestants = planned.identity.contestants if planned.identity else {}
    return [
        (attempt, contestants[attempt.agent]) for attempt in race.attempts if attempt.agent in contestants
    ]


def _what_differs(then: Race, attempt: Attempt, now: Race, contestant: Contestant, conditions: str) -> str:
    if attempt.contestant not in (contestant.identity, contestant.as_released(attempt.version).identity):
        return "its entry, or a file that the entry names, changed"
    if files := sorted({path for path, _ in then.instructions.items() ^ now.instructions.items()}):
        return f"mined tasks get today's {some(files, 3)}, and it had another"
    if attempt.conditions != conditions:
        return "the task, or the files that it starts from, changed"
    return "its seal changed"
