"""Check that a race could start here, and say how to fix what would stop it. Spends nothing."""

import os
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from .. import process
from ..agents import CLIS
from ..engine import preflight
from ..engine.conftests import Conftests
from ..errors import PairmarkError
from ..grading.detect import detect, package_manager
from ..model import Agent, Overrides, Task
from ..tasks.commands import first_word
from ..tasks.loader import Loader
from ..text import one_line, plural
from ..workspace import source
from ..workspace.git import Git
from .one_off import lineup_arguments, overrides_of, preview
from .project import Project

Level = Literal["ok", "note", "FIX"]


class Finding(NamedTuple):
    level: Level
    topic: str
    text: str


def arguments(parser: ArgumentParser) -> None:
    lineup_arguments(parser)


def main(options: Namespace) -> int:
    problems = 0
    for finding in {each.text.replace("--pairmark-", "--"): each for each in _findings(options)}.values():
        print(f"{finding.level:5}{finding.topic:10} {one_line(finding.text, 600)}", flush=True)
        problems += finding.level == "FIX"
    print("A race could not start." if problems else "A race can start.")
    return 1 if problems else 0


def _findings(options: Namespace) -> Iterator[Finding]:
    task, roles, topic = None, [], "git"
    try:
        yield Finding("ok", "git", Git(Path("/")).text("--version"))
        topic, project = "repo", Project.here()
        commit = source.commit_of(project.top, None) or ""
        source.refuse_unfinished_work(project.top)
        yield Finding("ok", "repo", f"{project.top} at {commit[:12]}")
        topic, conftests = "races", Conftests(project.top)
        roles = conftests.hooks(project.hook_folder).roles()
        task = preview(project, {"prompt": "none"}, overrides_of(options, project), conftests)
        topic = "checks"
        yield from _checks(task)
        topic = "tasks"
        yield from _task_files(project, conftests, overrides_of(options, project))
    except PairmarkError as error:
        yield Finding("FIX", topic, str(error))
    entries = [entry for _, entry in preflight.entries(task)] if task else []
    for name in CLIS:
        yield from _cli(next((e for e in entries if e.cli == name), Agent(name=name, cli=name)), entries)
    for problem in preflight.problems(task, roles) if task else ():
        yield Finding("FIX", "agents", problem.replace("--pairmark-", "--"))


def _checks(task: Task) -> Iterator[Finding]:
    workdir = task.repo / task.workdir
    if (workdir / "package.json").is_file():
        manager = package_manager(workdir, task.repo)
        yield Finding("ok", "packages", f"the package manager is {manager}")
        if not any((folder / "node_modules").is_dir() for folder in (workdir, task.repo)):
            yield Finding(
                "note", "packages", f"there is no node_modules: run `{manager} install` if it needs any"
            )
    checks = detect(workdir, task.repo) if task.checks is None else task.checks
    if not checks:
        yield Finding("note", "checks", "none, so only judges can decide: list `checks`, or use --check")
    for check in checks:
        if program := _missing_program(task, check.run):
            level: Level = "note" if check.optional or task.setup else "FIX"
            yield Finding(level, "checks", f"{check.name}: {check.run}: install {program}, or fix `checks`")
        else:
            yield Finding("ok", "checks", f"{check.name}: {check.run}")


def _missing_program(task: Task, command: str) -> str | None:
    folders = (task.repo / task.workdir, task.repo)
    environments = [config.parent for folder in folders for config in folder.glob("*/pyvenv.cfg")]
    path = os.pathsep.join([*(f"{each}/bin" for each in (*environments, sys.prefix)), os.environ["PATH"]])
    if not re.fullmatch(r"[\w.+-]+", program := first_word(command)):
        return None
    lookup = ["/bin/sh", "-c", f"command -v {program}"]
    return program if process.ask(lookup, cwd=task.repo, env={"PATH": path}).returncode else None


def _task_files(project: Project, conftests: Conftests, overrides: Overrides) -> Iterator[Finding]:
    loader, problems = Loader(project.folders, CLIS, overrides), list[str]()
    files = [file for folder in project.folders for file in loader.task_files(folder)]
    for file in files:
        roles = conftests.hooks(file.parent).roles()
        try:
            problems += preflight.problems(loader.load(file, roles), roles)
        except PairmarkError as error:
            problems.append(str(error))
    yield from (Finding("FIX", "tasks", problem) for problem in dict.fromkeys(problems))
    if files and not problems:
        yield Finding("ok", "tasks", f"{plural(len(files), 'task file')}; `pairmark validate` tries them")


def _cli(agent: Agent, racing: list[Agent]) -> Iterator[Finding]:
    """Its state. What that means for the race is said after all of them."""
    state, name = preflight.health(agent), agent.cli or ""
    if state is None or state.version is None:
        yield Finding("note", name, "does not start" if state and state.installed else "not installed")
        return
    facts = f"{state.version}, {state.login}, billed to {state.billing}"
    yield Finding("note" if state.problems else "ok", name, facts.removesuffix(", billed to unknown"))
    yield from (Finding("note", name, notice) for notice in state.notices if agent in racing)
