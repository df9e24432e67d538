"""How much of a solution its tests demand: leave parts of it out, and see whether they notice."""

import re
from collections.abc import Sequence
from math import sqrt
from pathlib import PurePosixPath

from ..text import some
from .commits import Commit
from .needs import Passes
from .parts import Part, new_definitions, parts_of, without
from .source_text import NAME, SourceText

_MOST_GROUPS = 6  # each may cost a run of the tests


def weaknesses(commit: Commit, passes: Passes) -> list[str]:
    """Why a patch that does much less than the solution would solve the task. The first reason suffices."""
    parts = parts_of(commit)
    working = [part for part in parts if part.size]
    if len(working) < 2:  # without its only part, the solution is the base
        return []

    helpers, uses = _helpers_and_uses(commit, working)
    if uses and passes(without(_in_old_code(working), parts, keep_definitions=True)):
        return [f"the new {some(helpers, 3)} alone passes the tests, without its use at {_places(uses)}"]

    asked_for = [part for part in working if _is_of_a_kind_named_in(commit.subject, part)]
    if 0 < len(asked_for) < len(working) and passes(without(asked_for, parts)):
        return [f"the tests pass without a kind of file that the message asks for ({_places(asked_for)})"]

    if missed := _missed_majority(working, parts, passes):
        return [f"the tests miss most of what the solution does: they pass without {_places(missed)}"]
    return []


def _missed_majority(working: Sequence[Part], parts: Sequence[Part], passes: Passes) -> list[Part]:
    """Parts that are over half of the solution, and that the tests pass without. Empty if none are found.

    The largest go first, and what is not missed stays out. It ends as soon as either side has its half.
    """
    half = _weight(working) / 2
    needed: list[Part] = []
    missed: list[Part] = []
    for group in sorted(_groups(working), key=_weight, reverse=True):
        is_missed = passes(without([*missed, *group], parts))
        (missed if is_missed else needed).extend(group)
        if _weight(missed) > half:
            return missed
        if _weight(needed) >= half:
            break
    return []


def _weight(parts: Sequence[Part]) -> float:
    """A long part counts for more than a short one, but does not outweigh many changes in other places."""
    return sum(sqrt(part.size) for part in parts)


def _groups(parts: Sequence[Part]) -> list[list[Part]]:
    """The parts, with the smallest neighbours joined until few are left. Those of one file join first."""
    groups = [[part] for part in parts]

    def cost(index: int) -> tuple[bool, float]:
        first, second = groups[index : index + 2]
        return first[-1].file != second[0].file, _weight(first + second)

    while len(groups) > _MOST_GROUPS:
        index = min(range(len(groups) - 1), key=cost)
        groups[index] += groups.pop(index + 1)
    return groups


def _helpers_and_uses(commit: Commit, parts: Sequence[Part]) -> tuple[list[str], list[Part]]:
    """The new definitions that both the tests and old functions use, and the parts in which those do."""
    tested = {name for file in commit.test_files for name in SourceText.of(file).added_names}
    new = {each.name for file in commit.code_files for each in new_definitions(file)} & tested
    helpers: set[str] = set()
    uses = []
    for part in parts:
        code = SourceText.of(part.file).statements_in(_lines_in_old_functions(part))
        if used := new.intersection(NAME.findall("\n".join(code))):
            helpers |= used
            uses.append(part)
    return [f"`{name}`" for name in sorted(helpers)], uses


def _in_old_code(parts: Sequence[Part]) -> list[Part]:
    return [part for part in parts if _lines_in_old_functions(part) or not part.new]


def _lines_in_old_functions(part: Part) -> list[int]:
    source = SourceText.of(part.file)
    functions = source.lines_of(source.marked("function") | source.marked("local"))
    new = source.lines_of(each.node for each in new_definitions(part.file))
    return sorted(functions.intersection(part.new) - new) if part.file.before else []


def _is_of_a_kind_named_in(subject: str, part: Part) -> bool:
    """Whether the subject names the language of a file with no grammar, as "CSS" does that of `a.scss`."""
    suffix = PurePosixPath(part.file.path).suffix
    words = re.findall(r"\w{3,}", subject.lower())
    return SourceText.of(part.file).grammar is None and suffix.endswith(tuple(words))


def _places(parts: Sequence[Part]) -> str:
    return some([part.place for part in parts], 4)
