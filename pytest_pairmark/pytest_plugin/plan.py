"""What a session is about to race, told to the controller before anything is spent."""

import hashlib
import os
from pathlib import Path

from ..agents import CLIS
from ..engine import preflight
from ..model import Agent, Race, Record, Task
from ..tasks.commands import script_of
from ..tasks.fingerprint import race_fingerprint, task_fingerprint


class Entry(Record):
    race: Race  # what is known of it so far
    agents: dict[str, str]  # by name, an identity that is the same in every task that runs it alike
    judges: int
    uncosted: list[str]  # those of them that are known to report no cost
    skipped: bool = False  # by a mark

    @property
    def judge_calls(self) -> int:
        return self.judges * len(self.agents) * (len(self.agents) - 1) // 2


class Plan(Record):
    entries: list[Entry]
    notices: list[str]


def entry_for(task: Task, home: Path) -> Entry:
    race = Race(
        id="",
        task=task.name,
        repeats=task.repeat,
        expect=task.expect,
        prompt=task.prompt,
        task_file=os.path.relpath(task.path.resolve(), home),
        workdir=task.workdir,
        sandboxed=task.sandboxed,
        task_fingerprint=task_fingerprint(task),
        fingerprint=race_fingerprint(task),
        notes=task.notes,
    )
    uncosted = [
        entry.name
        for role, entry in preflight.entries(task)
        if (entry.cli in CLIS and not CLIS[entry.cli].reports_cost) or (entry.command and role == "agents")
    ]
    agents = {agent.name: _identity(agent, task, home) for agent in task.agents}
    return Entry(race=race, agents=agents, judges=len(task.judges), uncosted=uncosted)


def _identity(agent: Agent, task: Task, home: Path) -> str:
    command = agent.command
    if command and (script := script_of(command, task.path.parent)):
        command = os.path.relpath(script, home) + command.partition(script.name)[2]
    facts = (agent.name, agent.cli, agent.model, agent.env, command)
    return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()
