"""A project's own test script, which is run as it is up to the line that starts its runner."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from .protocol import Read
from .shell import is_assignment, words_of

_SHEBANG = re.compile(r"#! ?\S*/(?:env +)?((?:ba|z|da)?sh)\b(.*)")
_SHELLS = ("sh", "bash", "zsh")
_LAUNCHERS = ("uv run ", "poetry run ", "pdm run ", "pipenv run ")
_OWN_PATH = re.compile(r"\$\{BASH_SOURCE(\[0\])?\}|\$BASH_SOURCE\b")
_OWN_FOLDER = re.compile(r"\$\(dirname (-- )?\$0\)|`dirname \$0`|\$\{0%/\*\}")
_CHANGES_FOLDER = re.compile(r"(^|[;&|]|\bthen|\bdo)\s*(cd|pushd|popd)\b")
_LINTS = re.compile(r"\s*(\S+ run |python\S* -m )?(\S*/)?(ruff|flake8|black|mypy|pylint|eslint|prettier)\b")
_OPENS = re.compile(r"^\s*(if|for|while|until|case)\b|\{\s*$")
_CLOSES = re.compile(r"(^|;)\s*(fi|done|esac|\})\s*($|[;#<>|&])")


@dataclass(frozen=True)
class ScriptStart:
    """A script up to one of its lines."""

    shell: str  # with the words before it, and its options
    text: str
    words: tuple[str, ...]  # the script's path and its arguments
    called_in: str  # a folder, from the top of the tree
    folder: str  # where it has gone by then

    def then(self, command: str) -> str:
        """A command that runs this much of the script, and then `command`."""
        return " ".join([self.shell, "-c", shlex.quote(self.text + command), *self.words])


def script_lines(command: str, folder: str, read: Read) -> Iterator[tuple[ScriptStart, str]]:
    """If the command runs a shell script of the project: each line that always runs, after all before it.

    It ends where it can no longer tell which folder the script is in.
    """
    found = _script_of(command, folder, read)
    if found is None:
        return
    shell, words, text = found
    before, depth, now_in = "", 0, folder
    own_folder = posixpath.dirname(posixpath.normpath(f"{folder}/{words[0]}")) or "."
    for line in _OWN_PATH.sub("$0", text).replace("\\\n", " ").splitlines():
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        opens, closes = bool(_OPENS.search(line)), bool(_CLOSES.search(line))
        if "<<" in line:
            return
        if _CHANGES_FOLDER.search(line):
            target = None if depth or opens else _folder_after(line, now_in, own_folder)
            if target is None:
                return
            now_in = target
        elif not (depth or opens):
            start = ScriptStart(shell, before, tuple(words), folder, now_in)
            yield start, line.strip().removeprefix("exec ")
        depth += opens - closes
        # A linter would object to a planted test, and so keep the runner from starting.
        before += ":\n" if _LINTS.match(line) and not (opens or closes) else f"{line}\n"


def _script_of(command: str, folder: str, read: Read) -> tuple[str, list[str], str] | None:
    """The shell that runs the script, the script's path with its arguments, and its text."""
    words = words_of(command)
    before = []
    while words and is_assignment(words[0]):
        before.append(words.pop(0))
    if " ".join(words).startswith(_LAUNCHERS):
        before, words = [*before, *words[:2]], words[2:]
    named_shell = words.pop(0) if words[1:] and words[0] in _SHELLS else None
    if not words or not (named_shell or "/" in words[0]) or words[0].startswith(("-", "/")):
        return None
    text = (read(posixpath.normpath(f"{folder}/{words[0]}")) or b"").decode(errors="replace")
    shebang = _SHEBANG.match(text)
    shell = named_shell or (shebang and shebang[1] + shebang[2].rstrip())
    return (" ".join([*before, shell]), words, text) if shell else None


def _folder_after(line: str, now_in: str, own_folder: str) -> str | None:
    """Where a line that is only a `cd` leads. None if that takes a shell to tell."""
    found = re.fullmatch(r"cd (.+?)( *\|\| *exit( \d+)?)?", re.sub("[\"']", "", line.strip()))
    if found is None:
        return None
    if found[1] == "$(git rev-parse --show-toplevel)":
        return "."
    own = _OWN_FOLDER.match(found[1])
    path = own_folder + found[1][own.end() :] if own else f"{now_in}/{found[1]}"
    return posixpath.normpath(path) if re.fullmatch(r"[\w./@-]+", path) else None
