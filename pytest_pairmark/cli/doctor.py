"""Check that a race could start here, and say how to fix what would stop it. Spends nothing."""

import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from .. import process, sandbox
from ..agents import CLIS
from ..checks import carry_hint
from ..ecosystems import CONVENTIONS
from ..ecosystems.checks import detect
from ..errors import PairmarkError
from ..model import Agent, Overrides, RunOptions, Task
from ..plan.instructions import not_under_test
from ..proving.head import Head, NoTestsError, try_head
from ..proving.trial import Workbench
from ..run.settings import settle
from ..step import preflight, sealing
from ..step.conftests import Conftests
from ..step.pass_env_hint import advice_on
from ..step.preflight import blind_cap_problem, uncosted
from ..step.redactor import Redactor
from ..step.user_setup import UserSetups
from ..tasks.commands import first_word
from ..tasks.loader import Loader
from ..text import one_line, plural
from ..workspace import source
from ..workspace.git import Git, version_problem
from .flags import add_flags, typed_values
from .one_off import preview
from .project import Project

Level = Literal["ok", "note", "FIX"]


class Finding(NamedTuple):
    level: Level
    topic: str
    text: str


def arguments(parser: ArgumentParser) -> None:
    add_flags(parser, "doctor")


def main(options: Namespace) -> int:
    said: set[tuple[str, str]] = set()
    can_start = True
    redactor = Redactor()
    for level, topic, text in _findings(options):
        # Several tasks may share a fault, but each CLI gets a line of its own.
        key = (topic if topic in CLIS else level, text)
        if key not in said:
            said.add(key)
            print(f"{level:5}{topic:10} {one_line(redactor.text(text), 600)}", flush=True)
        can_start = can_start and level != "FIX"
    print("A race can start." if can_start else "A race could not start.")
    return 0 if can_start else 1


def _findings(options: Namespace) -> Iterator[Finding]:
    """Each step rests on those before it, so the first error ends them. The machine is examined anyway."""
    one_off = None
    tasks: list[Task] = []
    one_off_problems: list[str] = []
    topic = "git"
    try:
        yield _git()
        topic = "repo"
        project = Project.here()
        yield _repo(project)

        topic = "options"
        asked = settle(typed_values(options), project.values_for("run"), project.store).options
        overrides = asked.overrides.but(repeat=None)

        topic = "races"
        conftests = Conftests(project.top)
        one_off = preview(project, {"prompt": "none"}, overrides, conftests)
        one_off_problems = _problems(one_off, conftests, project.hook_folder)

        topic = "checks"
        yield from _packages(one_off)
        yield from _checks(one_off, Workbench(project.top), conftests)

        topic = "tasks"
        tasks, problems = _read_task_files(project, conftests, overrides)
        yield from _task_files(tasks, problems)
        yield from _cost_cap(asked, tasks, one_off)
    except (PairmarkError, OSError) as error:
        yield Finding("FIX", topic, str(error))

    every_task = [one_off, *tasks] if one_off else []
    yield from _sandbox(every_task)
    for name in CLIS:
        yield from _cli(name, every_task)
    for problem in one_off_problems:
        yield Finding("FIX", "agents", problem)


def _git() -> Finding:
    problem = version_problem()
    if problem:
        raise PairmarkError(problem)
    return Finding("ok", "git", Git(Path("/")).text("--version"))


def _repo(project: Project) -> Finding:
    commit = source.commit_of(project.top, None) or ""
    source.refuse_unfinished_work(project.top)
    return Finding("ok", "repo", f"{project.top} at {commit[:12]}")


def _problems(task: Task, conftests: Conftests, folder: Path) -> list[str]:
    """Why a race of this task, under the conftests of `folder`, would be refused."""
    hooked = conftests.hooks(folder).replaced_roles()
    return preflight.problems(task, hooked)


def _packages(task: Task) -> Iterator[Finding]:
    for conventions in CONVENTIONS:
        for is_well, text in conventions.describe_packages(task.repo / task.workdir, task.repo):
            yield Finding("ok" if is_well else "note", "packages", text)


def _checks(task: Task, bench: Workbench, conftests: Conftests) -> Iterator[Finding]:
    """The checks, and whether a sample of the tests works in a tree."""
    checks = detect(task.repo / task.workdir, task.repo) if task.checks is None else task.checks
    try:
        head = try_head(task, bench, conftests.hooks(task.path.parent))
    except NoTestsError:
        head = Head()
    except PairmarkError as error:
        advice = advice_on(task, str(error))
        yield Finding("FIX", "secrets" if advice else "tests", advice or str(error))
        head = Head()
    if head.keys.keys() & {"checks", "workdir"}:
        checks = head.working
    if not (checks or head.problem):
        yield Finding("note", "checks", "none, so only judges can decide: list `checks`, or use --check")
    for check in checks:
        program = None if check in head.working else _missing_program(task, check.run)
        if program:
            level: Level = "note" if check.optional or task.setup else "FIX"
            yield Finding(level, "checks", f"{check.name}: {check.run}: install {program}, or fix `checks`")
        else:
            is_in_doubt = head.problem and head.is_certain and not check.optional
            yield Finding("note" if is_in_doubt else "ok", "checks", f"{check.name}: {check.run}")
    yield from _tests(task, head)


