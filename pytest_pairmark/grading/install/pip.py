"""Running pip, and keeping it from fetching a name that means one of the repo's own packages."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from ...workspace.patch import Patch
from ...workspace.paths import name_of
from ..kinds import is_test
from .plan import Install, text_at

_NAME = r"[A-Za-z0-9][\w.-]*"
_FROM_AN_INDEX = re.compile(rf"({_NAME})\s*(?:\[[^\]]*\])?\s*(?:[(<>=!~;].*)?", re.DOTALL)
_ARCHIVE = re.compile(rf"({_NAME}?)-\d[\w.!+-]*\.(?:whl|tar\.gz)")
_NAME_IN_A_MANIFEST = {
    "pyproject.toml": re.compile(rf"""(?ms)^\[(?:project|tool\.poetry)\].*?^name\s*=\s*["']({_NAME})"""),
    "setup.cfg": re.compile(rf"(?m)^name\s*[=:]\s*({_NAME})"),
    "setup.py": re.compile(rf"""\bname\s*=\s*["']({_NAME})"""),
}
_LARGEST_MANIFEST = 1 << 16


def pip_install(arguments: Iterable[str], folder: Path, top: Path, own: Iterable[str] = ()) -> Install:
    """`pip install` in a folder. Where it would install the repo's `own` packages, it may use no index."""
    reason = ""
    words = shlex.join(arguments)
    if names := ", ".join(sorted(own)):
        words = f"--no-index {words}"
        reason = f"the repo has its own {names}, which is never taken from an index: name it by its path"
    # An environment that uv made has no pip.
    has_pip = "python -m pip --version >/dev/null 2>&1"
    command = f"if {has_pip}; then python -m pip install {words}; else uv pip install {words}; fi"
    return Install.within(folder, top, command, reason)


def index_name(requirement: str) -> str | None:
    """The name that pip would look up in an index for a requirement. None for a path, a URL or an option."""
    found = _FROM_AN_INDEX.fullmatch(requirement)
    if not found or _ARCHIVE.fullmatch(requirement):
        return None
    return normalized(found[1])


def normalized(name: str) -> str:
    """A package's name as an index compares it."""
    return re.sub(r"[-_.]+", "-", name).lower()


def own_packages(patch: Patch, top: Path) -> set[str]:
    """The names of the Python projects and the built packages that the patched repo holds."""
    names = set()
    for path in patch.end.paths():
        name = name_of(path)
        if name in _NAME_IN_A_MANIFEST:
            found = _NAME_IN_A_MANIFEST[name].search(text_at(top / path)[:_LARGEST_MANIFEST])
        else:
            found = _ARCHIVE.fullmatch(name)
        if found and not is_test(path):
            names.add(normalized(found[1]))
    return names
