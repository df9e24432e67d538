"""Whether checks can tell anything: they exist, they test the tree's code, and they own up to failures."""

import json
import re

from ..errors import PairmarkError
from ..model import Check, CheckResult, Task
from ..text import one_line, plain, some
from ..workspace.template import RepoTemplate
from ..workspace.tree import Tree
from .excuses import excuse, with_cases
from .kinds import is_listed

_DIRECT_PYTEST = re.compile(
    r"((\S*python[\d.]*( -\w)* -m|uv run|poetry run) )?(\S*/)?pytest\b(?!.*--version)"
)
_NO_SUCH_COMMAND = re.compile(
    r"(?m)(?:: No module named (?:pytest|mypy|ruff|flake8|black)"
    r"|^make: \*\*\* No rule to make target '[\w-]+'\.  Stop\.)$"
)
_NO_SUCH_SCRIPT = re.compile(r'(?m)Missing script:|^error Command "[^"]+" not found')
_NOT_THE_PROJECT = {
    "benchmarks",
    "conftest",
    "doc",
    "docs",
    "examples",
    "scripts",
    "setup",
    "test",
    "tests",
    "tools",
}
_FIND_IMPORTS = """
import sys
del sys.path[0]
import importlib.util, json, os
specs = {name: importlib.util.find_spec(name) for name in sys.argv[1:] if name not in sys.modules}
print(json.dumps({name: os.path.realpath(s.origin) for name, s in specs.items() if s and s.has_location}))
"""


def held_to_account(check: Check, result: CheckResult, on_base: CheckResult | None) -> CheckResult:
    """A check that exits 0 has still failed if its tests did, or if it left none of the results it owes."""
    result = excuse(result, on_base.excused_tests if on_base else [])
    cases = result.cases
    failed = [case.id for case in cases or () if case.red]
    if cases is not None:
        result = with_cases(result, cases, on_base)
    # A result that a hook made has no exit code, and owes only what the same hook gave for the base.
    # A pytest that ran its tests on the base (exit 1) and reported none has its reports switched off.
    reports = check.junit or (on_base and on_base.exit_code != 1 and _runs_pytest(check))
    owed = (on_base and on_base.cases) or (result.exit_code == 0 and reports)
    if result.passed and failed:
        return result.but(status="failed", note=f"it exited 0, but {some(failed, 3)} failed")
    if result.passed and owed and not cases and not (on_base and on_base.passed and not on_base.cases):
        return result.but(status="failed", note="it exited 0, but left no per-test results")
    return result


def _runs_pytest(check: Check) -> bool:
    return _DIRECT_PYTEST.match(check.run) is not None and not re.search(
        r"[|;]|--co\b|--collect-only", check.run
    )


def refuse_unsound(task: Task, check: Check, on_base: CheckResult) -> None:
    """Stop before money is spent on a check that no patch could pass."""
    if check.optional or on_base.passed:
        return
    log = plain(on_base.log)
    script_to_come = is_listed("package.json", task.allow) or is_listed(
        f"{task.workdir}/package.json", task.allow
    )
    if (
        on_base.exit_code in (126, 127)
        or _NO_SUCH_COMMAND.search(log)
        or (_NO_SUCH_SCRIPT.search(log) and not script_to_come)
    ):
        raise PairmarkError(
            f"the command of check `{check.name}` ({one_line(check.run)}) does not exist in a tree: "
            f"{one_line(log[-400:], 400)}\n"
            f"Install the project's dependencies in {task.repo}, or fix `checks`."
        )
    if check.junit and on_base.exit_code == 0 and on_base.cases is None:
        raise PairmarkError(
            f"check `{check.name}` wrote no JUnit XML to {check.junit}: make it do so, or take `junit` out"
        )


def refuse_outside_imports(task: Task, template: RepoTemplate, tree: Tree, checks: list[Check]) -> None:
    """Tests that import the project from outside the tree would give every patch the same result."""
    if not (tree.env.get("VIRTUAL_ENV") and (modules := _modules(template, task.workdir))):
        return
    found = tree.run(["python", "-c", _FIND_IMPORTS, *modules]).stdout.splitlines()
    configured = any(b"pythonpath" in (template.read(path) or b"") for path in _pytest_settings(task.workdir))
    bare_pytest = any(check.run.startswith("pytest") for check in checks)
    for name, origin in json.loads(found[-1] if found else "{}").items():
        in_checkout = origin.startswith(f"{task.repo}/") and "/site-packages/" not in origin
        installed = "/site-packages/" in origin and not configured and (modules[name] or bare_pytest)
        elsewhere = (
            "/site-packages/" not in origin and modules[name] and not origin.startswith(f"{tree.path}/")
        )
        if in_checkout or installed or (elsewhere and "/lib/python" not in origin):
            raise PairmarkError(
                f"in a tree, `import {name}` finds {origin}, so the checks would not test the agents' code: "
                f"install the project from {task.repo} as editable (`pip install -e .`)"
            )


def _modules(template: RepoTemplate, workdir: str) -> dict[str, bool]:
    """The project's top-level names, and whether each lies in a src folder."""
    start = "" if workdir == "." else f"{workdir}/"
    layout = re.compile(rf"{re.escape(start)}(src/)?([A-Za-z_]\w*)(?:/__init__)?\.py")
    found = filter(None, map(layout.fullmatch, template.files))
    return {match[2]: bool(match[1]) for match in found if match[2] not in _NOT_THE_PROJECT}


def _pytest_settings(workdir: str) -> list[str]:
    names = ("pyproject.toml", "pytest.ini", "pytest.toml", "tox.ini", "setup.cfg")
    return [*names, *(f"{workdir}/{name}" for name in names)]
