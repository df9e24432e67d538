"""Whether a CLI can work, and who pays. Spends nothing."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field

from .. import process
from ..errors import PairmarkError, offered_flags
from ..model import Agent
from ..text import one_line
from ..workspace.paths import clear
from ..workspace.scratch import scratch_folder
from . import CLIS
from .cli import Cli
from .credentials import cli_environment
from .setup import Setup


@dataclass(frozen=True)
class Health:
    version: str | None = None  # None if it does not start
    login: str = "unknown"
    billing: str = "unknown"  # who pays
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    installed: bool = True
    doubt: str | None = None  # why `billing` is unknown

    @property
    def summary(self) -> str:
        """Its version, its login and who pays, in one line."""
        facts = f"{self.version}, {self.login}"
        if self.billing != "unknown":
            return f"{facts}, billed to {self.billing}"
        if self.problems:
            return facts
        return f"{facts}, cannot tell who is billed: {self.doubt or 'it names no login'}"


def examine(agent: Agent, settings: Mapping[str, bytes] | None = None, workdir: str = ".") -> Health:
    """The state of an entry's CLI in the `workdir` of a tree that has the files in `settings`."""
    cli = CLIS[agent.cli or ""]
    env = process.environment(agent.env)
    if not shutil.which(cli.name, path=env.get("PATH")):
        problem = f"{cli.name} is not installed: run `npm install -g {cli.package}`"
        if flags := offered_flags("agents", "judges"):
            problem += f", or choose others with {' and '.join(flags)}"
        return Health(problems=[problem], installed=False)
    # Not the checkout itself: that has settings which no tree gets, and a CLI may write where it starts.
    with scratch_folder() as top:
        for path, content in (settings or {}).items():
            clear(top, path).write_bytes(content)
        folder = top / workdir
        folder.mkdir(parents=True, exist_ok=True)
        return _examine(cli, cli.setup(cli_environment(agent, folder), agent.args, agent.model, folder))


def _examine(cli: type[Cli], setup: Setup) -> Health:
    answer = setup.ask(cli.name, "--version")
    if answer.returncode or answer.timed_out:
        said = one_line(answer.stderr[-300:], 300) or "no answer"
        return Health(problems=[f"{cli.name} does not start ({said}): run `npm install -g {cli.package}`"])
    number = re.search(r"\d+\.\d+\S*", answer.stdout)
    version = number[0] if number else "unknown"
    try:
        login = setup.login()
    except PairmarkError as error:
        return Health(version, problems=[str(error)])
    return Health(
        version,
        login.state,
        login.payer or "unknown",
        problems=[login.problem] if login.problem else [],
        notices=[login.warning] if login.warning else [],
        doubt=login.doubt,
    )


def refusal(agent: Agent) -> str | None:
    """Why the CLI would not run full-auto here."""
    return CLIS[agent.cli or ""].refusal(process.environment(agent.env))
