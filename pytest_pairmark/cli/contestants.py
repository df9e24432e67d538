"""Who takes part in a comparison: the agents that were named, or one agent with and without a file."""

import os
import re
from argparse import ArgumentParser, Namespace
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..agents import CLIS
from ..agents.imports import imports_of
from ..errors import OptionError, PairmarkError
from ..model import FileVariant, Overrides
from ..plan.todays_instructions import TodaysInstructions
from ..step.conftests import Conftests
from ..tasks.keys import MAX_AGENTS
from ..tasks.lineup import LineupError
from ..tasks.loader import Loader
from ..workspace import source
from ..workspace.git import users
from .project import Project


def add_file_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--file", type=Path, metavar="PATH", help="compare one agent with and without this instruction file")
    add("--against", metavar="REV", help="with --file: against that revision's file, not against none")


def named_contestants(options: Namespace) -> tuple[list[str], dict[str, FileVariant]]:
    """Their names, and those among them that --file makes."""
    names = [name for given in options.agents for name in given.replace(",", " ").split()]
    if options.against and not options.file:
        raise PairmarkError("--against names a revision of a file: add --file PATH")
    if not options.file:
        return names, {}
    if len(names) != 1:
        raise PairmarkError("--file compares one agent with itself: name only one")
    variants = _file_variants(names[0], options.file, options.against, Project.here().top)
    return list(variants), variants


def contestants(options: Namespace) -> tuple[list[str], dict[str, FileVariant]]:
    """The named contestants, if they are enough for a race and not too many."""
    names, variants = named_contestants(options)
    if len({name.lower() for name in names}) < max(len(names), 2):
        raise PairmarkError("name two or more different agents, or one with --file PATH")
    if len(names) > MAX_AGENTS:
        raise OptionError(f"a race has room for {MAX_AGENTS} agents: name fewer")
    return names, variants


def refuse_unknown(project: Project, overrides: Overrides) -> None:
    """Say once that a name is unknown to all tasks, where pytest would say it for every task file."""
    loader = Loader(project.folders, CLIS, overrides)
    problems = []
    for file in (file for folder in project.folders for file in loader.task_files(folder)):
        try:
            loader.load(file, Conftests(project.top).hooks(file.parent).roles())
        except LineupError as error:
            problems.append(error.problem)
        else:
            return
    if problems:
        raise PairmarkError(problems[0])


def _file_variants(agent: str, file: Path, against: str | None, top: Path) -> dict[str, FileVariant]:
    """By name: the agent with the checkout's file, and with no such file or with a revision's."""
    full_path = Path(os.path.normpath(Path.cwd() / file))
    if not (full_path.is_relative_to(top) and full_path.is_file()):
        raise PairmarkError(f"--file: there is no file {file} in {top}: write it first, or check its path")
    path = full_path.relative_to(top).as_posix()
    current = _variant(agent, path, TodaysInstructions(top).read, full_path.read_bytes())
    other = (
        _variant_at(against, agent, path, top)
        if against
        else FileVariant(agent=agent, path=path, content=None)
    )
    if other == current:
        raise PairmarkError(f"{path} is the same at {against} as in the checkout: name another revision")
    name = _word(full_path.name)
    other_name = f"{agent}+{name}@{_word(against)}" if against else f"{agent}-without-{name}"
    return {f"{agent}+{name}": current, other_name: other}


def _variant(agent: str, path: str, read: Callable[[str], bytes | None], content: bytes) -> FileVariant:
    imports = imports_of([path], lambda each: content if each == path else read(each))
    encoded = {each: b64encode(text).decode() for each, text in imports.items()}
    return FileVariant(agent=agent, path=path, content=b64encode(content).decode(), imports=encoded)


def _variant_at(revision: str, agent: str, path: str, top: Path) -> FileVariant:
    try:
        read = partial(_content_at, top, source.commit_of(top, revision) or revision)
    except PairmarkError:
        raise PairmarkError(
            f"--against {revision} is not a commit: check its spelling, or fetch it"
        ) from None
    content = read(path)
    if content is None:
        raise PairmarkError(f"{revision} has no file {path}: leave out --against to compare with none")
    return _variant(agent, path, read, content)


def _content_at(top: Path, commit: str, path: str) -> bytes | None:
    # A CLAUDE.md is often a link to AGENTS.md.
    answer = users(top)("cat-file", "--batch", "--follow-symlinks", input=os.fsencode(f"{commit}:{path}\n"))
    header, _, content = answer.partition(b"\n")
    return content.removesuffix(b"\n") if re.fullmatch(rb"\w+ blob \d+", header) else None


def _word(text: str) -> str:
    """A list of agents is split at commas and spaces."""
    return re.sub(r"[,\s]+", "-", text)
