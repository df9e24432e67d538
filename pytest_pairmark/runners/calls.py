"""Finding the test runners that a command starts, through package scripts, make and shell scripts."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .known import RUNNERS
from .makefile import recipe
from .protocol import Read, TestRunner
from .shell import is_assignment, simple_commands, words_of
from .shell_script import ScriptStart, script_lines

SCRIPTS = "package.json"  # holds the scripts that a package manager runs
NO_SUCH_SCRIPT = re.compile(r'(?m)Missing script:|^error Command "[^"]+" not found')
_DEEPEST = 6  # scripts may call each other in a circle
_SCRIPT = re.compile(r"(?<!\S)(npm|pnpm|yarn|bun)(?: -\S+)*(?: run(?:-script)?)?(?: -\S+)* ([\w:.-]+)(.*)")
_SCRIPT_LIST = re.compile(r"(?:run-[sp]|npm-run-all) (.*)")
_MAKE = re.compile(r"make(?: -\S+)* ([\w.-]+)$")
_BUILD = re.compile(
    r"\b(build|compile|generate|codegen|tsc(?!.*--noEmit)|mkdir|collectstatic|compilemessages"
    r"|migrate|alembic|prisma|createdb|dropdb|psql|seed|prestart)\b"  # these get a database ready
)
_INSTALL = re.compile(r"\b(install|add|which|echo)\b")
_ARGUMENTS = re.compile(r"""["']?\$(\{?[@*]|\{1:?-)""")
# Tools that start a runner which the project's own scripts never name.
_WRAPPERS = {"ts-scripts test": "vitest run", "ts-scripts specs": "vitest run"}


@dataclass(frozen=True)
class Place:
    """Where a command runs, and what must come before it."""

    folder: str  # from the top of the tree
    manager: str | None = None  # the package manager whose script it is part of
    builds: tuple[tuple[str, str], ...] = ()  # each a folder, and a command that the tests may depend on


@dataclass(frozen=True)
class Call:
    """One start of a test runner."""

    runner: TestRunner
    launcher: list[str]  # the words before the runner, such as `TZ=UTC python -m`
    words: list[str]  # the runner and its arguments
    place: Place
    scripts: tuple[ScriptStart, ...] = ()  # the shell scripts that it is a line of, from the innermost


def find_calls(line: str, place: Place, read: Read, depth: int = 0) -> Iterator[Call]:
    """Each runner that a shell command starts, in order. `read` takes paths from the top of the tree."""
    if depth > _DEEPEST:
        return
    for command in simple_commands(line):
        words = words_of(command)
        if len(words) == 2 and words[0] == "cd":
            place = replace(place, folder=posixpath.normpath(f"{place.folder}/{_unquoted(words[1])}"))
            continue
        calls = list(_calls_below(command, place, read, depth + 1)) or _direct_call(command, place)
        yield from calls
        if not calls and (_BUILD.search(command) or words[0] in ("export", "source", ".")):
            place = replace(place, builds=(*place.builds, (place.folder, _runnable(command, place))))


def folders_of_command(line: str, workdir: str) -> list[str]:
    """The folders that a command which starts with `cd` goes to, in order. Else only the workdir."""
    folders = [workdir]
    for words in map(words_of, simple_commands(line) if line.startswith("cd ") else ()):
        if len(words) == 2 and words[0] == "cd":
            folders.append(posixpath.normpath(f"{folders[-1]}/{_unquoted(words[1])}"))
    return folders[1:] or folders


def _unquoted(word: str) -> str:
    return word.strip("'\"")


def scripts_of(folder: str, read: Read) -> dict[str, str]:
    """The scripts in a folder's package.json; none if it is missing or invalid."""
    try:
        scripts = json.loads(read(posixpath.normpath(f"{folder}/{SCRIPTS}")) or b"")["scripts"]
        return {name: line for name, line in scripts.items() if isinstance(line, str)}
    except (AttributeError, LookupError, TypeError, ValueError):
        return {}


def script_in(command: str) -> tuple[str, str] | None:
    """The package manager and the script that a command runs, if it runs one."""
    found = _SCRIPT.search(command)
    return (found[1], found[2]) if found else None


def with_package_programs(words: list[str], manager: str | None) -> list[str]:
    """The words of a package script, made to find the package's programs from a plain shell."""
    variables = [word for word in words if is_assignment(word)]
    rest = [word for word in words if not is_assignment(word) and word != "cross-env"]
    if manager is None or not rest or rest[0] in ("node", "npm", "npx", "pnpm", "yarn", "export"):
        return variables + rest
    # With Plug'n'Play there is no node_modules for npx to look in.
    return [*variables, *(["yarn", "run"] if manager == "yarn" else ["npx", "--no", "--"]), *rest]


def _runnable(command: str, place: Place) -> str:
    words = words_of(command)
    if place.manager is None or words[0] in ("export", "source", "."):
        return command
    return " ".join(with_package_programs(words, place.manager))


def _direct_call(command: str, place: Place) -> list[Call]:
    command = _WRAPPERS.get(command, command)
    for runner in RUNNERS:
        found = runner.command.search(command)
        if found and not _INSTALL.search(command[: found.start()]):
            return [
                Call(runner, words_of(command[: found.start()]), words_of(command[found.start() :]), place)
            ]
    return []


def _calls_below(command: str, place: Place, read: Read, depth: int) -> Iterator[Call]:
    """The calls in the script, scripts or recipe that a command stands for."""
    if listed := _SCRIPT_LIST.match(command):
        names = [word for word in words_of(listed[1]) if not word.startswith("-")]
        line = " && ".join(f"{place.manager or 'npm'} run {name}" for name in names)
        yield from find_calls(line, place, read, depth)
    elif target := _MAKE.match(command):
        yield from _calls_in_recipe(target[1], place, read, depth)
    elif script := _SCRIPT.search(command):
        yield from _calls_in_script(script, command[: script.start()], place, read, depth)
    else:
        yield from _calls_in_shell_script(command, place, read, depth)


def _calls_in_script(
    script: re.Match[str], before: str, place: Place, read: Read, depth: int
) -> Iterator[Call]:
    manager, name, arguments = script.groups()
    scripts = scripts_of(place.folder, read)
    if name not in scripts:
        return
    line = f"{scripts.get(f'pre{name}', '')}\n{scripts[name]}{arguments.replace(' -- ', ' ', 1)}"
    variables = [word for word in words_of(before) if is_assignment(word)]
    for call in find_calls(line, replace(place, manager=manager), read, depth):
        yield replace(call, launcher=variables + call.launcher)


def _calls_in_recipe(target: str, place: Place, read: Read, depth: int) -> Iterator[Call]:
    makefile = (read(posixpath.normpath(f"{place.folder}/Makefile")) or b"").decode(errors="replace")
    # Each line has a shell of its own, so a `cd` ends with it.
    lines = []
    for line in recipe(target, makefile):
        gone_to = folders_of_command(line, place.folder)[-1]
        lines += [line, f"cd {posixpath.relpath(place.folder, gone_to)}"]
    yield from find_calls("\n".join(lines), place, read, depth)


def _calls_in_shell_script(command: str, place: Place, read: Read, depth: int) -> Iterator[Call]:
    """The script's first call. To reach a second, the first would have to run whole."""
    for start, line in script_lines(command, place.folder, read):
        for call in find_calls(line, replace(place, folder=start.folder), read, depth):
            words = [word for word in call.words if not _ARGUMENTS.match(word)]
            if not any(word.strip("'\"").startswith("$") for word in words):  # it may hold options or paths
                yield replace(call, words=words, scripts=(*call.scripts, start))
            return
