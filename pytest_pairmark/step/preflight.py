"""Finding what would stop a race, before any tree is built or any money is spent."""

import os
import re
import shutil
from collections.abc import Collection, Hashable, Iterator, Mapping

from ..agents import CLIS
from ..agents.health import Health, examine, refusal
from ..agents.models import list_price
from ..agents.repo_settings import settings_for, settings_in
from ..errors import PairmarkError, flag
from ..model import Agent, Task
from ..process import environment
from ..tasks.commands import first_word, script_of
from ..tasks.lineup import Role
from ..text import some
from ..workspace.tree import Tree
from . import sealing
from .user_setup import UserSetups

_examined: dict[Hashable, Health] = {}


def health(agent: Agent, task: Task | None = None) -> Health | None:
    """The state of an entry's CLI, or None if it has no known one.

    With a task, its repo's settings count. They can change the login and who pays, but not the version.
    """
    if task is None:
        return _health(agent, {}, ".")
    return _health(agent, settings_for(agent, task), task.workdir)


def cli_problems(agent: Agent, task: Task | None = None, *, full_auto: bool) -> list[str]:
    """Why an entry's CLI could not work."""
    return _cli_problems(agent, health(agent, task), full_auto)


def refuse_unready(agent: Agent, tree: Tree | None = None, *, full_auto: bool) -> None:
    """Raise PairmarkError if an entry's CLI could not work. With a tree, the settings in it count."""
    if tree is None:
        state = health(agent)
    else:
        workdir = os.path.relpath(tree.workdir, tree.path)
        state = _health(agent, settings_in(agent, tree.path, workdir), workdir)
    found = _cli_problems(agent, state, full_auto)
    if found:
        raise PairmarkError("\n".join(found))


def entries(task: Task) -> Iterator[tuple[Role, Agent]]:
    """All who may be called. A single agent has no duel, and so no judges."""
    for agent in task.agents:
        yield "agents", agent
    if len(task.agents) > 1:
        for judge in task.judges:
            yield "judges", judge


def problems(task: Task, hooked: Collection[Role], not_called: Collection[str] = ()) -> list[str]:
    """What would stop the race. A hook may stand in for a CLI, so in its roles that shows only later.

    `not_called` names the agents for which a stored attempt stands in.
    """
    found = sealing.problems(task)
    for role, entry in entries(task):
        if role in hooked or (role == "agents" and entry.name in not_called):
            continue
        if problem := sealing.why_not_confined(task, entry):
            found.append(problem)
        found += cli_problems(entry, task, full_auto=role == "agents" and not task.sandboxed)
        problem = entry.command and _command_problem(task, entry.command)
        if problem:
            found.append(f"the command of `{entry.name}` {problem}")
    return list(dict.fromkeys(found))


def notices(task: Task) -> list[str]:
    """What the user should know before anything is spent."""
    found: list[str] = []
    for _, entry in entries(task):
        state = health(entry, task)
        if state:
            found += state.notices
    return found


def uncosted(task: Task, setups: UserSetups) -> list[str]:
    """The names of the CLIs' entries whose cost cannot be known. That of a command or a hook shows later."""
    return [entry.name for _, entry in entries(task) if _is_uncosted(entry, task, setups)]


def _is_uncosted(entry: Agent, task: Task, setups: UserSetups) -> bool:
    if entry.cli not in CLIS or CLIS[entry.cli].reports_cost or entry.price:
        return False
    setup = setups.of(entry, task)
    model = setup and (setup.resolved_model or setup.named_model)
    return not (model and (model in CLIS[entry.cli].setup.aliases or list_price(model)))


def blind_cap_problem(names: list[str], max_cost: float | None, max_tokens: int | None) -> str | None:
    """Why a cost cap would not hold, given the names from `uncosted`."""
    if not names or max_cost is None or max_tokens is not None:
        return None
    return (
        f"{flag('max_cost')} cannot hold, because {some(dict.fromkeys(names))} reports no cost: "
        f"add {flag('max_tokens')} N, or the ini option pairmark_max_tokens, or give the entry a `price`. "
        "No list price is known for its model"
    )


def _health(agent: Agent, settings: Mapping[str, bytes], workdir: str) -> Health | None:
    """Asked once for all that can change the answer, as it takes a process or two."""
    if agent.cli not in CLIS:
        return None
    place = (workdir, frozenset(settings.items())) if settings else None
    variables = environment(agent.env, passing=["*"])
    key = (agent.cli, tuple(agent.args), frozenset(variables.items()), place)
    if key not in _examined:
        _examined[key] = examine(agent, settings, workdir)
    return _examined[key]


def _cli_problems(agent: Agent, state: Health | None, full_auto: bool) -> list[str]:
    if state is None:
        return []
    if agent.effort and not CLIS[agent.cli or ""].takes_effort:
        return [f"{agent.cli} has no setting for `effort`: take it out of the entry `{agent.name}`"]
    refused = full_auto and state.version and refusal(agent)
    if refused:
        return [*state.problems, refused]
    return state.problems


def _command_problem(task: Task, command: str) -> str | None:
    """Why the program that a command starts with is sure not to run."""
    script = script_of(command, task.path.parent)
    if script:
        if os.access(script, os.X_OK):
            return None
        return f"cannot be run: `chmod +x {os.path.normpath(script)}`"
    word = first_word(command)
    may_be_in_tree = task.setup or task.base or (task.repo / task.workdir / word).exists()
    if word.startswith("./") and not may_be_in_tree:
        return f"names {word}, which is not beside its YAML file: fix the path"
    if re.fullmatch(r"/[\w./+-]+", word) and not shutil.which(word):
        return f"names {word}, which is no program: fix the path"
    return None
