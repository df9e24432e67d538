"""Reading and writing in a folder that a sealed process can change.

Such a process may put a link to one of the user's files, or a pipe, where we expect a file of our own.
Nothing here follows a link.
"""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_LARGEST = 1 << 20


@contextmanager
def opened(top: Path, below: Path) -> Iterator[int]:
    """A descriptor of the folder `top / below`. Whatever on the way is not a folder is replaced by one."""
    folder = os.open(top, _FOLDER)
    try:
        for name in below.parts:
            with suppress(FileNotFoundError):
                if not stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
                    os.unlink(name, dir_fd=folder)
            with suppress(FileExistsError):
                os.mkdir(name, dir_fd=folder)
            parent, folder = folder, os.open(name, _FOLDER, dir_fd=folder)
            os.close(parent)
        yield folder
    finally:
        os.close(folder)


def read(folder: int, name: str) -> bytes | None:
    """The content of a small regular file, or None for anything else."""
    try:
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    except OSError:
        return None
    try:
        facts = os.fstat(descriptor)
        if stat.S_ISREG(facts.st_mode) and facts.st_size <= _LARGEST:
            return os.read(descriptor, _LARGEST)
        return None
    finally:
        os.close(descriptor)


def write(folder: int, name: str, content: bytes, mode: int = 0o600) -> None:
    """Replace a file in one step, so that no reader sees half of it."""
    draft = f".pairmark-{secrets.token_hex(8)}"
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
        os.rename(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
    except OSError:
        remove(folder, draft)
        raise


def remove(folder: int, name: str) -> None:
    with suppress(OSError):
        os.unlink(name, dir_fd=folder)
