"""A patch beside its task's solution: its size, its files, and how much of it is a copy."""

from collections import Counter
from typing import NamedTuple

from ..model import AgainstSolution, FileChange
from ..text import decode
from ..workspace.patch import Patch
from .kinds import Kinds

# Two authors may well write a short fix alike.
_LONG_LINES = 20
_COPIED_SHARE = 0.9


class Likeness(NamedTuple):
    figures: AgainstSolution | None = None
    copied_long_solution: bool = False


def likeness(patch: Patch, solution: Patch, kinds: Kinds) -> Likeness:
    """Compare their source files. There are no figures if the solution changes no line of source."""
    own, reference = _source_files(patch, kinds), _source_files(solution, kinds)
    if not _changed_lines(reference):
        return Likeness()
    wanted = _new_lines(solution, reference)
    copied = (wanted & _new_lines(patch, own)).total() / (wanted.total() or 1)
    figures = AgainstSolution(
        size_ratio=round(_changed_lines(own) / _changed_lines(reference), 3),
        extra_files=len({file.base_path for file in own} - set(solution.paths)),
        copied=round(copied, 3),
    )
    return Likeness(figures, wanted.total() >= _LONG_LINES and copied >= _COPIED_SHARE)


def _source_files(patch: Patch, kinds: Kinds) -> list[FileChange]:
    return [file for file in patch.files if file.added is not None and kinds.is_source(file.path)]


def _changed_lines(files: list[FileChange]) -> int:
    return sum((file.added or 0) + (file.removed or 0) for file in files)


def _new_lines(patch: Patch, files: list[FileChange]) -> Counter[str]:
    """The lines that these files gain. One that is only moved or indented anew is not new."""
    before, after = Counter[str](), Counter[str]()
    for file in files:
        before.update(_lines(patch.before(file.base_path)))
        after.update(_lines(patch.after(file.path)))
    return after - before


def _lines(content: bytes | None) -> list[str]:
    """Those with a word in them: any two patches share blank lines and brackets."""
    return [line.strip() for line in decode(content).splitlines() if any(map(str.isalnum, line))]
