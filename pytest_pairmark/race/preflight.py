"""What can be known for free, before any tree is built."""

import os
import re
import shutil
from collections.abc import Collection, Iterator

from .. import agents
from ..errors import PairmarkError
from ..model import Agent, Task
from ..tasks.commands import first_word, script_of
from ..tasks.lineup import Role

_examined: dict[str, agents.Health] = {}


def health(agent: Agent, *, sandboxed: bool, judging: bool) -> agents.Health | None:
    """Of a known CLI. Asked once for each way in which it is run, as it takes a process or two."""
    if agent.cli not in agents.CLIS:
        return None
    key = repr(
        (
            agent.cli,
            agent.args,
            agent.env,
            agent.model,
            sandboxed,
            judging,
            hash(frozenset(os.environ.items())),
        )
    )
    if key not in _examined:
        _examined[key] = agents.examine(agent, sandboxed=sandboxed, judging=judging)
    return _examined[key]


def refuse_unready(agent: Agent, *, sandboxed: bool, judging: bool) -> None:
    if (found := health(agent, sandboxed=sandboxed, judging=judging)) and found.problems:
        raise PairmarkError("\n".join(found.problems))


def entries(task: Task) -> Iterator[tuple[Role, Agent]]:
    """All who may be called. A single agent has no duel, and so no judges."""
    yield from (("agents", agent) for agent in task.agents)
    yield from (("judges", judge) for judge in task.judges if len(task.agents) > 1)


def problems(task: Task, hooked: Collection[Role]) -> list[str]:
    """What would stop the race. A hook may stand in for a CLI, so in its roles that shows only later."""
    found: list[str] = []
    for role, entry in entries(task):
        if role in hooked:
            continue
        if state := health(entry, sandboxed=task.sandboxed, judging=role == "judges"):
            found += state.problems
        elif entry.command and (problem := _command_problem(task, entry.command)):
            found.append(f"the command of `{entry.name}` {problem}")
    return list(dict.fromkeys(found))


def notices(task: Task) -> list[str]:
    """What the user should know before anything is spent."""
    states = [
        health(entry, sandboxed=task.sandboxed, judging=role == "judges") for role, entry in entries(task)
    ]
    return [notice for state in states if state for notice in (state.key_notice, *state.warnings) if notice]


def _command_problem(task: Task, command: str) -> str | None:
    word = first_word(command)
    if script := script_of(command, task.path.parent):
        if not os.access(script, os.X_OK):
            return f"cannot be run: `chmod +x {os.path.normpath(script)}`"
        return None
    in_tree = task.setup or task.base or (task.repo / task.workdir / word).exists()
    if word.startswith("./") and not in_tree:
        return f"names {word}, which is not beside its YAML file: mend the path"
    if re.fullmatch(r"/[\w./+-]+", word) and not shutil.which(word):
        return f"names {word}, which is no program: mend the path"
    return None
