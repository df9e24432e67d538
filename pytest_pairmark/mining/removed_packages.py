"""A base that needs a package which its commit removes, and which is therefore not installed today.

Its tests fail for want of that package, whatever else a patch gets right.
"""

import re

from ..grading.install import is_declaration
from .commit_runner import TestRun
from .commits import Commit
from .drops import DroppedError, Reason

_NAME = r"[\w@/.-]+"
_NOT_FOUND = rf"(?:Cannot find (?:module|package)|No module named) '({_NAME})'"


def refuse_removed_package(commit: Commit, on_base: TestRun) -> None:
    """Raise DroppedError if the base's tests miss a package that the commit no longer declares."""
    output = [case.message for case in on_base.cases] + [result.log for result in on_base.results]
    not_found = set(re.findall(_NOT_FOUND, "\n".join(output)))
    for path in filter(is_declaration, commit.rest):
        removed = _names(commit.before(path)) - _names(commit.after(path))
        if missing := not_found & removed:
            raise DroppedError(Reason.CANNOT_RUN, f"its base needs {min(missing)}, which is not installed")


def _names(declaration: bytes | None) -> set[str]:
    return set(re.findall(_NAME, (declaration or b"").decode(errors="replace")))
