"""Matching a path against the entries of `allow` and `protect`, in time that no pattern can blow up."""

from collections.abc import Iterable
from fnmatch import fnmatchcase


def is_listed(path: str, entries: Iterable[str]) -> bool:
    """Whether an entry names a path, its folder, or a glob that fits either."""
    return any(entry in (path, ".") or _fits(path.split("/"), entry) for entry in entries)


def _fits(names: list[str], entry: str) -> bool:
    """As in a .gitignore, except that only an entry such as `*.snap` applies at any depth."""
    patterns = [pattern.replace("[^", "[!") for pattern in entry.split("/") if pattern]
    if entry.startswith("*") and len(patterns) == 1:
        patterns.insert(0, "**")
    if entry.endswith("/") or patterns[-1:] == ["**"]:  # something must lie below
        patterns.append("*")
    matched = {0}  # how many of the names the patterns so far can stand for
    for pattern in patterns:
        if pattern == "**":
            matched = set(range(min(matched), len(names) + 1))
        else:
            matched = {
                count + 1 for count in matched if count < len(names) and fnmatchcase(names[count], pattern)
            }
        if not matched:
            return False
    return bool(patterns)
