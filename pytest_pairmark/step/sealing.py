"""Which seal each step of a task gets, and why a task cannot be sealed.

A *confined* step sees only its tree and the user's tools. A *guarded* step is a command or a hook whose
needs we cannot know: it keeps the machine, less the answers and the right to change the checkout.
"""

import os
from functools import partial
from pathlib import Path

from ..agents import CLIS, TRANSCRIPTS
from ..model import Agent, Task
from ..sandbox import (
    ByProgram,
    Host,
    MissingSandbox,
    NoSandbox,
    Sandbox,
    backend,
    holds,
    is_within,
)
from ..tasks.answers import answers_of_all_tasks
from ..workspace.scratch import scratch_roots
from ..workspace.workspace import Workspace
from .sealing_policy import Role, confining_policy, guarding_policy, secrets_of

_WAY_OUT = "Or race unsealed, where an agent can do all that you can, with `seal: false`"


def is_sealed(task: Task, entry: Agent) -> bool:
    """Whether a contestant or judge of this task may only run confined. A stored patch runs nothing."""
    if task.seal == "false" or entry.kind == "patch":
        return False
    return task.seal == "true" or entry.cli in CLIS


def is_unguarded(task: Task, entry: Agent) -> bool:
    """Whether a contestant runs in neither kind of seal on this machine."""
    return entry.kind != "patch" and (task.seal == "false" or not backend().works)


def seals_checks(task: Task) -> bool:
    return task.seal != "false" and backend().works


def sandbox_for(task: Task, workspace: Workspace, role: Role, entry: Agent | None = None) -> Sandbox:
    """A new sandbox for one step in `workspace`. Checks and installs have no `entry`."""
    if task.seal == "false" or (entry and entry.kind == "patch"):
        return NoSandbox()
    if entry and (problem := why_not_confined(task, entry)):
        missing = MissingSandbox(problem)
        return missing if task.seal == "true" else ByProgram(entry.cli or "", missing, NoSandbox())
    if not backend().works:
        return NoSandbox()
    seal = partial(backend().seal, must_start=entry is None)
    if entry is None or task.seal == "true":
        return seal(confining_policy(task, workspace, role, entry))
    guarded = seal(guarding_policy(task, workspace, role, entry))
    if entry.cli not in CLIS:
        return guarded
    # A hook may run other programs beside the CLI.
    return ByProgram(entry.cli, seal(confining_policy(task, workspace, role, entry)), guarded)


def overlays(task: Task) -> bool:
    """Whether the task's trees can have their dependencies mounted, and not copied.

    Only a confined process sees such a mount, so every entry must be confined.
    """
    entries = [entry for entry in (*task.agents, *task.judges) if entry.kind != "patch"]
    return task.seal != "false" and all(is_sealed(task, entry) for entry in entries) and backend().overlays


def problems(task: Task) -> list[str]:
    """The reasons to refuse the task before anything is spent, whoever is called."""
    if task.seal == "false":
        return []
    found = [problem for path in task.expose if (problem := _exposure_problem(task, path))]
    found += [f"`network: {host}` has no valid port" for host in task.network if not _is_host(host)]
    if task.seal == "true" and not backend().works:
        return [*found, _no_sandbox_for("the task")]
    return found


def notices(task: Task) -> list[str]:
    """What the header and the race's notes must say about steps that are not sealed."""
    if task.seal == "auto" and not backend().works:
        return [f"Commands, hooks and checks run unsealed, because {backend().cause}: {backend().fix}."]
    if task.seal == "false" and (task.hidden or task.solution):
        return ["With `seal: false`, an agent can read the hidden tests and the solution on this machine."]
    return []


def why_not_confined(task: Task, entry: Agent) -> str | None:
    """Why an entry that must be confined cannot be, on this machine."""
    if is_sealed(task, entry) and not backend().works:
        return _no_sandbox_for(entry.cli or entry.name)
    return None


def _no_sandbox_for(what: str) -> str:
    return f"{what} cannot be sealed, because {backend().cause}: {backend().fix}. {_WAY_OUT}"


def _is_host(text: str) -> bool:
    try:
        Host.parse(text)
    except ValueError:
        return False
    return True


def _exposure_problem(task: Task, path: Path) -> str | None:
    """Why a path of `expose` is refused, or None."""
    real = Path(os.path.realpath(path))
    fix = "name only the folder or file that the tool needs"
    secrets = secrets_of(task)
    if holds(real, secrets.checkouts):
        return f"`expose: {path}` holds the checkout: {fix}"
    others = dict.fromkeys(answers_of_all_tasks(task.races_folders) - secrets.answers.keys(), "an answer")
    closed = {**secrets.answers, **others, **dict.fromkeys(scratch_roots(), "the rivals' trees")}
    for secret, what in closed.items():
        if holds(real, [secret]) or is_within(real, [secret]):
            return f"`expose: {path}` would show {what}: {fix}"
    if holds(real, [Path.home().resolve() / name for name in TRANSCRIPTS if (Path.home() / name).exists()]):
        return f"`expose: {path}` would show the transcripts of earlier sessions: {fix}"
    return None
