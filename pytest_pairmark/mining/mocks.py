"""Calls that a solution starts to make, and that its tests replace. No other way to do it can pass."""

import re

from .commits import Commit
from .mutations import Mutation
from .parts import new_definitions
from .source_text import NAME, SourceText

# As in `patch("yaml.safe_load")`, `patch.object(yaml, "safe_load")` or `spyOn(fs, "readFile")`.
_REPLACED = re.compile(
    r"""\b(?:patch(?:\.object)?|setattr|spyOn|stub)\((?:\s*[\w.]+,)?\s*["'][\w.]*?(\w+)["']"""
)


def mocked_calls(commit: Commit) -> list[Mutation]:
    """One for each, which needs no run. To list it in the prompt would give the edit away."""
    replaced = {name for file in commit.test_files for name in _REPLACED.findall(file.added_text)}
    used = {name for file in commit.code_files for name in SourceText.of(file).added_names}
    known = {name for file in commit.code_files for name in NAME.findall(file.before or "")}
    offered = {each.name for file in commit.code_files for each in new_definitions(file)}
    return [
        Mutation(
            f"the very call of `{name}` that they mock", [], words=name, certain=True, can_be_listed=False
        )
        for name in sorted((replaced & used) - known - offered)
    ]
