"""A command that runs only some of a check's tests."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from . import javascript
from .calls import Call, Place, find_calls, folders_of_command, script_in, scripts_of, with_package_programs
from .known import RUNNERS
from .protocol import Read, Selection
from .shell import is_assignment

_USUAL_COMMANDS = "; ".join(runner.usual_command for runner in RUNNERS if runner.usual_command)
_WORKSPACE_TEST = re.compile(r"\b(npm|pnpm|yarn|bun|turbo|lerna|nx)\b.* test\b")
_LONGEST_NAME = 300
_LONGEST_IDS = 20_000  # together. Quoting and UTF-8 add to that, and Linux allows an argument 128 KiB


def select_tests(
    command: str,
    files: Sequence[str],
    read: Read,
    *,
    workdir: str = ".",
    ids: Iterable[str] = (),
    quick: bool = False,
) -> str | None:
    """A command for the workdir that runs these test files as `command` would. None if no runner fits any.

    `files`, `read` and the file part of `ids` (`file::name`) go from the top of the tree. A file with ids
    runs only those tests, where its runner can. With no files, the runners run all their tests. Linters and
    coverage thresholds are left out, and build steps are kept. `quick` gives up detail in messages for speed.
    An empty `command` stands for each runner's usual one.
    """
    groups = _files_by_call(command, files, read, workdir)
    if not groups:
        return None
    wanted = list(ids)
    if sum(map(len, wanted)) > _LONGEST_IDS:
        wanted = []
    builds, runs = [], []
    for call, own_files in groups:
        builds += [_in_folder(folder, build, workdir) for folder, build in call.place.builds]
        runs.append(_from_workdir(call, _run(call, own_files, wanted, read, quick), workdir))
    return " && ".join([*dict.fromkeys(builds), _all_of(runs)])


def _files_by_call(
    command: str, files: Sequence[str], read: Read, workdir: str
) -> list[tuple[Call, list[str]]]:
    """Each call of a runner with those of the files that it runs. With no files, every call."""
    calls = list(find_calls(command or _USUAL_COMMANDS, Place(workdir), read))
    if not files:
        return [(call, []) for call in calls]
    groups: list[tuple[Call, list[str]]] = []
    for file in files:
        call = _call_in_own_package(file, command, workdir, read) or _call_for(file, calls)
        group = next((own for other, own in groups if other == call), None)
        if group is not None:
            group.append(file)
        elif call:
            groups.append((call, [file]))
    return groups


def _call_for(file: str, calls: Iterable[Call]) -> Call | None:
    """The call that runs a file: one whose arguments name its folder, else the first that could."""
    fitting = [call for call in calls if file.endswith(call.runner.suffixes) and _is_below(file, call.place)]
    for call in fitting:
        relative = posixpath.relpath(file, call.place.folder)
        folders = [word.strip("'\"").removeprefix("./").partition("*")[0] for word in call.words[1:]]
        if any("/" in folder and relative.startswith(folder) for folder in folders):
            return call
    return fitting[0] if fitting else None


def _is_below(file: str, place: Place) -> bool:
    return place.folder == "." or file.startswith(f"{place.folder}/")


def _call_in_own_package(file: str, command: str, workdir: str, read: Read) -> Call | None:
    """In a workspace, the call in the test script of the package that holds the file."""
    if command.startswith("cd "):
        workdir, command = folders_of_command(command, workdir)[-1], command.rpartition(" && ")[2]
    if not (file.endswith(javascript.SUFFIXES) and _is_below(file, Place(workdir))):
        return None
    script = script_in(command)
    if script is None or script[1] not in scripts_of(workdir, read):
        if not _WORKSPACE_TEST.search(command):
            return None
        script = (script[0] if script else "npm", "test")
    manager, name = script
    place = Place(workdir)
    if f"pre{name}" in scripts_of(workdir, read):  # it often builds what the packages import
        place = Place(workdir, builds=((workdir, f"{manager} run pre{name}"),))
    for folder in map(str, PurePosixPath(file).parents):
        if folder == workdir:
            break
        for own in dict.fromkeys([name, "test"]):
            calls = find_calls(f"{manager} run {own}", replace(place, folder=folder), read)
            if call := _call_for(file, calls):
                return call
    return None


def _run(call: Call, files: list[str], ids: list[str], read: Read, quick: bool) -> str:
    """One call, narrowed to these files. It runs in the call's own folder."""
    folder = call.place.folder
    names = {}
    for file in files:
        own = [id.removeprefix(f"{file}::") for id in ids if id.startswith(f"{file}::")]
        names[posixpath.relpath(file, folder)] = own if all(map(_suits_a_command, own)) else []
    selection = Selection(
        list(names), names, lambda path: read(posixpath.normpath(f"{folder}/{path}")), quick
    )
    return " ".join([*_launcher(call), call.runner.select(call.words, selection)])


def _suits_a_command(name: str) -> bool:
    """A title that is made from a test's input can be of any length, and hold a NUL or half a character."""
    return name.isprintable() and len(name) <= _LONGEST_NAME


def _launcher(call: Call) -> list[str]:
    """The words before the runner. Of a JavaScript runner's, coverage tools and the like are dropped."""
    if call.runner.suffixes != javascript.SUFFIXES:
        return call.launcher
    if "node" in call.launcher:  # with options of its own, before the path of the runner's script
        start = call.launcher.index("node")
        return [*filter(is_assignment, call.launcher[:start]), *call.launcher[start:]]
    variables = [word for word in call.launcher if is_assignment(word)]
    if "/" in call.words[0] or not (call.place.manager or call.launcher != variables):
        return variables
    manager = "yarn" if "yarn" in call.launcher else call.place.manager or "npm"
    return with_package_programs([*variables, call.words[0]], manager)[:-1]


def _from_workdir(call: Call, command: str, workdir: str) -> str:
    """A command for the call's place, within the scripts that lead there."""
    folder = call.place.folder
    for script in call.scripts:
        command, folder = script.then(_in_folder(folder, command, script.folder)), script.called_in
    return _in_folder(folder, command, workdir)


def _in_folder(folder: str, command: str, workdir: str) -> str:
    relative = posixpath.relpath(folder, workdir)
    is_for_the_shell = command.startswith("export ") and "$" not in command  # a subshell would lose it
    return command if relative == "." or is_for_the_shell else f"(cd {shlex.quote(relative)} && {command})"


def _all_of(commands: list[str]) -> str:
    """A command that runs each of these, even after one has failed, and fails if any did."""
    if len(commands) == 1:
        return commands[0]
    each = "".join(f"{command} || failed=1; " for command in commands)
    return f"(failed=0; {each}exit $failed)"
