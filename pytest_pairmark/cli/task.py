"""`pairmark "task"`: one race, with no YAML and no knowledge of pytest."""

import os
import re
import shlex
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .. import sandbox
from ..ecosystems.checks import detect
from ..errors import PairmarkError
from ..model import Agent, Run, RunOptions, Task, label
from ..run.run_writer import own_command
from ..step import preflight
from ..step.conftests import Conftests
from ..store import new_id, write_whole
from ..tasks.document import as_yaml
from ..tasks.lineup import DEFAULT_AGENTS
from ..text import one_line, slug
from ..workspace import source
from .flags import add_flags, typed_values
from .one_off import preview
from .project import Project
from .session import Command

_TIMEOUTS = {"agent": "--timeout", "check": "--check-timeout", "judge": "--judge-timeout"}


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("task", help="what the agents should do, in quotes")
    add_flags(parser, "task")
    checks = parser.add_mutually_exclusive_group()
    checks.add_argument("--check", action="append", metavar="COMMAND", help="instead of the detected checks")
    checks.add_argument("--no-checks", action="store_true", help="run no checks")
    for step, flag in _TIMEOUTS.items():
        parser.add_argument(flag, dest=step + "_time", metavar="TIME", help=f"for each {step}, such as 15m")
    parser.add_argument("--live", action=BooleanOptionalAction, help="the live page (default: on a desktop)")


def main(options: Namespace) -> int:
    project = Project.here()
    keys = _keys(options)
    source.commit_of(project.top, None)
    source.refuse_unfinished_work(project.top)
    conftests = Conftests(project.top)
    typed, project_values = typed_values(options), project.values_for("task")
    overrides = RunOptions(**project_values | typed)
    roles = conftests.hooks(project.hook_folder).replaced_roles()
    task = preview(project, keys, overrides, conftests)
    if overrides.agents is None and not roles and (present := _the_one_installed(task)):
        typed["agents"] = [present]
        task = preview(project, keys, overrides.but(agents=[present]), conftests)
    if problems := preflight.problems(task, roles):
        raise PairmarkError("\n".join(problems))
    for line in _what_will_run(task):
        print(one_line(line, 600), flush=True)

    path = project.store.make("tasks", new_id()) / "task.yaml"
    write_whole(path, as_yaml(keys))
    live = _on_a_desktop() if options.live is None else options.live
    command = Command(
        project=project,
        typed=typed | {"keep": True, "live": live},
        project_values=project_values,
        flags=options.flags,
        opens_browser=_on_a_desktop(),
    )
    exit_code = command.run_pytest([str(path), "-q"], path)
    if command.run:
        _suggest_apply(command.run)
    return exit_code


def _keys(options: Namespace) -> dict[str, Any]:
    keys: dict[str, Any] = {"name": slug(options.task.lower(), 40, fallback="task"), "prompt": options.task}
    if (commands := options.check or []) or options.no_checks:
        keys["checks"] = commands[0] if len(commands) == 1 else commands
    if timeouts := {step: time for step in _TIMEOUTS if (time := getattr(options, f"{step}_time"))}:
        keys["timeouts"] = timeouts
    return keys


def _the_one_installed(task: Task) -> str | None:
    if tuple(agent.cli for agent in task.agents) != DEFAULT_AGENTS:
        return None
    absent = [agent for agent in task.agents if not _is_installed(agent)]
    if len(absent) != 1:
        return None
    (present,) = (agent.name for agent in task.agents if agent not in absent)
    print(
        f"{absent[0].cli} is not installed, so {present} runs alone: there will be evidence, but no winner."
    )
    return present


def _is_installed(agent: Agent) -> bool:
    health = preflight.health(agent)
    return health is None or health.installed


def _what_will_run(task: Task) -> Iterator[str]:
    judges = task.judges if len(task.agents) > 1 else []
    checks = detect(task.repo / task.workdir, task.repo) if task.checks is None else task.checks
    yield f"agents: {', '.join(label(agent.name, agent.kind) for agent in task.agents)}"
    yield f"judges: {', '.join(label(judge.name, judge.kind) for judge in judges) or 'none'}"
    yield f"checks: {'; '.join(check.run for check in checks) or 'none (give one with --check)'}"
    if task.seal != "false" and sandbox.backend().works:
        yield "The agents run sealed, each in a copy of this repo."
    elif task.sandboxed:
        yield "The agents run in their CLIs' restricted modes, each in a copy of this repo."
    else:
        yield (
            "The agents run full-auto, each in a copy of this repo. They are not sealed: "
            "they can run any command as you."
        )


def _on_a_desktop() -> bool:
    has_screen = sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    remote = any(re.match(r"CI$|SSH_(CONNECTION|TTY)", name) for name in os.environ)
    return has_screen and sys.stdout.isatty() and not remote


def _suggest_apply(run: Run) -> None:
    command = own_command(Path.cwd())
    for race in run.races:
        names = sorted((a.agent for a in race.attempts if a.files), key=lambda name: name != race.winner)
        if names:
            print(
                "To take a patch: " + "  or  ".join(f"{command} apply {shlex.quote(name)}" for name in names)
            )
