"""Which secrets of the environment an entry keeps. All others are withheld."""

from pathlib import Path

from .. import process
from ..model import Agent
from . import CLIS
from .providers import MODEL_KEYS


def of_command(agent: Agent) -> list[str]:
    """Patterns for those of a command or a hook. It may call any model, also by way of any CLI."""
    env = process.environment(agent.env)
    return [*MODEL_KEYS, *(name for cli in CLIS.values() for name in cli.setup(env).command_credentials())]


def cli_environment(agent: Agent, folder: Path) -> dict[str, str]:
    """The variables of a CLI that starts in `folder`."""
    return process.environment(agent.env, passing=CLIS[agent.cli or ""].setup.of(agent, folder).credentials())
