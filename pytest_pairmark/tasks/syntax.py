"""Mistakes in YAML syntax, in the words of someone who typed or pasted a task file."""

import re
from typing import Any

import yaml

from ..text import one_line

QUOTE_IT = "put the value in quotes, or below a `|`"
NO_BREAK_SPACE = "this line has a no-break space, which YAML reads as a letter: type its spaces again"
# Spaces that web pages, chat programs and some keyboards put where YAML needs a plain one.
_ODD_SPACE = "[\xa0\u2000-\u200a\u202f\u205f\u3000]"
_ODD_SPACE_IN_SYNTAX = re.compile(rf"([\w.-]+:|-)?{_ODD_SPACE}")


def explain(error: yaml.MarkedYAMLError) -> tuple[int, str]:
    """The number of the line that holds the mistake, and how to fix it."""
    problem, context = error.problem or "", error.context or ""
    mark = error.problem_mark
    is_unclosed = "quoted scalar" in context or "simple key" in context or "flow" in context
    if is_unclosed and error.context_mark:
        mark = error.context_mark
    number = mark.line + 1 if mark else 1
    line = line_of(mark)

    if line.lstrip(" ").startswith("\t") or ("\t" in line and "\\t" in problem):
        return number, "YAML does not allow a tab here: use spaces"
    if re.search(_ODD_SPACE, line):
        return number, NO_BREAK_SPACE
    if line.startswith("```"):
        return number, "this is a Markdown fence: take out the lines that start with ```"
    if "mapping values" in problem:
        return number, f"a `: ` inside a value starts a new key: {QUOTE_IT}, or fix the indentation"
    if "simple key" in context:
        return number, "this line is not `key: value`: add a colon and a space, or indent it below its key"
    said = one_line(f"{context} {problem}")
    return number, f"not valid YAML ({said}): fix indentation and brackets, or {QUOTE_IT}"


def hides_syntax(event: yaml.ScalarEvent) -> bool:
    """Whether unquoted text is an indent, a key or a list item that a no-break space has turned into text."""
    mark: Any = event.start_mark
    before = line_of(mark)[: mark.column]
    return not before.strip(" -") and bool(_ODD_SPACE_IN_SYNTAX.match(event.value))


def lost_as_comment(event: yaml.ScalarEvent) -> str | None:
    """What YAML drops from unquoted text such as `fix issue #12`."""
    mark: Any = event.end_mark
    found = re.match(r"\s+(#[^\s#].*)", line_of(mark)[mark.column :])
    return found[1] if found else None


def line_of(mark: Any) -> str:
    """The source line that holds a mark."""
    if not (mark and mark.buffer):
        return ""
    start = mark.pointer - mark.column
    end = mark.buffer.find("\n", start)
    line = mark.buffer[start:] if end < 0 else mark.buffer[start:end]
    return str(line).removesuffix("\0")
