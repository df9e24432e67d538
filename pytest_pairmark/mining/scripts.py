"""Test scripts that do more than run tests. Pure."""

from collections.abc import Sequence

from ..grading.kinds import Read
from ..model import Check
from ..runners import select_tests
from ..runners.calls import script_in, scripts_of
from ..runners.shell import simple_commands, words_of


def bare_checks(detected: Sequence[Check], read: Read, workdir: str) -> list[Check] | None:
    """The test runners alone, if a detected test script also lints, checks types or the like. Else None.

    Only the runner was proved on the commit. Today's linter may reject an old base before any test runs.
    """
    required = [check for check in detected if not check.optional]
    bare = []
    for check in required:
        command = select_tests(check.run, [], read, workdir=workdir)
        if command and _does_more(check.run, command, read, workdir):
            check = check.but(run=command)
        bare.append(check)
    return bare if bare != required else None


def _does_more(command: str, bare_command: str, read: Read, workdir: str) -> bool:
    called = script_in(command)
    if called is None:
        return command.startswith("make ")
    _, name = called
    scripts = scripts_of(workdir, read)
    steps = simple_commands(scripts.get(name, ""))
    if len(steps) != 1 or f"pre{name}" in scripts or f"post{name}" in scripts:
        return True
    return words_of(steps[0])[0] not in words_of(bare_command)
