"""Getting per-test results from whatever runners a command starts, with nothing added to the project."""

import io
import json
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from ..model import Case
from .known import RUNNERS, declares_tests
from .pipes import listening, reports_in
from .protocol import TestRunner
from .pytest import read_junit_of_pytest
from .reports import Report, source_of
from .stand_ins import write_stand_in

_REPORTERS = Path(__file__).with_name("reporters")
_PACKAGE = "pairmark_reporters"
_SITECUSTOMIZE = """
with open(__file__.rpartition("/")[0] + "/pairmark_reporters/startup.py", "rb") as source:
    exec(compile(source.read(), "<pairmark_reporters.startup>", "exec"))
start(__file__.rpartition("/")[0])
"""
# For a pytest that cannot import our plugin, as under `python -I`. A second one would overwrite a file.
# pytest expands the variable only where it is set, so one that a test starts writes elsewhere.
_JUNIT = "junit${PYTEST_CURRENT_TEST}.xml"
_RUN_ALL = "--continue-on-collection-errors --maxfail=0"
# A task runner that replays a cached log runs no tests.
_NO_CACHED_RUNS = {"TURBO_FORCE": "true", "NX_SKIP_NX_CACHE": "true"}


@dataclass
class Recording:
    """`reports` is filled once the block of `recording` has ended."""

    variables: dict[str, str]  # for the command
    reports: list[Report] = field(default_factory=list)  # in the order of the runs


@contextmanager
def recording(top: Path, workdir: Path, environment: Mapping[str, str]) -> Iterator[Recording]:
    """Record the tests of a command that runs in this block. `environment` is what it would otherwise get."""
    # Beside the tree, which is all that a sealed check can see and write.
    folder = Path(tempfile.mkdtemp(prefix="pairmark-", dir=top.parent))
    try:
        with listening(folder / "pipe") as heard, listening(folder / _JUNIT) as junit:
            pytest_options = f"--junitxml={shlex.quote(str(folder / _JUNIT))} {_RUN_ALL}"
            added = {"PATH": (str(folder / "bin"), os.pathsep), "PYTEST_ADDOPTS": (pytest_options, " ")}
            for runner in RUNNERS:
                added |= runner.variables(folder / _PACKAGE)
            _install(folder, added, environment.get("PATH", os.defpath))
            record = Recording(_NO_CACHED_RUNS | _variables(added, environment))
            yield record
        record.reports += _read_reports(reports_in(bytes(heard)), folder / "results", top)
        documents = re.split(rb"(?=<\?xml )", bytes(junit))
        record.reports += [read_junit_of_pytest(io.BytesIO(xml), top, workdir) for xml in documents if xml]
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _variables(added: dict[str, tuple[str, str]], environment: Mapping[str, str]) -> dict[str, str]:
    variables = {}
    for name, (text, separator) in added.items():
        own = environment.get(name, os.defpath if name == "PATH" else "")
        variables[name] = f"{text}{separator}{own}" if own else text
    return variables


def _install(folder: Path, added: dict[str, tuple[str, str]], search_path: str) -> None:
    package = folder / _PACKAGE
    for each in (package, folder / "bin", folder / "results"):
        each.mkdir()
    for name, content in _reporter_files().items():
        (package / name).write_bytes(content)
    (package / "go_test.sh").chmod(0o755)
    (folder / "sitecustomize.py").write_text(_SITECUSTOMIZE)
    (folder / "added.json").write_text(json.dumps(added))
    assignments = [f"added_{name}={shlex.quote(text)}\n" for name, (text, _) in added.items()]
    removals = [f"remove {name} \"$added_{name}\" '{added[name][1]}'\n" for name in added if name != "PATH"]
    (folder / "added.sh").write_text("".join([*assignments, "remove_variables() {\n", *removals, "}\n"]))
    for program in {program for runner in RUNNERS for program in runner.programs}:
        if shutil.which(program, path=search_path):  # one that is not installed must stay so
            write_stand_in(folder, program)


@cache
def _reporter_files() -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in _REPORTERS.glob("*.*")}


def _read_reports(piped: Mapping[str, bytes], results: Path, top: Path) -> Iterator[Report]:
    """Those from the pipe, then those of the runners whose own output is copied to a file."""
    with tempfile.TemporaryDirectory() as received:
        for name, content in piped.items():
            for runner in RUNNERS:
                if name.startswith(f"{runner.key}-") and not runner.reports_by_output:
                    Path(received, "report").write_bytes(content)
                    yield _read(runner, Path(received, "report"), top)
    files = [path for path in results.glob("*") if path.is_file()]
    for path in sorted(files, key=lambda path: path.stat().st_mtime_ns):
        for runner in RUNNERS:
            if path.name.startswith(f"{runner.key}-") and runner.reports_by_output:
                yield _read(runner, path, top)


def _read(runner: TestRunner, path: Path, top: Path) -> Report:
    report = runner.read(path, top)
    return replace(report, cases=[_unless_a_helper(case, top) for case in report.cases])


def _unless_a_helper(case: Case, top: Path) -> Case:
    """A file with no tests in it that did not load owes none once it does."""
    if case.whole_file and case.file and not declares_tests(case.file, source_of(top / case.file)):
        return case.but(whole_file=False)
    return case
