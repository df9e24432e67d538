"""Reading and editing shell commands. Words keep their quotes, so that they can be joined again."""

import re
import shlex

_WORD = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"])+""")
_SIMPLE_COMMAND = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[<>]&|[^;&|\n'"])+""")
_REDIRECTION = re.compile(r"\s\d?[<>]+&?\s*\S+$")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PATH = re.compile(r"""[/*]|\.\w+['"]?$|^(\.|tests?|spec|src|lib)$""")


def simple_commands(line: str) -> list[str]:
    """The commands of a list or a pipeline, without their redirections."""
    commands = []
    for part in _SIMPLE_COMMAND.findall(line.replace("\\\n", " ")):
        command = part.strip().lstrip("( ")
        if command.count(")") > command.count("("):
            command = command.removesuffix(")").rstrip()
        while _REDIRECTION.search(command):
            command = _REDIRECTION.sub("", command).rstrip()
        if command:
            commands.append(command)
    return commands


def words_of(command: str) -> list[str]:
    return _WORD.findall(command)


def is_assignment(word: str) -> bool:
    return _ASSIGNMENT.match(word) is not None


def quoted(*words: str) -> list[str]:
    return [shlex.quote(word) for word in words]


def without_paths(arguments: list[str], takes_a_path: str) -> list[str]:
    """The options among a runner's arguments, each with its value.

    `takes_a_path` matches the options whose value may look like the path of a test.
    """
    kept = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        follows_an_option = before.startswith("-") and "=" not in before
        is_value = re.fullmatch(takes_a_path, before) or (follows_an_option and not _PATH.search(word))
        if word.startswith("-") or is_value:
            kept.append(word)
    return kept
