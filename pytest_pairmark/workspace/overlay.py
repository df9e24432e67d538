"""The upper layer of an overlay: the few files in which a tree's dependencies differ from the user's.

A sandbox mounts it over the original, which saves copying the rest.
"""

import re
import stat
from pathlib import Path

from .manifest import MODE, is_folder
from .originals import LiveOriginal
from .relocate import PROGRAM, Relocation

# Checks are detected outside the sandbox, by these.
_SEEN_FROM_OUTSIDE = re.compile(f"/{PROGRAM}")


def upper_parts(original: LiveOriginal, place: Path, relocation: Relocation) -> list[str]:
    """The parts of an original that belong in its upper layer at `place`."""
    parts = []
    for part, stamp in original.listing.items():
        if is_folder(stamp):
            continue
        if _SEEN_FROM_OUTSIDE.fullmatch(part):
            parts.append(part)
        elif stat.S_ISLNK(stamp[MODE]):
            link = original.link_at(part)
            if relocation.link_target(link, Path(f"{place}{part}"), Path(f"{original.origin}{part}")):
                parts.append(part)
        elif relocation.may_change(part, stamp[MODE]):
            parts.append(part)
    return parts


def make_upper_layer(original: LiveOriginal, parts: list[str], place: Path, relocation: Relocation) -> None:
    """Make the folder `place`, with relocated copies of these parts."""
    place.mkdir()
    for part in parts:
        copy = Path(f"{place}{part}")
        copy.parent.mkdir(parents=True, exist_ok=True)
        if original.copy_to(copy, part):
            relocation.fix(copy, Path(f"{original.origin}{part}"))
