"""As much of a stored diff as fits on a ballot."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..text import fair_share, plain

# With the brief and the logs, this stays well under Codex's limit of 1,048,576 characters.
PATCH_LIMIT = 120_000
_SMALLEST_SHARE = 400


class StoredDiff:
    """A diff that is read file by file, so that its size does not matter."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._sizes = _section_sizes(path)

    @property
    def fits(self) -> bool:
        return sum(self._sizes) <= PATCH_LIMIT

    @property
    def share(self) -> int:
        """The most bytes that one file may take so that the patch fits."""
        share = fair_share(self._sizes, PATCH_LIMIT)
        if share is None:
            return PATCH_LIMIT
        return max(share, _SMALLEST_SHARE)

    def text(self, share: int) -> str:
        """The diff without its `index` lines, each file cut after `share` bytes."""
        text = plain("".join(self._pieces(share)))
        return re.sub(r"(?m)^index \w+\.\.\w+.*\n", "", text)

    def _pieces(self, share: int) -> Iterator[str]:
        room = PATCH_LIMIT
        offset = 0
        with self._path.open("rb") as file:
            for number, size in enumerate(self._sizes):
                taken = min(size, share)
                if taken > room:
                    yield f"[cut: {len(self._sizes) - number:,} more files]\n"
                    return
                file.seek(offset)
                yield file.read(taken).decode(errors="replace")
                if taken < size:
                    yield f"\n[cut: {size - taken:,} more bytes of this file's diff]\n"
                room -= taken
                offset += size


def _section_sizes(path: Path) -> list[int]:
    """The size in bytes of each file's part of a diff."""
    sizes: list[int] = []
    at_line_start = True
    with path.open("rb") as file:
        while piece := file.readline(1 << 16):
            starts_a_file = at_line_start and piece.startswith(b"diff --git ")
            if starts_a_file or not sizes:
                sizes.append(0)
            sizes[-1] += len(piece)
            at_line_start = piece.endswith(b"\n")
    return sizes
