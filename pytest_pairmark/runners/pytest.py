"""pytest."""

import re

from .protocol import Selection
from .shell import quoted, without_paths

SETTINGS = ("pyproject.toml", "pytest.ini", "pytest.toml", "tox.ini", "setup.cfg")
_TAKES_A_PATH = r"-[ckmopW]|--(cov(-\S+)?|deselect|ignore(-glob)?|rootdir|confcutdir|basetemp|junit-?xml|ds)"
_QUICK = ["--assert=plain", "--tb=line"]


class Pytest:
    name = "pytest"
    command = re.compile(r"(?<!\S)(\S*/)?py\.?test(?!\S)")
    suffixes: tuple[str, ...] = (".py",)

    def select(self, words: list[str], selection: Selection) -> str:
        arguments = without_paths(words[1:], _TAKES_A_PATH) if selection.files else words[1:]
        if _measures_coverage(words, selection):
            arguments.append("--no-cov")  # a part of the suite cannot meet a coverage threshold
        if selection.quick:
            arguments += _QUICK
        tests = []
        for file in selection.files:
            functions = [name.partition("[")[0] for name in selection.names.get(file, [])]
            tests += [f"{file}::{function}" for function in dict.fromkeys(functions)] or [file]
        return " ".join([words[0], *quoted(*tests), *arguments])


def _measures_coverage(words: list[str], selection: Selection) -> bool:
    if any(word.startswith("--cov") for word in words):
        return True
    # An option of pytest-cov within `addopts`, which goes on until a line starts another key.
    option = re.compile(rb"(?m)^addopts\b(?:[^\n#]|(?:#.*)?\n(?![\w\[]))*?--cov\b")
    return any(option.search(selection.read(name) or b"") for name in SETTINGS)
