"""What one sealed step may see and reach."""

import os
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

from .. import process
from ..agents import CLIS, TRANSCRIPTS
from ..agents.settings_files import named_by
from ..ecosystems import ECOSYSTEMS, TOOLCHAIN
from ..ecosystems.copies import ProjectPackages
from ..model import Agent, Task
from ..sandbox import PYTHON, Policy, Profile, Tools, backend, holds, is_within
from ..selection import git_top
from ..tasks.answers import answers_of_all_tasks
from ..tasks.commands import script_of
from ..workspace.git import GitError, users
from ..workspace.paths import remove
from ..workspace.scratch import scratch_roots
from ..workspace.source import is_repo
from ..workspace.template import RepoTemplate
from ..workspace.workspace import Workspace

Role = Literal["agent", "judge", "check", "install"]  # `setup` counts as an install
_MANY_ANSWERS = 20


@dataclass(frozen=True)
class AnswerPlaces:
    """The places where a task's answer may lie. All paths are free of links."""

    checkouts: list[Path]  # the user's, and its other worktrees
    answers: dict[Path, str]  # with what each is, in words


def secrets_of(task: Task) -> AnswerPlaces:
    checkouts, git_dirs = _checkouts(task.repo)
    answers = dict.fromkeys(git_dirs, "the repo's history")
    for start in (task.repo, task.path.parent):
        for folder in (start, *start.parents):
            if (folder / ".pairmark").exists():
                answers[folder / ".pairmark"] = "the stored runs"
    if task.hidden:
        answers[task.hidden] = "the hidden tests"
    if task.solution:
        answers[task.solution] = "the solution"
    for agent in task.agents:
        if agent.patch:
            answers[agent.patch] = f"the patch of {agent.name}"
    return AnswerPlaces(checkouts, {path.resolve(): what for path, what in answers.items()})


@lru_cache(maxsize=16)
def _checkouts(repo: Path) -> tuple[list[Path], list[Path]]:
    """The working trees of a repo, and its git directory."""
    checkouts, git_dirs = [repo], []
    if is_repo(repo):
        git = users(repo)
        git_dirs.append(git.path("objects").parent)
        with suppress(GitError):
            for line in git.text("worktree", "list", "--porcelain").splitlines():
                if line.startswith("worktree "):
                    checkouts.append(Path(line.removeprefix("worktree ")))
    return [path.resolve() for path in checkouts], git_dirs


def guarding_policy(task: Task, workspace: Workspace, role: Role, entry: Agent) -> Policy:
    """The policy of a command or a hook under `seal: auto`."""
    secrets = secrets_of(task)
    task_checkouts, task_git_dirs = _checkouts(git_top(task.path.parent) or task.path.parent)
    _, git_dirs = _checkouts(task.repo)
    answers, beside_answers = _by_folder(
        {*secrets.answers, *answers_of_all_tasks(task.races_folders)} - {*git_dirs}, task.races_folders
    )
    hidden = [*scratch_roots(), workspace.root.parent]
    if _has_an_answer_to_find(task):
        hidden += secrets.checkouts
        answers += [*git_dirs, *task_git_dirs]
    folders = [folder.resolve() for folder in (task.path.parent, *task.races_folders)]
    return Policy(
        root=workspace.root,
        state=workspace.seal_state,
        shared=role == "judge",
        keeps_machine=True,
        tools=_tools_in_checkout(secrets, workspace),
        hidden=hidden,
        checkouts=[*secrets.checkouts, *task_checkouts, *git_dirs, *task_git_dirs],
        exposed=[
            *(folder for folder in folders if folder not in secrets.checkouts),
            *beside_answers,
            *task.expose,
            *_scripts(task, entry),
        ],
        answers=answers,
    )


def _has_an_answer_to_find(task: Task) -> bool:
    """Whether the checkout or its history may hold what the task asks for."""
    return any([task.hidden, task.solution, task.base, *(agent.patch for agent in task.agents)])


def _by_folder(answers: Collection[Path], races_folders: list[Path]) -> tuple[list[Path], list[Path]]:
    """Few paths to cover for these answers, and what to show again in them.

    Each path costs a mount. So a folder that is mostly answers, as mining writes them, is covered whole.
    """
    by_parent: dict[Path, set[Path]] = defaultdict(set)
    for answer in answers:
        by_parent[answer.parent].add(answer)
    covered: list[Path] = []
    shown: list[Path] = []
    for parent, inside in by_parent.items():
        if len(inside) > _MANY_ANSWERS and is_within(parent, races_folders):
            covered.append(parent)
            shown += set(parent.iterdir()) - inside
        else:
            covered += inside
    return covered, shown


