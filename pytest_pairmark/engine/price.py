"""What a call costs where its CLI does not say, and which entries cannot be held to a cost cap."""

import os
import shlex
import shutil
from pathlib import Path

from ..agents import CLIS
from ..agents.reported import VARIABLE
from ..model import Agent, AgentResult, Task
from ..tasks.commands import script_of
from ..text import some
from . import preflight

_SCRIPT_BYTES = 1 << 20


def priced(result: AgentResult, entry: Agent) -> AgentResult:
    """The result, with an estimate from the entry's `price` if it has tokens and no cost."""
    if entry.price is None or result.cost_usd:
        return result
    if result.context_tokens is None or result.output_tokens is None:
        return result
    cost = entry.price.cost(
        context_tokens=result.context_tokens,
        cached_tokens=min(result.cached_tokens or 0, result.context_tokens),
        output_tokens=result.output_tokens,
    )
    return result.but(cost_usd=cost, cost_estimated=True)


def uncosted(task: Task) -> list[str]:
    """The names of the entries that are known to report no cost. What a hook reports shows only later."""
    names = []
    for role, entry in preflight.entries(task):
        if entry.price:
            continue
        silent_cli = entry.cli in CLIS and not CLIS[entry.cli].reports_cost
        silent_command = role == "agents" and entry.command and not _writes_figures(entry.command, task)
        if silent_cli or silent_command:
            names.append(entry.name)
    return names


def blind_cap_problem(names: list[str], max_cost: float | None, max_tokens: int | None) -> str | None:
    """Why a cost cap would not hold, given the names from `uncosted`."""
    if not names or max_cost is None or max_tokens is not None:
        return None
    return (
        f"--pairmark-max-cost cannot hold, because {some(dict.fromkeys(names))} reports no cost: "
        "add --pairmark-max-tokens N, or the ini option pairmark_max_tokens, or give the entry a `price`"
    )


def _writes_figures(command: str, task: Task) -> bool:
    """Whether the command, or a script that it names, speaks of PAIRMARK_RESULT."""
    try:
        words = shlex.split(command.replace("$PAIRMARK_TASK_DIR", str(task.path.parent)))
    except ValueError:
        words = []
    named = [script_of(command, task.path.parent), *(_file_named(word, task) for word in words)]
    return VARIABLE in command or any(_names_the_variable(file) for file in named if file)


def _names_the_variable(script: Path) -> bool:
    with script.open("rb") as file:
        return VARIABLE.encode() in file.read(_SCRIPT_BYTES)


def _file_named(word: str, task: Task) -> Path | None:
    in_repo = str(task.repo / task.workdir / word)
    found = shutil.which(in_repo, mode=os.R_OK) or shutil.which(word, mode=os.R_OK)
    return Path(found) if found else None
