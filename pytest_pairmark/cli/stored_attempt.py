"""Choosing a stored attempt, for `apply` and `checkout`."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from ..apply import StoredPatch
from ..errors import PairmarkError, did_you_mean
from ..model import Attempt, Base, Run
from ..store import Store
from .stored import race_named, store_here


@dataclass(frozen=True)
class StoredAttempt:
    store: Store
    run: Run
    base: Base
    attempt: Attempt

    @staticmethod
    def chosen(options: Namespace) -> "StoredAttempt":
        """The attempt that the options `agent`, `run` and `race` name."""
        store = store_here()
        run = store.load(options.run)
        race = race_named(run, options.race)
        agents = [attempt.agent for attempt in race.attempts]
        if not (agents and race.base):
            raise PairmarkError(f"no agent ran in {race.name}: name another race or run")
        if options.agent not in agents:
            raise PairmarkError(f"`{options.agent}` did not race: {did_you_mean(options.agent, agents)}")
        return StoredAttempt(store, run, race.base, race.attempt(options.agent))

    @property
    def repo(self) -> Path:
        return (self.store.home / self.base.repo).resolve()

    @property
    def patch(self) -> StoredPatch:
        return StoredPatch(self.run.folder, self.base, self.attempt)
