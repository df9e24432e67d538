"""The two contestants of `pairmark compare AGENT --file PATH`."""

import os
import re
from base64 import b64encode
from pathlib import Path

from ..errors import PairmarkError
from ..model import FileVariant
from ..workspace import source
from ..workspace.git import users


def file_variants(agent: str, file: Path, against: str | None, top: Path) -> dict[str, FileVariant]:
    """By name: the agent with the checkout's file, and with no such file or with a revision's."""
    full_path = Path(os.path.normpath(Path.cwd() / file))
    if not (full_path.is_relative_to(top) and full_path.is_file()):
        raise PairmarkError(f"--file: there is no file {file} in {top}: write it first, or check its path")
    path = full_path.relative_to(top).as_posix()
    current = full_path.read_bytes()
    other = _content_at(against, path, top) if against else None
    if other == current:
        raise PairmarkError(f"{path} is the same at {against} as in the checkout: name another revision")
    name = _word(full_path.name)
    other_name = f"{agent}+{name}@{_word(against)}" if against else f"{agent}-without-{name}"
    return {
        f"{agent}+{name}": FileVariant(agent=agent, path=path, content=b64encode(current).decode()),
        other_name: FileVariant(agent=agent, path=path, content=_encoded(other)),
    }


def _content_at(revision: str, path: str, top: Path) -> bytes:
    try:
        commit = source.commit_of(top, revision)
    except PairmarkError:
        raise PairmarkError(
            f"--against {revision} is not a commit: check its spelling, or fetch it"
        ) from None
    # A CLAUDE.md is often a link to AGENTS.md.
    answer = users(top)("cat-file", "--batch", "--follow-symlinks", input=os.fsencode(f"{commit}:{path}\n"))
    header, _, content = answer.partition(b"\n")
    if not re.fullmatch(rb"\w+ blob \d+", header):
        raise PairmarkError(f"{revision} has no file {path}: leave out --against to compare with none")
    return content.removesuffix(b"\n")


def _encoded(content: bytes | None) -> str | None:
    return None if content is None else b64encode(content).decode()


def _word(text: str) -> str:
    """A list of agents is split at commas and spaces."""
    return re.sub(r"[,\s]+", "-", text)
