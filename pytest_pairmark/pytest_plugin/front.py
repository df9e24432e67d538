"""What differs between a pytest that the user typed and one that a `pairmark` command started."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from ..model import Run
from ..run.admission import Admission
from ..run.forecast import forecast
from ..run.option_values import Values
from ..run.run_writer import own_command
from ..run.settings import Settings
from ..store import Store, lock_store
from . import summary
from .summary import header

_RESUME = "--pairmark-resume"


@dataclass(kw_only=True, eq=False)
class Front:
    """pytest itself as the front. A command puts a subclass of its own into the stash, under `FRONT`."""

    typed: Values = field(default_factory=dict)  # options that a command has read already
    project_values: Values = field(default_factory=dict)
    flags: dict[str, str] | None = None  # as in `RunOptions`
    continued: Run | None = None  # as in `Settings`
    opens_browser: bool = False  # on the live page
    run: Run | None = None  # once it has ended

    def wait_for_turn(self, config: pytest.Config, store: Store) -> None:
        """Keep other runs that reuse attempts waiting until this session ends."""
        turn = ExitStack()
        config.add_cleanup(turn.close)
        turn.enter_context(lock_store(store.make(), say_waiting))

    def announce(
        self, config: pytest.Config, admission: Admission, settings: Settings, run: Run, notices: list[str]
    ) -> list[str]:
        """The lines to show before anything is spent."""
        return [f"pairmark: {line}" for line in (*header(forecast(admission), settings, run.id), *notices)]

    def results(self, run: Run) -> Iterator[str]:
        return summary.results(run, list_passed=True)

    def answer(self, run: Run) -> str | None:
        """The last line of the summary. It repeats the first, which a long table pushes off the screen."""
        return summary.answer(run)

    def batch_program(self, config: pytest.Config) -> str:
        """What to type before pytest's arguments, to start another batch."""
        is_on_path = shutil.which("pytest") == str(Path(sys.executable).with_name("pytest"))
        return "pytest" if is_on_path else shlex.join([sys.executable, "-m", "pytest"])

    def finishing_command(self, config: pytest.Config, run: Run) -> str:
        """The command that finishes a run. It repeats what was typed: pytest's own options are not stored."""
        program = own_command(config.invocation_params.dir, "pytest")
        if sys.argv[0].endswith("__main__.py"):  # only so can a conftest import from the current folder
            program = f"{shlex.quote(sys.executable)} -m pytest"
        typed = [str(argument) for argument in config.invocation_params.args]
        pairs = zip(["", *typed], typed, strict=False)
        others = [each for before, each in pairs if _RESUME not in (before, each.partition("=")[0])]
        return f"{program} {shlex.join([_RESUME, run.id, *others])}"


FRONT = pytest.StashKey[Front]()


def say_waiting() -> None:
    message = (
        "another comparison is under way in this checkout. Waiting for it, so that nothing is paid twice"
    )
    print(f"pairmark: {message}", file=sys.stderr, flush=True)
