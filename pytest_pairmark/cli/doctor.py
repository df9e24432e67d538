"""Check that a race could start here, and say how to mend what would stop it. Spends nothing."""

import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from ..agents import CLIS
from ..checks.detect import detect, package_manager
from ..errors import PairmarkError
from ..model import Agent, Task
from ..race import preflight
from ..race.conftests import Conftests
from ..tasks.commands import first_word
from ..text import one_line
from ..trees import source
from ..trees.git import Git
from .one_off import hook_folder, lineup_arguments, overrides_of, preview
from .project import Project


class Finding(NamedTuple):
    level: Literal["ok", "note", "FIX"]
    topic: str
    text: str


def arguments(parser: ArgumentParser) -> None:
    lineup_arguments(parser)


def main(options: Namespace) -> int:
    problems = 0
    for finding in _findings(options):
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
        roles = conftests.hooks(hook_folder(project)).roles()
        task = preview(project, {"prompt": "none"}, overrides_of(options, project), conftests)
        topic = "checks"
        yield from _checks(task)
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
        program = first_word(check.run)
        if program in ("npm", "pnpm", "yarn", "bun", "cargo", "go", "make") and not shutil.which(program):
            yield Finding("note" if check.optional else "FIX", "checks", f"{check.run}: install {program}")
        else:
            yield Finding("ok", "checks", f"{check.name}: {check.run}")


def _cli(agent: Agent, racing: list[Agent]) -> Iterator[Finding]:
    """Its state. What that means for the race is said after all of them."""
    state, name = preflight.health(agent), agent.cli or ""
    if state is None or state.version is None:
        yield Finding("note", name, "does not start" if state and state.installed else "not installed")
        return
    facts = f"{state.version}, {state.login}, billed to {state.billing}"
    yield Finding("note" if state.problems else "ok", name, facts.removesuffix(", billed to unknown"))
    yield from (Finding("note", name, notice) for notice in state.notices if agent in racing)
