"""Narrower commands for a test check that is red even with the solution, the widest first."""

import json
import re
import shlex
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from ..model import Case, CheckResult

_MOST_LEFT_OUT = 20
_JS_RUNNER = re.compile(
    r"(?:^|&&|;)\s*((?:\w+=\S+ )*)(?:[^\s&;]+ )*?((?:mocha|jest|vitest|ava|tap|node --test)\b[^&;|]*)"
)
_SCRIPT = re.compile(r"(?:npm|pnpm|yarn|bun) (?:run )?([\w:-]+)$")
_TAKES_A_VALUE = re.compile(r"-[rcR]|--(require|config|file|import|loader|root|dir|(test-)?reporter)")


def narrower(red: CheckResult, tests: list[str], read: Callable[[str], bytes | None]) -> Iterator[str]:
    """`tests`: the hidden test files, from the workdir. `read` gives a file of the base from there."""
    if red.cases and "pytest" in red.run:
        yield from _pytest(red.run, red.cases, [path for path in tests if path.endswith(".py")])
    elif red.run.startswith("cargo test") and (names := [p.stem for p in map(PurePosixPath, tests)]):
        yield f"{red.run} {shlex.join(part for name in names for part in ('--test', name))}"
    elif red.run.startswith("go test"):
        yield f"go test {shlex.join(sorted({f'./{PurePosixPath(path).parent}' for path in tests}))}"
    elif runner := _js_runner(red.run, read):
        for files in dict.fromkeys([tuple(tests), *((path,) for path in tests)]):
            yield f"{runner} {shlex.join(files)}"


def _pytest(command: str, cases: list[Case], tests: list[str]) -> Iterator[str]:
    failed = sorted({_node_id(case) for case in cases if case.status == "failed"})
    broken = sorted({case.file or "" for case in cases if case.status == "broken"})
    passed = [_node_id(case) for case in cases if case.status == "passed"]
    # --deselect takes a prefix, so it could silently drop a test that matters.
    exact = not any(node.startswith(tuple(failed)) and node not in failed for node in passed)
    if exact and len(failed) + len(broken) <= _MOST_LEFT_OUT:
        left_out = [*(f"--deselect={node}" for node in failed), *(f"--ignore={file}" for file in broken)]
        yield f"{command} {shlex.join(left_out)}"
    runner = command[: command.index("pytest") + len("pytest")]
    if files := [path for path in tests if any(node.startswith(f"{path}::") for node in passed)]:
        if not any(node.partition("::")[0] in files for node in failed):
            yield f"{runner} {shlex.join(files)}"
        own = (node for node in passed if node.partition("::")[0] in files and node not in failed)
        yield f"{runner} {shlex.join(dict.fromkeys(own))}"


def _node_id(case: Case) -> str:
    """From JUnit's `tests.test_api.TestLogin::test_ok[1]` to the test function as pytest names it."""
    group, _, name = case.function.partition("::")
    file = case.file or ""
    classes = f".{group}.".partition(f".{PurePosixPath(file).stem}.")[2].split(".")
    return "::".join(filter(None, [file, *classes, name]))


def _js_runner(command: str, read: Callable[[str], bytes | None]) -> str | None:
    """The test script's runner with its options, and without its own list of files."""
    try:
        script = _SCRIPT.match(command)
        text = json.loads(read("package.json") or b"")["scripts"][script[1]] if script else command
        if not (found := _JS_RUNNER.search(text)):
            return None
        words = shlex.split(found[2])
    except (LookupError, TypeError, ValueError):
        return None
    kept = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if word[:1] == "-"
        or _TAKES_A_VALUE.fullmatch(before)
        or not re.search(r"[/*]|\.\w+$|^(tests?|spec)$", word)
    ]
    return f"{found[1]}{'' if kept[0] == 'node' else 'npx --no -- '}{shlex.join(kept)}"
