"""The new names and exact messages that a commit's tests need, and that nobody could guess."""

import builtins
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from .commits import Commit

_STRING = re.compile(r""""((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|`([^`\n]*)`""")
_REGEX = re.compile(r"(?<=[(,] )/((?:[^/\\\n]|\\.)+)/|(?<=\()/((?:[^/\\\n]|\\.)+)/")
_COMMENT = re.compile(r"(?m)(^|\s)(#|//|/?\*).*")
_NAME = re.compile(r"[A-Za-z_]\w+")
_PLACEHOLDER = re.compile(r"\$?\{[^}]*\}|%[sdrj]|\\[nt]")
_DEFINED = re.compile(
    r"(?m)\b(?:def|class|function|fn|func|struct|enum|export const)\s+(\w+)|^(\w+)\s*=|\.(\w+)\s*=\s*function"
    r"|\bexports\.(\w+)\s*="
)
_LOCAL = re.compile(
    r"\b(?:def|class|function|const|let|var|for|as)\s+(\w+)|(?m:^\s*(\w+)(?: = |, \w+ := | := |\s+[\w.*]+$))"
)
_SHORTEST_TEXT = 4


def interface(commit: Commit, prompt: str) -> list[str]:
    """One fact each, for what the prompt does not give."""
    tests = "\n".join(commit.added_lines(commit.tests))
    added = {path: "\n".join(commit.added_lines([path])) for path in commit.code}
    old = {path: (commit.before(path) or b"").decode(errors="replace") for path in commit.code}
    unsaid = _used_by(tests) - _words(prompt)
    facts = [
        *_files(commit, tests, prompt),
        *(fact for path in added for fact in _names(commit, path, added[path], old[path], unsaid)),
        *_messages("\n".join(added.values()), "\n".join(old.values()), tests, prompt),
    ]
    return list(dict.fromkeys(facts))


def _files(commit: Commit, tests: str, prompt: str) -> Iterator[str]:
    for path in commit.code:
        if commit.changes[path] == "A" and PurePosixPath(path).stem in tests and path not in prompt:
            yield f"a new file `{path}`"


def _used_by(tests: str) -> set[str]:
    code = _code(tests)
    used = _words(code) - _groups(_LOCAL, code)
    used |= set(re.findall(r"\w\.(\w+)\(", code))  # a method, even if a local shares its name
    return used | {text for text in _strings(tests) if _NAME.fullmatch(text)}  # keys, and names to patch


def _names(commit: Commit, path: str, added: str, old: str, unsaid: set[str]) -> Iterator[str]:
    defined, known = _groups(_DEFINED, added) - _groups(_DEFINED, old), _words(_code(old))
    for name in sorted(unsaid & _words(_code(added))):
        if name in defined or (name not in known and _is_new(commit, name, added)):
            parameters = re.search(rf"\b(?:def|function|fn|func) {name} ?(\([^()]*\))", added)
            yield f"`{name}{' '.join(parameters[1].split()) if parameters else ''}` in `{path}`"


def _is_new(commit: Commit, name: str, added: str) -> bool:
    """Whether it is a new parameter or option, or else a name that the base has nowhere."""
    if re.search(rf"(?m)\b(def|function) \w*\([^)]*\b{name}\b|\b(opts|options|config)\??\.{name}\b", added):
        return True
    return not hasattr(builtins, name) and not commit.git(
        "grep", "-I", "-l", "-w", "-F", "-e", name, commit.parent, ok=1
    )


def _messages(added: str, old: str, tests: str, prompt: str) -> Iterator[str]:
    texts = (part.strip() for text in _strings(added) for part in _PLACEHOLDER.split(text))
    made = [text for text in texts if len(text) >= _SHORTEST_TEXT and text not in old]
    expected = [*_strings(tests), *(a or b for a, b in _REGEX.findall(tests))]
    for text in dict.fromkeys(re.sub(r"\\([^\w\s])|^\^|\$$", r"\1", each) for each in expected):
        shared = [min(text, part, key=len) for part in made if part in text or text in part]
        if any(len(each) >= _SHORTEST_TEXT and each not in prompt and each not in old for each in shared):
            yield f'the exact text "{text}"'


def _strings(code: str) -> list[str]:
    lines = (
        line
        for line in code.split("\n")
        if not re.match(r"""\s*(#|//|/?\*|\"\"\"|(it|describe|test)\()""", line)
    )
    return [a or b or c for line in lines for a, b, c in _STRING.findall(line)]


def _code(text: str) -> str:
    return _COMMENT.sub("", _STRING.sub('""', re.sub(r'(?s)""".*?"""', "", text)))


def _words(text: str) -> set[str]:
    return set(_NAME.findall(text))


def _groups(pattern: re.Pattern[str], text: str) -> set[str]:
    return {name for groups in pattern.findall(text) for name in groups if name}
