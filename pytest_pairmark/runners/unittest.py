"""unittest, from Python's standard library."""

import re
import shlex
from pathlib import PurePosixPath

from .protocol import Selection, TestRunner
from .shell import quoted

_FLAGS = re.compile(r"-[bcfqv]+|--(buffer|catch|failfast|locals|quiet|verbose)")


class Unittest(TestRunner):
    name = "unittest"
    key = "unittest"
    command = re.compile(r"(?<=-m )unittest(?!\S)")
    suffixes = (".py",)
    test_names = "test_*.py tests.py"
    programs = ("python", "python3")

    def select(self, words: list[str], selection: Selection) -> str:
        if not selection.files:
            return " ".join(words)
        flags = [word for word in words[1:] if _FLAGS.fullmatch(word)]
        # Discovery puts its start folder on the import path, which naming a file would not do.
        if "discover" in words and len(selection.files) == 1:
            return " ".join([*_discovery(words, selection.files[0]), *_filters(selection)])
        return " ".join([words[0], *flags, *_filters(selection), *quoted(*selection.files)])


def _discovery(words: list[str], file: str) -> list[str]:
    """The same discovery, with a pattern that fits one file."""
    return [*words, "-p", shlex.quote(PurePosixPath(file).name)]


def _filters(selection: Selection) -> list[str]:
    filters = []
    for name in selection.all_names:
        filters += quoted("-k", "*." + name.partition("[")[0].replace("::", "."))
    return filters
