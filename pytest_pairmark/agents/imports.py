"""The files of a repo that an instruction file pulls in with `@path`, as Claude Code and Gemini CLI do."""

import posixpath
import re
from collections.abc import Callable, Iterable

IMPORT = re.compile(r"(?:^|\s)@([~/.\w]\S*\w)")
_PROSE = ("", ".md", ".mdc", ".mdx", ".markdown", ".rst", ".txt")
_MOST_FILES = 200


def imports_of(paths: Iterable[str], read: Callable[[str], bytes | None]) -> dict[str, bytes]:
    """All that these files import, at any depth, by path in the repo. `read` gives None for no file."""
    starts = list(paths)
    pending = [(path, read(path) or b"") for path in starts]
    found: dict[str, bytes] = {}
    while pending and len(found) < _MOST_FILES:
        origin, text = pending.pop(0)
        for word in IMPORT.findall(text.decode(errors="replace")):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(origin), word.partition("#")[0]))
            is_outside = word.startswith(("~", "/")) or path.split("/")[0] in ("..", ".git")
            if is_outside or path in found or path in starts or (content := read(path)) is None:
                continue
            found[path] = content
            if is_prose(path):
                pending.append((path, content))
    return found


def is_prose(path: str) -> bool:
    """Whether it is a text for readers, and so no code and no manifest."""
    name = posixpath.basename(path).lower()
    stem, suffix = posixpath.splitext(name)
    is_for_tools = stem.endswith("file") or stem.startswith(
        (".", "requirements", "constraints", "cmakelists")
    )
    return suffix in _PROSE and (suffix not in ("", ".txt") or not is_for_tools)
