"""Backports and cherry-picks. Each would make the same task again, and count twice in a comparison."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from ..workspace.git import Git, lines
from ..workspace.paths import name_of
from .commits import DIFF, Commit

_PICKED_FROM = re.compile(r"(?i)(?:cherry[- ]picked from|backport of)(?: commit)? ([0-9a-f]{10,64})\b")
# What a backport adds to a subject, as in `[3.x] Fix it (#12) (backport #10)`.
_LABELS = re.compile(r"(?i)\[[^\]]*\]|\([^)]*\)|\bbackport\w*:?")
_CHANGED_LINE = re.compile(r"(?m)^([-+])[ \t]*(\S.*)")
_SHORT_ID = 10
_BATCH = 200  # commits whose diffs are in memory at once
_Mark = tuple[object, ...]  # commits that share one are the same change
_Edits = Mapping[str, int]  # a hash of the lines that a commit adds and removes, by path


def without_repeats(git: Git, commits: Sequence[Commit]) -> list[Commit]:
    """One commit of each change, the original where that is known. It lists the others as its `copies`."""
    messages = _messages(git, commits)
    same_files = Counter(_file_names(commit.code) for commit in commits)
    edits = _edits(git, [commit for commit in commits if same_files[_file_names(commit.code)] > 1])

    first_with: dict[_Mark, str] = {}
    original_of: dict[str, str] = {}
    # A pull request comes after the commits, as it may be no more than one of them.
    for commit in sorted(
        commits, key=lambda each: (bool(each.merged), bool(_PICKED_FROM.search(messages[each.id])))
    ):
        marks = list(_marks(commit, messages[commit.id], edits.get(commit.id, {})))
        alike = (first_with[mark] for mark in marks if mark in first_with)
        earlier = [original_of.get(oid, oid) for oid in alike]
        same = [*(oid for oid in earlier if oid not in commit.merged), commit.id]
        original = same[0]
        # This commit may show that two earlier ones, which share no mark, are one change.
        if len(set(same)) > 2:
            same += [copy for copy, source in original_of.items() if source in same]
        original_of |= {oid: original for oid in same if oid != original}
        for mark in marks:
            first_with.setdefault(mark, original)

    copies: dict[str, list[str]] = {}
    for copy, original in original_of.items():
        copies.setdefault(original, []).append(copy)
    kept = [commit for commit in commits if original_of.keys().isdisjoint([commit.id, *commit.merged])]
    return [replace(commit, copies=copies.get(commit.id, ())) for commit in kept]


def _marks(commit: Commit, message: str, edits: _Edits) -> Iterator[_Mark]:
    """Its id or its source's, its change of the code, and its subject with its change of the tests."""
    for oid in (commit.id, *_PICKED_FROM.findall(message)):
        yield "id", oid[:_SHORT_ID]
    if code := _of_files(edits, commit.code):
        yield "code", code
    if tests := _of_files(edits, commit.tests):  # the fix may have been adapted to its branch
        yield "tests", tests, *_LABELS.sub("", message.partition("\n")[0]).lower().split()


def _file_names(paths: Sequence[str]) -> tuple[str, ...]:
    """Without their folders, which may have moved between two branches."""
    return tuple(sorted(map(name_of, paths)))


def _of_files(edits: _Edits, paths: Sequence[str]) -> tuple[tuple[str, int], ...]:
    """The edits of these files. Empty if one has no changed line, as a binary file has none."""
    if not all(path in edits for path in paths):
        return ()
    return tuple(sorted((name_of(path), edits[path]) for path in paths))


def _messages(git: Git, commits: Sequence[Commit]) -> dict[str, str]:
    listing = ("log", "--no-walk", "--no-show-signature", "--format=%H %B", "-z", "--stdin")
    rows = git.fields(*listing, input=lines(commit.id for commit in commits)) if commits else []
    return {oid: message for oid, _, message in (row.partition(" ") for row in rows)}


def _edits(git: Git, commits: Sequence[Commit]) -> dict[str, _Edits]:
    """By commit. Line numbers and indentation do not count."""
    found: dict[str, _Edits] = {}
    waiting = iter(commits)
    git = git.using(config={"core.quotePath": "false"})
    while batch := list(islice(waiting, _BATCH)):
        pairs = lines(f"{commit.id} {commit.parent}" for commit in batch)
        output = os.fsdecode(git(*DIFF, "--stdin", "--patch", "--unified=0", "--no-prefix", input=pairs))
        _, *parts = re.split(r"(?m)^([0-9a-f]{40,64})$", output)
        for oid, diff in zip(parts[::2], parts[1::2], strict=True):
            found[oid] = dict(_edits_in(diff))
    return found


def _edits_in(diff: str) -> Iterator[tuple[str, int]]:
    for file in diff.split("\ndiff --git "):
        header, _, hunks = file.partition("\n@@")
        paths = [path for path in re.findall(r"(?m)^(?:---|\+\+\+) (.*?)\t?$", header) if path != os.devnull]
        if paths:
            # A hunk's header names the function around it, which tells one `return None` from another.
            places = re.findall(r"(?m)^@@[^@]*@@(.*)", f"@@{hunks}")
            yield paths[-1], hash((*_CHANGED_LINE.findall(hunks), *dict.fromkeys(places)))
