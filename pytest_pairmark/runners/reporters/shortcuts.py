"""Shortcuts for the many short test runs of mining: less compiling, migrating and hashing of passwords.

Together those can take five times as long as the rest of a run. What is reused is stored under a hash of
what it was made from, so a changed file never gets an old result. A race takes none of these shortcuts.
"""

from __future__ import annotations

import marshal
import os
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import source_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_ITERATIONS = 1000


def cache_bytecode(folder: str) -> None:
    """Keep compiled modules in the folder, in place of `__pycache__`."""
    compile_source = SourceFileLoader.source_to_code

    def load_or_compile(loader: Any, source: Any, path: Any, *more: Any, **options: Any) -> Any:
        if type(loader) is not SourceFileLoader or not isinstance(source, bytes) or options:
            return compile_source(loader, source, path, *more, **options)
        file = _file_for(folder, os.fsencode(f"{path} {sys.flags.optimize} ") + source)
        if stored := _read(file):
            return marshal.loads(stored)
        code = compile_source(loader, source, path, *more)
        _write(file, marshal.dumps(code))
        return code

    SourceFileLoader.source_to_code = load_or_compile  # type: ignore[method-assign, assignment]
    sys.dont_write_bytecode = True


def hash_passwords_quickly(hashers: Any) -> None:
    """Django's default takes a quarter of a second for each user. Its manual advises less for tests."""
    hashers.PBKDF2PasswordHasher.iterations = _ITERATIONS


def cache_migrations(executor_class: Any, folder: str) -> None:
    """Fill a new SQLite database from a copy of an earlier one that had the same migrations.

    Django then goes on as with `--keepdb`: it finds nothing to apply, and sends its signals.
    """
    migrate = executor_class.migrate

    def restore_or_migrate(executor: Any, targets: Any, plan: Any = None, **options: Any) -> Any:
        connection = executor.connection
        is_new = connection.vendor == "sqlite" and not executor.loader.applied_migrations
        if not (is_new and plan) or connection.in_atomic_block or options.get("fake"):
            return migrate(executor, targets, plan, **options)

        import sqlite3

        database = connection.connection
        inputs = ["".join(database.iterdump()).encode(), *_sources_of(plan)]
        file = _file_for(folder, connection.alias.encode() + b"".join(inputs))
        if os.path.exists(file):
            copy = sqlite3.connect(file)
            copy.backup(database)
            copy.close()
            executor.loader.build_graph()
            return migrate(executor, targets, [])
        state = migrate(executor, targets, plan, **options)
        unfinished = _unfinished(file)
        copy = sqlite3.connect(unfinished)
        connection.connection.backup(copy)
        copy.close()
        os.replace(unfinished, file)
        return state

    executor_class.migrate = restore_or_migrate


def _sources_of(plan: Any) -> Iterator[bytes]:
    """The code of each migration and, if it runs Python, of the modules that it imports."""
    for migration, _ in plan:
        module = sys.modules[migration.__module__]
        names = {module.__name__}
        if not all(operation.reduces_to_sql for operation in migration.operations):
            for value in vars(module).values():
                is_module = isinstance(value, type(sys))
                names.add(value.__name__ if is_module else str(getattr(value, "__module__", "")))
        for name in sorted(names):
            yield name.encode() + _read(getattr(sys.modules.get(name), "__file__", None) or "")


def _file_for(folder: str, inputs: bytes) -> str:
    """The hash differs between versions of Python."""
    os.makedirs(folder, exist_ok=True)
    return f"{folder}/{source_hash(inputs).hex()}"


def _unfinished(file: str) -> str:
    return f"{file}.{os.urandom(4).hex()}"


def _read(file: str) -> bytes:
    try:
        with open(file, "rb") as opened:
            return opened.read()
    except OSError:
        return b""


def _write(file: str, content: bytes) -> None:
    """A run that is stopped leaves no half of a file."""
    unfinished = _unfinished(file)
    with open(unfinished, "wb") as opened:
        opened.write(content)
    os.replace(unfinished, file)
