"""pytest."""

import os
import re
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO

from ..model import Case
from .junit import read_junit
from .protocol import Selection, TestRunner
from .reports import Report
from .shell import quoted, without_paths, words_of

SETTINGS = ("pyproject.toml", "pytest.ini", "pytest.toml", "tox.ini", "setup.cfg")
_TAKES_A_PATH = r"-[ckmopW]|--(cov(-\S+)?|deselect|ignore(-glob)?|rootdir|confcutdir|basetemp|junit-?xml|ds)"
_WORKERS = re.compile(r"(?<!\S)(-n ?|--numprocesses[= ])(\d+|auto|logical)(?!\S)")
_DIRECT = re.compile(r"((\S*python[\d.]*( -\w)* -m|uv run|poetry run) )?(\S*/)?pytest\b(?!.*--version)")
_QUICK = ["--assert=plain", "--tb=line"]


class Pytest(TestRunner):
    name = "pytest"
    key = "pytest"
    command = re.compile(r"(?<!\S)(\S*/)?py\.?test(?!\S)")
    suffixes = (".py",)
    test_names = "test_*.py *_test.py"
    configuration = """
        conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml
        /pytest.py /pytest/__*__.py /*.dist-info/entry_points.txt
    """
    not_installed = r": No module named (?:pytest|mypy|ruff|flake8|black)$"
    junit_option = r"""pytest\b.*--junit-?xml[= ]["']?([^\s"';&|$]+)"""
    programs = ("pytest", "python", "python3")
    usual_command = "python -m pytest"

    def variables(self, reporters: Path) -> dict[str, tuple[str, str]]:
        """The `sitecustomize` beside the reporters serves unittest too."""
        return {"PYTHONPATH": (str(reporters.parent), os.pathsep)}

    def surely_runs_tests(self, line: str) -> bool:
        return bool(_DIRECT.match(line)) and not re.search(r"[|;]|--co\b|--collect-only", line)

    def select(self, words: list[str], selection: Selection) -> str:
        arguments = without_paths(words[1:], _TAKES_A_PATH) if selection.files else words[1:]
        if selection.files:  # starting xdist's workers takes longer than a few tests
            arguments = words_of(_WORKERS.sub("", " ".join(arguments)))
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


def read_junit_of_pytest(xml: IO[bytes], top: Path, workdir: Path) -> Report:
    """pytest's own JUnit XML, with the ids that our plugin would have given."""
    report = read_junit(xml, "the XML of pytest", top, workdir)
    return replace(report, cases=[_with_node_id(case) for case in report.cases])


def _with_node_id(case: Case) -> Case:
    """From `tests.test_api.TestLogin::test_ok[1]` to `tests/test_api.py::TestLogin::test_ok[1]`."""
    if case.file is None:
        return case
    if case.whole_file:
        return case.but(id=case.file)
    group, _, name = case.id.partition("::")
    classes = f".{group}.".partition(f".{PurePosixPath(case.file).stem}.")[2].split(".")
    return case.but(id="::".join(part for part in (case.file, *classes, name) if part))
