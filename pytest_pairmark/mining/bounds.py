"""The limits that a commit's tests set, such as a longest line. A solution need not name them."""

import re

from ..ecosystems import kinds
from ..text import one_line
from .commits import Commit
from .mutations import Mutation
from .source_text import SourceText

_NUMBER = r"(?P<number>\d[\d_]*(?:\.\d+)?)"
_BOUNDS = [
    re.compile(
        rf"\b(?:assert|expect|ok\(|should).*[^-=<>] [<>]=? {_NUMBER}"
    ),  # as in `assert len(line) < 80`
    re.compile(rf"\b(?:assert\.?(?:Less|Greater)\w*|assert_operator)\b.*, {_NUMBER}\)?;?$"),
    re.compile(rf"(?:toBe(?:Less|Greater)Than\w*|\.(?:below|above|least|most)|(?i:num_?queries))\({_NUMBER}"),
]
_NO_CHOICE = ("0", "1")
_LINE_LENGTH = 160


def tested_bounds(commit: Commit) -> list[Mutation]:
    """One for each number, with the first assertion that has it. They need no run."""
    sources = [SourceText.of(file) for file in commit.test_files if kinds.is_test_code(file.path)]
    assertions: dict[str, str] = {}
    for source in sources:
        code_lines = source.code.split("\n")
        for number in sorted(source.added_lines):
            code = code_lines[number - 1].rstrip()
            for found in filter(None, (bound.search(code) for bound in _BOUNDS)):
                assertions.setdefault(found["number"], one_line(source.lines[number - 1], _LINE_LENGTH))
    return [
        Mutation(f"a result within the bound of `{line}`", [], words=number, certain=True, is_detail=True)
        for number, line in assertions.items()
        if number not in _NO_CHOICE
    ]
