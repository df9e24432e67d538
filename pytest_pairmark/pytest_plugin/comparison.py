"""What `pairmark compare` asks of the session that it starts, beyond any flag."""

from collections.abc import Callable
from dataclasses import dataclass

import pytest

from ..model import FileVariant, Run
from ..run.forecast import Forecast


@dataclass
class Comparison:
    """A plugin for `pytest.main`."""

    variants: dict[str, FileVariant]
    # Shown the header's warnings and the forecast, it returns an exit code to stop there, or None to go on.
    confirm: Callable[[list[str], Forecast], int | None]
    continued: Run | None  # the same comparison, if it was stopped last time
    resume_flags: list[str]  # for the command that finishes it
    run: Run | None = None  # once it has ended

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        config.stash[COMPARISON] = self


COMPARISON = pytest.StashKey[Comparison]()
