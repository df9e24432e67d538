"""Django's runner, `manage.py test`. It builds on unittest, whose reporter serves it too."""

import posixpath
import re
from pathlib import PurePosixPath

from .protocol import Selection, TestRunner
from .shell import quoted

_TAKES_A_VALUE = re.compile(
    r"-[kpv]|-t|--(pattern|settings|pythonpath|testrunner|top-level-directory|(exclude-)?tag|verbosity"
    r"|configuration|durations)"
)
_MAY_TAKE_A_NUMBER = ("--parallel", "--shuffle")


class Django(TestRunner):
    name = "Django's runner"
    key = "django"
    command = re.compile(r"(?<!\S)(\S*/)?(manage\.py|django-admin) test(?!\S)|(?<=-m )django test(?!\S)")
    suffixes = (".py",)
    test_names = "test_*.py tests.py"

    def select(self, words: list[str], selection: Selection) -> str:
        if not selection.files:
            return " ".join(words)
        root = posixpath.dirname(words[0]) if words[0].endswith("manage.py") else ""
        labels = []
        for file in selection.files:
            module = _module(posixpath.relpath(file, root or "."), selection)
            names = [name.partition("[")[0].replace("::", ".") for name in selection.names.get(file, [])]
            labels += [f"{module}.{name}" for name in dict.fromkeys(names)] or [module]
        # Without --noinput, it asks what to do with a test database that a stopped run has left.
        options = [word for word in _options(words[2:]) if word != "--noinput"]
        return " ".join([*words[:2], *quoted(*labels), *options, "--noinput"])


def _module(file: str, selection: Selection) -> str:
    parts = PurePosixPath(file).with_suffix("").parts
    is_in_src = parts[0] == "src" and selection.read("src/__init__.py") is None
    return ".".join(parts[1:] if is_in_src else parts)


def _options(arguments: list[str]) -> list[str]:
    """The arguments less the labels, and less `--parallel`, which copies the database for each process."""
    kept = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        is_number = before in _MAY_TAKE_A_NUMBER and (word.isdigit() or word == "auto")
        if word.startswith("--parallel") or (is_number and before == "--parallel"):
            continue
        if word.startswith("-") or is_number or _TAKES_A_VALUE.fullmatch(before):
            kept.append(word)
    return kept
