"""`cargo test`."""

import re
from pathlib import PurePosixPath

from .protocol import Selection
from .shell import quoted

_ALL_TARGETS = ("--all-targets", "--tests", "--lib", "--bins", "--doc")


class CargoTest:
    name = "cargo test"
    command = re.compile(r"(?<!\S)(\S*/)?cargo( \+\S+)? test(?!\S)")
    suffixes: tuple[str, ...] = (".rs",)

    def select(self, words: list[str], selection: Selection) -> str:
        if not selection.files:
            return " ".join(words)
        split = words.index("--") if "--" in words else len(words)
        for_cargo = [word for word in words[:split] if word not in _ALL_TARGETS]
        for_tests = words[split + 1 :]
        targets = dict.fromkeys(_target(file, selection) for file in selection.files)
        if selection.all_names:
            for_tests += quoted("--exact", *selection.all_names)
        return " ".join([*for_cargo, *targets, *(["--", *for_tests] if for_tests else [])])


def _target(file: str, selection: Selection) -> str:
    """The option of cargo that builds the tests in a file."""
    parts = PurePosixPath(file).with_suffix("").parts
    if "src" in parts:
        package = PurePosixPath(*parts[: parts.index("src")])
        return "--lib" if selection.read(str(package / "src/lib.rs")) is not None else "--bins"
    if "tests" in parts[:-1]:
        return " ".join(quoted("--test", parts[parts.index("tests") + 1]))
    return "--tests"
