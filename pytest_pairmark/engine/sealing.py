"""Which steps of a task are sealed, and what the user is told about those that are not."""

import os
from pathlib import Path

from ..model import Agent, Task
from ..sandbox import TRANSCRIPTS, Bubblewrap, Host, NoSandbox, Sandbox, holds, is_within, support
from ..text import some
from ..workspace.scratch import scratch_pattern, scratch_root
from ..workspace.workspace import Workspace
from .sealing_policy import Role, policy_for, secrets_of


def is_sealed(task: Task, entry: Agent) -> bool:
    """Whether a contestant or judge of this task will run in a seal. A stored patch runs nothing."""
    if entry.kind == "patch":
        return False
    return _seals(task) and (task.seal == "true" or entry.kind == "cli")


def sandbox_for(task: Task, workspace: Workspace, role: Role, entry: Agent | None = None) -> Sandbox:
    """A new sandbox for one step in `workspace`. The role "check" also serves `setup` and installs."""
    sealed = is_sealed(task, entry) if entry and role != "check" else _seals(task)
    if not sealed:
        return NoSandbox()
    # Under `auto`, what a hook runs beside the CLI is the user's own, and is left alone.
    only = entry.cli if entry and role != "check" and task.seal == "auto" else None
    policy = policy_for(task, workspace, role, entry)
    return Bubblewrap(support(), policy, only=only, must_start=role == "check")


def overlays(task: Task) -> bool:
    """Whether the task's trees can have their dependencies mounted, and not copied.

    Only a sealed process sees such a mount, so every entry must be sealed.
    """
    entries = [entry for entry in (*task.agents, *task.judges) if entry.kind != "patch"]
    return _seals(task) and all(is_sealed(task, entry) for entry in entries) and support().overlays


def problems(task: Task) -> list[str]:
    """The reasons to refuse the task before anything is spent, each with its fix."""
    if task.seal == "false":
        return []
    found = [problem for path in task.expose if (problem := _exposure_problem(task, path))]
    found += [f"`network: {host}` has no valid port" for host in task.network if not _is_host(host)]
    machine = support()
    if task.seal == "true" and not machine.works:
        found.append(
            f"the task must be sealed, but {machine.cause}: {machine.fix}. "
            "To race unsealed, use `seal: auto` or --pairmark-seal auto"
        )
    if task.seal == "true" and _cannot_nest(task):
        found.append(machine.nesting_problem)
    return found


def notices(task: Task) -> list[str]:
    """What the header and the race's notes must say about steps that are not sealed."""
    found = []
    if task.seal == "auto" and not support().works:
        found.append(f"Racing unsealed, because {support().cause}. To seal races, {support().fix}.")
    elif task.seal == "auto" and _cannot_nest(task):
        found.append(f"Racing unsealed. {support().nesting_problem}.")
    secrets = [name for name, path in (("hidden tests", task.hidden), ("solution", task.solution)) if path]
    models = [agent.name for agent in task.agents if _is_model(agent) and not is_sealed(task, agent)]
    if secrets and models:
        warning = f"Not sealed: {some(models)} can read the {' and the '.join(secrets)} on this machine."
        if task.seal == "false":
            warning += " To prevent that, use `seal: auto` or --pairmark-seal auto."
        elif _seals(task):
            warning += " Only `seal: true` seals a command or a hook."
        found.append(warning)
    return found


def _seals(task: Task) -> bool:
    if task.seal == "auto" and _cannot_nest(task):
        return False
    return task.seal != "false" and support().works


def _is_model(agent: Agent) -> bool:
    """A command or a hook may be a script. It counts as a model where its entry has a model or a price."""
    return agent.kind == "cli" or (agent.kind != "patch" and bool(agent.model or agent.price))


def _cannot_nest(task: Task) -> bool:
    """Whether seals work here, but Codex would start a sandbox of its own in one, and could not."""
    restricted = task.agents if task.sandboxed else []
    nests = any(entry.cli == "codex" for entry in (*task.judges, *restricted))
    return nests and support().works and not support().nests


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
    for secret, what in secrets.answers.items():
        if holds(real, [secret]) or is_within(real, [secret]):
            return f"`expose: {path}` would show {what}: {fix}"
    if holds(real, [scratch_root()]) or scratch_pattern().match(str(real)):
        return f"`expose: {path}` would show the rivals' trees: {fix}"
    if holds(real, [Path.home().resolve() / name for name in TRANSCRIPTS if (Path.home() / name).exists()]):
        return f"`expose: {path}` would show the transcripts of earlier sessions: {fix}"
    return None
