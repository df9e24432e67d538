"""Finding pairmark's own outputs in a checkout, so that they are in no base.

A report holds every contestant's patch, and a new one would make each stored attempt look out of date.
Outputs are known by their content: they get moved, downloaded and committed, and outlast `.pairmark`.
"""

import fcntl
import os
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath

from . import source
from .git import IDENTITY, create, users
from .paths import Generated
from .scratch import scratch_folder

# How each kind of output starts, and what else it holds.
_SIGNATURES = {
    "page": (rb"<!doctype html>", [rb" pairmark</title>", rb"default-src &#39;none&#39;"]),
    "receipt": (rb'<svg [^>]* width="1200" height="\d+" [^>]*role="img"', [rb"pairmark", rb"l-12 12-12-12l"]),
    "summary": (rb"## pairmark: ", [rb"pairmark run .*</sub>"]),
    "table": (rb"task,repeat,agent,status,solved,", []),
    "run": (rb'\{\s*"format":', [rb'"pytest-pairmark":', rb'"planned":']),
    "standings": (rb'\{\s*"agents":', [rb'"solve_rate":', rb'"seconds_per_solved":']),
    "baseline": (rb"\{", [rb'"format": ?\d', rb'"tasks": ?\{', rb'"attempts": ?\d', rb'"solved": ?\d']),
    "junit": (rb"<\?xml[^>]*>\s*<testsuite", [rb'<property name="verdict"|classname="races\.[^"]*\.ya?ml"']),
    "log of compare": (rb"Forecast for [\d,]+ races?: ", []),
    "log of pytest": (rb"=+ test session starts", [rb"\npairmark: run \S+, seed "]),
}
_OPENING_BYTES = 512
_READ_BYTES = 128 << 10  # the longest summary fits, with its last line
_SUFFIXES = frozenset({".html", ".htm", ".svg", ".md", ".csv", ".json", ".xml", ".txt", ".log"})
_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "testdata", "fixtures"})


def own_outputs(repo: Path, generated: Generated) -> list[str]:
    """The paths of all that pairmark has written into a checkout."""
    others = ("ls-files", "--others", "--exclude-standard", "-z", *generated.git_excludes)
    if source.is_repo(repo):
        git = users(repo)
        untracked = git.fields(*others)
        tracked = git.fields("ls-files", "-z", "--recurse-submodules")
    else:
        with scratch_folder() as scratch:
            untracked = create(scratch / "git", like=None).within(repo).fields(*others)
        tracked = []
    found = [path for path in (*untracked, *filter(_may_be_output, tracked)) if _is_output(repo / path)]
    open_files = _open_for_writing()
    for path in untracked:
        if path.endswith("/") and _is_rebuilt_tree(repo / path):
            found.append(path.rstrip("/"))
        elif path.endswith("/"):  # a repo of its own
            found += [path + inner for inner in own_outputs(repo / path, generated)]
        elif _identity(repo / path) in open_files:  # as with `> log`, which is still empty
            found.append(path)
    return found


def _may_be_output(tracked: str) -> bool:
    """Whether a tracked file is worth reading. One among the tests is their input, and must stay."""
    path = PurePosixPath(tracked)
    return path.suffix.lower() in _SUFFIXES and _TEST_FOLDERS.isdisjoint(path.parts)


def _is_output(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        text = file.read(_OPENING_BYTES)
        candidates = [marks for opening, marks in _SIGNATURES.values() if re.match(opening, text)]
        if candidates:
            text += file.read(_READ_BYTES)
    return any(all(re.search(mark, text) for mark in marks) for marks in candidates)


def _is_rebuilt_tree(folder: Path) -> bool:
    """Whether `pairmark checkout` made a repo, which then holds an agent's solution."""
    email = users(folder).text("config", "--local", "--get", "user.email", ok=128)
    return f"<{email}>" in IDENTITY


def _open_for_writing() -> set[tuple[int, int]]:
    """The files that this process is writing to."""
    found = set()
    for entry in list(Path("/dev/fd").iterdir()):
        descriptor = int(entry.name)
        with suppress(OSError):  # the listing's own descriptor is closed by now
            if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_WRONLY:
                facts = os.fstat(descriptor)
                found.add((facts.st_dev, facts.st_ino))
    return found


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        facts = path.lstat()
    except OSError:
        return None
    return facts.st_dev, facts.st_ino
