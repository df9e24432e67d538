"""Which steps of a task are sealed, and what each of them may see."""

from typing import Literal

from ..model import Agent, Task
from ..sandbox import NoSandbox, Sandbox
from ..workspace.workspace import Workspace

Role = Literal["agent", "judge", "check"]


def is_sealed(task: Task, entry: Agent) -> bool:
    """Whether a contestant or judge of this task will run in a seal."""
    return False


def problems(task: Task) -> list[str]:
    """The reasons to refuse the task before anything is spent, each with its fix."""
    return ["sealing does not work here: use `seal: auto`"] if task.seal == "true" else []


def notices(task: Task) -> list[str]:
    """What the header and the race's notes must say about steps that are not sealed."""
    return []


def sandbox_for(task: Task, workspace: Workspace, role: Role, entry: Agent | None = None) -> Sandbox:
    """A new sandbox for one step in `workspace`. The role "check" also serves `setup` and installs."""
    return NoSandbox()
