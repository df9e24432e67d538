"""A fair prompt: it gives neither the solution nor the commit away, and names what the tests need."""

import re
from dataclasses import dataclass

from .commits import Commit
from .interface import interface

_TRAILER = re.compile(
    r"(?i)\s*(([\w-]+-by|change-id|pr-url|refs?|cc|reviewed-on):.*|\(cherry picked from .*"
    r"|(close|fixe?|resolve)[sd]?:? +(\S*#\d+|https?://\S+)[\s,.#\d]*|-{3,})\s*"
)
_POINTER = re.compile(r" ?\(#\d+\)| ?https?://\S+/(?:commits?|pull|merge_requests|compare)/\S+")
_HASH = re.compile(r"(?i)\b[0-9a-f]{7,64}\b")
_DIFF = re.compile(r"(?ms)^(diff --git |@@ -\d).*?(?=^$|\Z)")
_TELLING_LENGTH = 12  # a shorter line of code, such as `return None`, gives nothing away
_FEWEST_WORDS = 4
_MOST_FACTS = 12
_DEFINITION = re.compile(r"\s*(async |export |pub )*(def|class|function|fn|func) [^{]*[:{]\s*")


@dataclass(frozen=True)
class Prompt:
    text: str
    doubts: list[str]  # why a person should read it first


def prompt_for(commit: Commit, description: str) -> Prompt:
    """`description` is the commit's message, or an agent's draft."""
    text, doubts = _without_pointers(description, commit), []
    if (censored := _without_solution(text, commit)) != text:
        doubts.append("lines of the solution were taken out of the prompt")
    text = re.sub(r"\n{3,}", "\n\n", censored).strip()
    if len(text.split()) < _FEWEST_WORDS:
        doubts.append("the prompt is too short to say what is wanted")
    facts = interface(commit, text)
    if len(facts) > _MOST_FACTS:
        doubts.append("the tests need more new names and messages than the prompt lists")
    if facts:
        text += "\n\nThe change is expected to provide:\n" + "\n".join(f"- {f}" for f in facts[:_MOST_FACTS])
    return Prompt(text.strip() or "Describe the change here.", doubts)


def _without_pointers(text: str, commit: Commit) -> str:
    def hide(found: re.Match[str]) -> str:
        word = found[0].lower()
        looks_like_one = re.search(r"\d", word) and re.search("[a-f]", word)
        return "(a commit)" if looks_like_one or commit.id.startswith(word) else found[0]

    rows = (row.rstrip() for row in text.splitlines() if not _TRAILER.fullmatch(row))
    return _HASH.sub(hide, _POINTER.sub("", "\n".join(rows)))


def _without_solution(text: str, commit: Commit) -> str:
    text = _DIFF.sub("", text)
    lines = {line.strip() for line in commit.added_lines(commit.code) if not _DEFINITION.fullmatch(line)}
    # Comments and docstrings often repeat the message, and are no code.
    code = (line for line in lines if re.search(r"[=(\[]|^return ", line) and line[0] not in "#/*\"'")
    for line in sorted(code, key=len, reverse=True):
        if len(line) >= _TELLING_LENGTH:
            text = text.replace(line.rstrip(";"), "[…]")
    return text
