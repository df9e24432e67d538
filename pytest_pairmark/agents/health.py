"""Whether a CLI can work, and who pays. Spends nothing."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from .. import process
from ..errors import PairmarkError
from ..model import Agent
from ..text import one_line
from . import CLIS


@dataclass(frozen=True)
class Health:
    version: str | None = None  # None if it does not start
    login: str = "unknown"
    billing: str = "unknown"
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    installed: bool = True


def examine(agent: Agent) -> Health:
    cli, env = CLIS[agent.cli or ""], process.environment(agent.env)

    def ask(*args: str) -> process.Completed:
        return process.ask([cli.name, *args], cwd=Path("/"), env=env, timeout=30)

    install = f"npm install -g {cli.package}"
    if not shutil.which(cli.name, path=env.get("PATH")):
        others = "choose others with --pairmark-agents and --pairmark-judges"
        return Health(
            problems=[f"{cli.name} is not installed: run `{install}`, or {others}"], installed=False
        )
    answer = ask("--version")
    if answer.returncode or answer.timed_out:
        said = one_line(answer.stderr[-300:], 300) or "no answer"
        return Health(problems=[f"{cli.name} does not start ({said}): run `{install}`"])
    version = found[0] if (found := re.search(r"\d+\.\d+\S*", answer.stdout)) else "unknown"
    try:
        login = cli.login(ask, env)
    except PairmarkError as error:
        return Health(version, problems=[str(error)])
    billing, notices = login.billing, [login.warning] if login.warning else []
    if (key := cli.key_variable) and env.get(key):
        billing = f"the API key in {key}"
        notices.append(
            f"{key} is set, so that key will be billed for {cli.name}, and not a subscription. "
            f"To withhold it, unset it or give the entry `env: {{{key}: null}}`"
        )
    return Health(version, login.state, billing, [login.problem] if login.problem else [], notices)


def refusal(agent: Agent) -> str | None:
    """Why the CLI would not run full-auto here."""
    return CLIS[agent.cli or ""].refusal(process.environment(agent.env))
