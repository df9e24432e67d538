"""Named pipes that carry results out of a check. What was written to one cannot be read back or changed."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_MOST_BYTES = 1 << 29
_CHUNK = 1 << 16


@contextmanager
def listening(pipe: Path) -> Iterator[bytearray]:
    """Make a named pipe. After the block, the array holds what any process wrote to it."""
    os.mkfifo(pipe)
    heard = bytearray()
    holder = os.open(pipe, os.O_RDWR)  # the reader sees no end between two writers
    with pipe.open("rb", buffering=0) as reader:

        def listen() -> None:
            while chunk := reader.read(_CHUNK):
                if len(heard) < _MOST_BYTES:
                    heard.extend(chunk)

        listener = threading.Thread(target=listen, daemon=True)
        listener.start()
        try:
            yield heard
        finally:
            os.close(holder)
            listener.join()


def reports_in(heard: bytes) -> dict[str, bytes]:
    """The reports that went through one pipe, by name, in the order in which they ended.

    Runners may write at the same time, and only a short write is never split. So each sends its text in
    pieces, a line for each: its name, a space and the piece. An empty piece ends a line of the report.
    """
    pieces: dict[bytes, list[bytes]] = {}
    for line in heard.split(b"\n")[:-1]:
        name, _, piece = line.partition(b" ")
        pieces[name] = pieces.pop(name, [])
        pieces[name].append(piece or b"\n")
    return {name.decode(errors="replace"): b"".join(own) for name, own in pieces.items()}
