"""Running one check, with per-test results where they can be had."""

import io
import os
import re
import shlex
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from ..model import Check, CheckResult
from ..process import Exit
from ..runners.junit import read_cases
from ..text import tail
from ..workspace.tree import Tree

LOG_TAIL = 2000
_OWN_JUNIT = re.compile(r"""pytest\b.*--junit-?xml[= ]["']?([^\s"';&|$]+)""")


def run_check(check: Check, tree: Tree) -> CheckResult:
    junit = check.junit or ((found := _OWN_JUNIT.search(check.run)) and found[1])
    for stale in _matches(tree, junit):
        stale.unlink()
    with _pytest_reports(tree) as (options, reports):
        ended = tree.stream(check.run, env={"CI": "true", "PYTEST_ADDOPTS": options})
    written = [path.read_bytes() for path in _matches(tree, junit)]
    cases = read_cases(map(io.BytesIO, written or reports), tree.path, tree.workdir, ended.code == 0)
    return CheckResult(
        status=status_of(ended),
        log=tail(tree.step.stdout, LOG_TAIL),
        seconds=ended.seconds,
        exit_code=None if ended.timed_out else ended.code,
        cases=cases,
    )


def status_of(ended: Exit) -> Literal["passed", "failed", "timed_out"]:
    return "timed_out" if ended.timed_out else "failed" if ended.code else "passed"


def _matches(tree: Tree, pattern: str | None) -> list[Path]:
    if not pattern:
        return []
    path = tree.workdir / pattern
    return sorted(each for each in Path("/").glob(str(path.relative_to("/"))) if each.is_file())


@contextmanager
def _pytest_reports(tree: Tree) -> Iterator[tuple[str, list[bytes]]]:
    """Options that make any pytest below a command report to us, and the reports once it has ended.

    They go to a named pipe, because a second pytest in the same command would overwrite a file.
    pytest expands the variable in its name only where it is set, so one that a test starts writes elsewhere.
    """
    pipe = tree.path.parent / "junit${PYTEST_CURRENT_TEST}.xml"
    pipe.unlink(missing_ok=True)
    os.mkfifo(pipe)
    reports: list[bytes] = []
    holder = os.open(pipe, os.O_RDWR)  # the reader sees no end between two writers
    with pipe.open("rb") as reader:
        listener = threading.Thread(target=lambda: reports.extend(re.split(rb"(?=<\?xml )", reader.read())))
        listener.daemon = True
        listener.start()
        try:
            # One file that fails to import would otherwise hide every other test.
            yield f"--junitxml={shlex.quote(str(pipe))} --continue-on-collection-errors --maxfail=0", reports
        finally:
            os.close(holder)
            listener.join()
            pipe.unlink(missing_ok=True)