def _tests(task: Task, head: Head) -> Iterator[Finding]:
    if head.carry:
        yield Finding("FIX", "carry", carry_hint.advice(task, head.carry))
    if head.variables:
        yield Finding("FIX" if head.variables.is_sure else "note", "secrets", head.variables.text)
    if head.problem and not (head.carry or (head.variables and head.variables.is_sure)):
        level: Level = "FIX" if head.is_certain else "note"
        yield from (Finding(level, "tests", line) for line in head.problem.splitlines())
    yield from (Finding("note", "tests", note) for note in head.notes)
    if head.keys:
        where = "`pairmark mine` writes that for its tasks. For others, put it in races/_defaults.yaml"
        yield Finding("note", "tests", f"they work with {head.lines}")
        yield Finding("note", "tests", where)


def _missing_program(task: Task, command: str) -> str | None:
    """The program that a command starts with, if neither the project nor PATH has it."""
    program = first_word(command)
    if not re.fullmatch(r"[\w.+-]+", program):
        return None
    homes = (task.repo / task.workdir, task.repo)
    own = [str(folder) for home in homes for each in CONVENTIONS for folder in each.program_folders(home)]
    search_path = [*own, *os.get_exec_path()]
    lookup = ["/bin/sh", "-c", f"command -v {program}"]  # unlike `which`, it knows the shell's own words
    answer = process.ask(lookup, cwd=task.repo, env={"PATH": os.pathsep.join(search_path)})
    return program if answer.returncode else None


def _read_task_files(
    project: Project, conftests: Conftests, overrides: Overrides
) -> tuple[list[Task], list[str]]:
    """The tasks that can be read, and all that would stop a race of any file."""
    loader = Loader(project.folders, CLIS, overrides)
    tasks: dict[str, Task] = {}
    problems = []
    for folder in project.folders:
        for file in loader.task_files(folder):
            try:
                task = loader.load(file, conftests.hooks(file.parent).roles())
            except (PairmarkError, OSError) as error:
                problems.append(str(error))
                continue
            namesake = tasks.setdefault(task.name, task)
            if namesake.path != file:
                problems.append(f"{file} and {namesake.path} are both named `{task.name}`: change one `name`")
            problems += _problems(task, conftests, file.parent)
    return list(tasks.values()), problems


def _task_files(tasks: Sequence[Task], problems: Sequence[str]) -> Iterator[Finding]:
    for problem in problems:
        yield Finding("FIX", "tasks", problem)
    if tasks and not problems:
        yield Finding("ok", "tasks", f"{plural(len(tasks), 'task file')}; `pairmark validate` tries them")
    for task in tasks:
        for note in task.notes:
            yield Finding("note", "tasks", note)
    for notice in not_under_test(tasks):
        yield Finding("note", "tasks", notice)


def _cost_cap(asked: RunOptions, tasks: Sequence[Task], one_off: Task) -> Iterator[Finding]:
    """A race is refused under a cost cap that one of its agents or judges could pass unseen."""
    setups = UserSetups(ask_clis=True)
    names = [name for task in tasks or [one_off] for name in uncosted(task, setups)]
    problem = blind_cap_problem(names, asked.max_cost, asked.max_tokens)
    if problem:
        yield Finding("FIX", "cap", problem)
        return
    problem = blind_cap_problem(uncosted(one_off, setups), asked.max_cost, asked.max_tokens)
    if problem:
        yield Finding("note", "cap", f'for pairmark "task", {problem}')


def _sandbox(tasks: Sequence[Task]) -> Iterator[Finding]:
    """Whether sealing works. Where a task depends on it, that is among the task's problems."""
    backend = sandbox.backend()
    if not backend.works:
        yield Finding("note", "sealing", f"does not work here: {backend.cause}")
        yield Finding("note", "sealing", f"To seal races, {backend.fix}")
        return
    name, advice = backend.describe()
    yield Finding("ok", "sealing", f"works ({name}). Its proof held: {sandbox.PROVEN}")
    for passed_over in sandbox.backends()[:-1]:
        yield Finding("note", "sealing", f"{passed_over.cause}. For a tighter seal, {passed_over.fix}")
    for notice in (*advice, *(notice for task in tasks for notice in sealing.notices(task))):
        yield Finding("note", "sealing", notice)


def _cli(name: str, tasks: Sequence[Task]) -> Iterator[Finding]:
    """A CLI's version, login and billing, for each entry that uses it, under its task's settings."""
    states = []
    for task in tasks:
        states += [preflight.health(entry, task) for _, entry in preflight.entries(task) if entry.cli == name]
    is_racing = bool(states)
    if not is_racing:
        states = [preflight.health(Agent(name=name, cli=name), tasks[0] if tasks else None)]
    for state in filter(None, states):
        if state.version is None:
            yield Finding("note", name, "does not start" if state.installed else "not installed")
            continue
        yield Finding("note" if state.problems else "ok", name, state.summary)
        if is_racing:
            yield from (Finding("note", name, notice) for notice in state.notices)
