"""Narrower commands for a test check that is red even with the solution, the widest first."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from ..grading.kinds import Read
from ..model import Case, CheckResult

_MOST_LEFT_OUT = 20
_MOST_TRIED_ALONE = 3
_JS_RUNNER = re.compile(
    r"(?:^|&&|;)\s*((?:\w+=\S+ )*)(?:[^\s&;]+ )*?((?:mocha|jest|vitest|ava|tap|node --test)\b[^&;|]*)"
)
_SCRIPT = re.compile(r"(npm|pnpm|yarn|bun) (?:run )?([\w:-]+)$")
_TAKES_A_VALUE = re.compile(r"-[rcR]|--(require|config|file|import|loader|root|dir|(test-)?reporter)")
_NAMES_TESTS = re.compile(r"[/*]|\.\w+$|^(tests?|spec)$")


def narrower(red: CheckResult, tests: list[str], read: Read) -> Iterator[str]:
    """`tests`: the hidden test files, from the workdir. `read` gives a file of the base from there."""
    if red.cases and "pytest" in red.run:
        yield from _pytest(red.run, red.cases, [path for path in tests if path.endswith(".py")])
    elif red.run.startswith("cargo test") and (names := [p.stem for p in map(PurePosixPath, tests)]):
        yield f"{red.run} {shlex.join(part for name in names for part in ('--test', name))}"
    elif red.run.startswith("go test"):
        yield f"go test {shlex.join(sorted({f'./{PurePosixPath(path).parent}' for path in tests}))}"
    else:
        yield from _javascript(red.run, tests, read)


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


def _javascript(command: str, tests: list[str], read: Read) -> Iterator[str]:
    script, scripts = _SCRIPT.match(command), _scripts(".", read) or {}
    name = script[2] if script else "test"
    # In a workspace, `pretest` often builds what the tests import.
    openings = [f"{script[1]} run pre{name} && ", ""] if script and f"pre{name}" in scripts else [""]
    for files in dict.fromkeys([tuple(tests), *((path,) for path in tests[:_MOST_TRIED_ALONE])]):
        steps = []
        for package, own in _by_package(files, read).items():
            line = (_scripts(package, read) or {}).get(name, "") if script or package != "." else command
            if runner := _js_runner(str(line)):
                step = f"{runner} {shlex.join(own)}"
                steps.append(step if package == "." else f"(cd {shlex.quote(package)} && {step})")
        yield from (opening + " && ".join(steps) for opening in openings if steps)


def _by_package(files: Iterable[str], read: Read) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for file in map(PurePosixPath, files):
        package = next((folder for folder in file.parents if _scripts(str(folder), read)), file.parents[-1])
        groups.setdefault(str(package), []).append(str(file.relative_to(package)))
    return groups


def _scripts(package: str, read: Read) -> dict[str, object] | None:
    try:
        return dict(json.loads(read(f"{package}/package.json") or b"")["scripts"])
    except (LookupError, TypeError, ValueError):
        return None


def _js_runner(line: str) -> str | None:
    """A script's test runner with its options, and without its own list of files."""
    if not (found := _JS_RUNNER.search(line)):
        return None
    words = re.findall(r"""(?:'[^']*'|"[^"]*"|\S)+""", found[2])
    kept = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if word[0] == "-" or _TAKES_A_VALUE.fullmatch(before) or not _NAMES_TESTS.search(word)
    ]
    return f"{found[1]}{'' if kept[0] == 'node' else 'npx --no -- '}{' '.join(kept)}"
