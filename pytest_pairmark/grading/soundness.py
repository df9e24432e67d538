"""Whether checks can tell anything: they exist, they test the tree's code, and they own up to failures."""

import re

from ..errors import PairmarkError
from ..model import Check, CheckResult, Task
from ..runners import RUNNERS
from ..runners.calls import NO_SUCH_SCRIPT, SCRIPTS, Place, find_calls
from ..runners.protocol import Read
from ..text import one_line, plain, some
from .cases import excuse, with_cases
from .globs import is_listed

_NO_SUCH_TARGET = r"^make: \*\*\* No rule to make target '[\w-]+'\.  Stop\.$"
_NO_SUCH_COMMAND = re.compile(
    "|".join([_NO_SUCH_TARGET, *(runner.not_installed for runner in RUNNERS if runner.not_installed)]),
    re.MULTILINE,
)
# From a shell below a package manager, whose own exit code may not be the shell's 127.
_NO_SUCH_PROGRAM = re.compile(
    r"(?m)^\S*sh: (?:(?:line )?\d+: )?\S+: (?:command )?not found$|^command not found: "
)


def fail_false_pass(check: Check, result: CheckResult, on_base: CheckResult | None) -> CheckResult:
    """A check that exits 0 has still failed if its tests did, or if it left none of the results it owes."""
    if on_base:
        result = excuse(result, on_base.excused_tests)
    if result.cases is not None:
        result = with_cases(result, result.cases, on_base)
    if not result.passed:
        return result
    failed = [case.id for case in result.cases or () if case.red]
    if failed:
        return result.but(status="failed", note=f"it exited 0, but {some(failed, 3)} failed")
    has_results = result.cases or (result.cases is not None and result.excused_tests)
    if not has_results and _owes_results(check, result, on_base):
        why = f": {result.results_problem}" if result.results_problem else ""
        return result.but(status="failed", note=f"it exited 0, but left no per-test results{why}")
    return result


def _owes_results(check: Check, result: CheckResult, on_base: CheckResult | None) -> bool:
    if on_base and on_base.cases:
        return True
    # A result that a hook made has no exit code, and owes only what the same hook gave for the base.
    if result.exit_code is None or (on_base and on_base.passed):
        return False
    if check.junit:
        return True
    # A runner that ran its tests on the base (exit 1) and reported none cannot be reached by our reporters.
    if on_base is None or on_base.exit_code == 1:
        return False
    return any(runner.surely_runs_tests(check.run) for runner in RUNNERS)


def note_on_results(task: Task, check: Check, on_base: CheckResult, read: Read) -> str | None:
    """What the user should know if a check should have given per-test results on the base, and did not."""
    if on_base.results_problem:
        return f"Check `{check.name}` on the base: {on_base.results_problem}."
    if on_base.cases is not None or on_base.exit_code is None:
        return None
    call = next(find_calls(check.run, Place(task.workdir), read), None)
    if call and on_base.passed:
        cause = f"If {call.runner.name} has tests to run there, give the check a `junit`."
    elif call:
        cause = f"It may have failed before {call.runner.name} started; if not, give it a `junit`."
    elif task.checks is None and not check.optional:
        cause = "If its runner can write JUnit XML, list it in `checks` with a `junit`."
    else:
        return None
    return (
        f"Check `{check.name}` gave no per-test results on the base, so a skipped test may go unseen. {cause}"
    )


def is_not_installed(on_base: CheckResult) -> bool:
    """Whether a check failed because its program is missing."""
    if on_base.passed or on_base.cases:
        return False
    return _command_is_missing(on_base) or _NO_SUCH_PROGRAM.search(plain(on_base.log)) is not None


def _command_is_missing(result: CheckResult) -> bool:
    return result.exit_code in (126, 127) or _NO_SUCH_COMMAND.search(plain(result.log)) is not None


def refuse_unsound(task: Task, check: Check, on_base: CheckResult) -> None:
    """Stop before money is spent on a check that no patch could pass."""
    if check.optional or on_base.passed:
        return
    log = plain(on_base.log)
    may_add_scripts = any(is_listed(path, task.allow) for path in (SCRIPTS, f"{task.workdir}/{SCRIPTS}"))
    if _command_is_missing(on_base) or (NO_SUCH_SCRIPT.search(log) and not may_add_scripts):
        raise PairmarkError(
            f"the command of check `{check.name}` ({one_line(check.run)}) does not exist in a tree: "
            f"{one_line(log[-400:], 400)}\n"
            f"Install the project's dependencies in {task.repo}, or fix `checks`."
        )
    if check.junit and on_base.exit_code == 0 and on_base.cases is None:
        if on_base.results_ill_formed:
            raise PairmarkError(
                f"check `{check.name}`: {on_base.results_problem}: fix it, or take `junit` out"
            )
        raise PairmarkError(
            f"check `{check.name}` wrote no JUnit XML to {check.junit}: make it do so, or take `junit` out"
        )