def confining_policy(task: Task, workspace: Workspace, role: Role, entry: Agent | None) -> Policy:
    """The policy of a confined step. The first for a tree also clears it of the project's copies."""
    env = process.environment(entry.env if entry else {})
    home = Path(env.get("HOME") or Path.home())
    assert workspace.template
    project = _project(workspace.template)
    _remove_own_copies(workspace, project, keep=task.expose)

    secrets = secrets_of(task)
    closed = (*secrets.checkouts, *secrets.answers)
    own = CLIS[entry.cli].setup.of(entry, task.repo).profile() if entry and entry.cli in CLIS else Profile()
    needs = [path for path in own.needs if not _touches(path, secrets)]
    named = TOOLCHAIN.registry_files(env) if entry is None else needs
    if role == "install":
        named += TOOLCHAIN.local_indexes(env)
    tools, not_tools = _tools(
        project,
        env=tuple(sorted(env.items())),
        home=home,
        closed=closed,
        scratch=workspace.root.parent,
        dependencies=tuple(workspace.copies.values()),
        borrowed=(*workspace.borrowed, *named),
    )
    caches = project.caches(home, env)
    cached_copies = [copy for copies in caches.values() for copy in copies]

    settings = TOOLCHAIN.files(home, registries=entry is None, passwords=role == "install")
    folders = [*own.folders, *TOOLCHAIN.tool_folders(home)]
    folders = [folder for folder in folders if not _touches(folder, secrets)]
    return Policy(
        root=workspace.root,
        state=workspace.seal_state,
        shared=role == "judge",
        read_only=[workspace.path] if role == "judge" and _lacks_its_own_sandbox(entry) else [],
        hosts=None if entry is None or "any" in task.network else task.network,
        profile=replace(own, files={**settings, **own.files}, folders=folders),
        tools=[*tools, *_tools_in_checkout(secrets, workspace)],
        hidden=[*closed, task.path.parent, *task.races_folders, *not_tools, *cached_copies],
        checkouts=secrets.checkouts,
        exposed=[*task.expose, *_scripts(task, entry), *_files_in_checkout(needs, secrets)],
        answers=list(secrets.answers),
        caches=list(caches),
        overlays=workspace.overlays,
    )


def _lacks_its_own_sandbox(entry: Agent | None) -> bool:
    """Whether a CLI relies on a sandbox of its own, which cannot start in a seal on this machine."""
    return bool(entry and entry.cli in CLIS and CLIS[entry.cli].makes_a_sandbox) and not backend().nests


@lru_cache(maxsize=16)
def _tools(
    project: ProjectPackages,
    *,
    env: tuple[tuple[str, str], ...],
    home: Path,
    closed: tuple[Path, ...],
    scratch: Path,
    dependencies: tuple[Path, ...],
    borrowed: tuple[Path, ...],
) -> tuple[list[Path], list[Path]]:
    """The paths that the user's tools need, and what must be covered in them."""
    tools = Tools(TOOLCHAIN, home=home, closed=closed, scratch=scratch, transcripts=TRANSCRIPTS)
    tools.add_environment(dict(env))
    tools.add_programs(PYTHON.parent)
    for cli in CLIS.values():
        tools.add(*(path for name in cli.certificate_variables for path in named_by(dict(env), name)))
    for path in borrowed:
        if path.name == "bin":
            tools.add_programs(path)
        else:
            tools.add(path)
    for origin in dependencies:
        tools.add_needs(origin)
        for ecosystem in ECOSYSTEMS:
            if ecosystem.is_dependency_folder(origin):
                tools.add(*ecosystem.linked_from(origin))
    covered = tools.leftovers()
    for folder in (Path("/usr"), *tools.folders):
        covered += _copies_in(project, folder)
    return tools.paths, covered


def _files_in_checkout(needs: list[Path], secrets: AnswerPlaces) -> list[Path]:
    return [path for path in needs if is_within(path.resolve(), secrets.checkouts) and path.is_file()]


def _tools_in_checkout(secrets: AnswerPlaces, workspace: Workspace) -> list[Path]:
    """The Pythons and borrowed packages that lie in the checkout, where no other tool is looked for."""
    pythons = [PYTHON, *(origin / "bin/python" for origin in workspace.copies.values())]
    folders = [python.resolve().parents[1] for python in pythons if os.access(python, os.X_OK)]
    folders += [folder.resolve() for folder in workspace.borrowed]
    return [
        folder for folder in folders if is_within(folder, secrets.checkouts) and not _touches(folder, secrets)
    ]


def _touches(folder: Path, secrets: AnswerPlaces) -> bool:
    """Whether showing a folder would show a whole checkout, or any part of an answer."""
    real, answers = folder.resolve(), list(secrets.answers)
    return holds(real, [*secrets.checkouts, *answers]) or is_within(real, answers)


def _scripts(task: Task, entry: Agent | None) -> list[Path]:
    """The files beside the task that the step's commands start with."""
    if entry is None:
        commands = [*task.setup, *(check.run for check in task.checks or ())]
    else:
        commands = [entry.command] if entry.command else []
    scripts = [script_of(command, task.path.parent) for command in commands]
    return [script for script in scripts if script]


@lru_cache(maxsize=4)
def _project(template: RepoTemplate) -> ProjectPackages:
    return ProjectPackages.of(template.files, template.read)


@lru_cache(maxsize=256)
def _copies_in(project: ProjectPackages, folder: Path) -> list[Path]:
    try:
        return list(project.copies_in(folder))
    except PermissionError:
        return []  # a sealed process cannot read it either


def _remove_own_copies(workspace: Workspace, project: ProjectPackages, keep: list[Path]) -> None:
    """Take the project's own copies out of a tree's dependencies, before its first sealed process.

    They are removed and not covered, so that `setup` can install the tree's code in their place.
    """
    try:
        workspace.seal_state.mkdir(mode=0o700)
    except FileExistsError:
        return
    for place, origin in workspace.copies.items():
        if not any(each.is_dependency_folder(origin) for each in ECOSYSTEMS):
            continue
        for original in _copies_in(project, origin):
            copy = place / original.relative_to(origin)
            if is_within(original, keep) or copy.parent.resolve() != copy.parent:
                continue
            remove(copy)
            if place in workspace.overlays:
                backend().remove_from_overlay(copy)
