"""Instruction files that a run does not test, because its tasks start from commits that hold older ones."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from ..agents import INSTRUCTION_FILES
from ..model import Task
from ..text import plural, some
from ..workspace.git import Git, GitError, lines, users


def not_under_test(tasks: Iterable[Task]) -> list[str]:
    """A notice for each instruction file of the checkout that differs from a base's and is not laid."""
    by_repo: dict[Path, list[Task]] = defaultdict(list)
    for task in tasks:
        # A task with no `base` starts from the checkout, a mined one gets today's files,
        # and a stored patch reads no instructions.
        if task.base and not task.mined and any(agent.kind != "patch" for agent in task.agents):
            by_repo[task.repo].append(task)
    notices = []
    for repo, own_tasks in by_repo.items():
        try:
            untested = _untested(repo, own_tasks)
        except GitError:
            continue  # the race itself says what is wrong with the repo
        notices += [_notice(repo, path, affected) for path, affected in untested.items()]
    return notices


def _untested(repo: Path, tasks: Sequence[Task]) -> dict[str, list[Task]]:
    """By instruction file, the tasks whose agents get another version of it than the checkout's."""
    git = users(repo)
    commits = _object_ids(git, [f"{task.base}^{{commit}}" for task in tasks])
    based = [(task, commit) for task, commit in zip(tasks, commits, strict=True) if commit]
    untested = {}
    for path in _instruction_paths(git):
        unlaid = [(task, commit) for task, commit in based if not _is_laid(path, task)]
        in_bases = _object_ids(git, [f"{commit}:{path}" for _, commit in unlaid])
        today = checkout_id(git, path)
        affected = [task for (task, _), then in zip(unlaid, in_bases, strict=True) if then != today]
        if affected:
            untested[path] = affected
    return untested


def _instruction_paths(git: Git) -> list[str]:
    """Those at the top, which may have been deleted or ignored, and the tracked ones in any folder."""
    patterns = [f"*/{name}" for name in INSTRUCTION_FILES]
    nested = git.fields("ls-files", "-z", "--", *patterns)
    return [*INSTRUCTION_FILES, *(path for path in nested if "\n" not in path)]


def _is_laid(path: str, task: Task) -> bool:
    """Whether the user has chosen what the trees hold at this path."""
    carried = any(PurePosixPath(path).is_relative_to(each) for each in task.carry)
    return carried or any(path in agent.files for agent in task.agents)


def _object_ids(git: Git, names: Sequence[str]) -> list[str | None]:
    """The id of each named object, or None where there is no such object."""
    if not names:
        return []
    questions = lines(name.replace("\n", " ") for name in names)
    answers = git.text("cat-file", "--batch-check=%(objectname)", input=questions).split("\n")
    # Where git finds nothing, it repeats the name and adds a word.
    return [None if " " in answer else answer for answer in answers]


def checkout_id(git: Git, path: str) -> str | None:
    """The id that git would give the checkout's file. None if there is no such file."""
    file = git.cwd / path
    if file.is_symlink():
        return git.text("hash-object", "--stdin", input=os.fsencode(file.readlink()))
    return git.text("hash-object", "--", path) if file.is_file() else None


def _notice(repo: Path, path: str, tasks: Sequence[Task]) -> str:
    file = repo / path
    source = _in_yaml(os.path.relpath(file, tasks[0].path.parent)) if file.is_file() else "null"
    names = some([task.name for task in tasks], 3)
    return (
        f"{path} is not under test: it differs from the one at the base of "
        f"{plural(len(tasks), 'task')} ({names}). "
        f"To test today's, add to the agent's entry: files: {{{_in_yaml(path)}: {source}}}"
    )


def _in_yaml(path: str) -> str:
    """A path as it must be written inside YAML's braces."""
    is_plain = all(character.isalnum() or character in "._/-" for character in path)
    return path if is_plain else json.dumps(path, ensure_ascii=False)
