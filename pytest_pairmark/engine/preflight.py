"""What can be known for free, before any tree is built."""

import os
import re
import shutil
from collections.abc import Collection, Iterator

from ..agents import CLIS
from ..agents.health import Health, examine, refusal
from ..errors import PairmarkError
from ..model import Agent, Task
from ..process import environment
from ..tasks.commands import first_word, script_of
from ..tasks.lineup import Role

_examined: dict[str, Health] = {}


def health(agent: Agent) -> Health | None:
    """Of a known CLI. Asked once for each environment, as it takes a process or two."""
    if agent.cli not in CLIS:
        return None
    key = repr((agent.cli, hash(frozenset(environment(agent.env).items()))))
    if key not in _examined:
        _examined[key] = examine(agent)
    return _examined[key]


def cli_problems(agent: Agent, *, full_auto: bool) -> list[str]:
    if not (found := health(agent)):
        return []
    if agent.effort and not CLIS[agent.cli or ""].takes_effort:
        return [f"{agent.cli} has no setting for `effort`: take it out of the entry `{agent.name}`"]
    refused = refusal(agent) if full_auto and found.version else None
    return [*found.problems, refused] if refused else found.problems


def refuse_unready(agent: Agent, *, full_auto: bool) -> None:
    if found := cli_problems(agent, full_auto=full_auto):
        raise PairmarkError("\n".join(found))


def entries(task: Task) -> Iterator[tuple[Role, Agent]]:
    """All who may be called. A single agent has no duel, and so no judges."""
    yield from (("agents", agent) for agent in task.agents)
    yield from (("judges", judge) for judge in task.judges if len(task.agents) > 1)


def problems(task: Task, hooked: Collection[Role], not_called: Collection[str] = ()) -> list[str]:
    """What would stop the race. A hook may stand in for a CLI, so in its roles that shows only later.

    `not_called` names the agents for which a stored attempt stands in.
    """
    found: list[str] = []
    for role, entry in entries(task):
        if role in hooked or (role == "agents" and entry.name in not_called):
            continue
        found += cli_problems(entry, full_auto=role == "agents" and not task.sandboxed)
        if entry.command and (problem := _command_problem(task, entry.command)):
            found.append(f"the command of `{entry.name}` {problem}")
    return list(dict.fromkeys(found))


def notices(task: Task) -> list[str]:
    """What the user should know before anything is spent."""
    states = filter(None, (health(entry) for _, entry in entries(task)))
    return [notice for state in states for notice in state.notices]


def _command_problem(task: Task, command: str) -> str | None:
    word = first_word(command)
    if script := script_of(command, task.path.parent):
        if not os.access(script, os.X_OK):
            return f"cannot be run: `chmod +x {os.path.normpath(script)}`"
        return None
    in_tree = task.setup or task.base or (task.repo / task.workdir / word).exists()
    if word.startswith("./") and not in_tree:
        return f"names {word}, which is not beside its YAML file: fix the path"
    if re.fullmatch(r"/[\w./+-]+", word) and not shutil.which(word):
        return f"names {word}, which is no program: fix the path"
    return None
