"""Keeping a seal's copy of a login in step with the user's file.

A refresh token often works only once, so a token that is refreshed in a seal must reach the user's file,
and from there every other seal. The file cannot simply be mounted: the CLIs replace it by renaming.
"""

import base64
import errno
import fcntl
import json
import logging
import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from . import files
from .policy import Profile

_log = logging.getLogger("pytest_pairmark.sandbox")

_TICK = 0.05
_TOKEN = re.compile(r"\w*token|access|refresh|last_refresh|\w*expir\w*", re.IGNORECASE)
_EXPIRY = ("expiresAt", "expiry_date", "expires")  # in milliseconds
_REFRESH_MARGIN = 300  # a CLI refreshes a token this many seconds before it expires
_LONGEST_WAIT = 5
_ACCOUNT = re.compile(r"\w*(account|email|organization)\w*", re.IGNORECASE)
_LONGEST_TOKEN = 16 << 10

Document = dict[str, Any]


@contextmanager
def furnished(profile: Profile, private_place: Callable[[Path], tuple[Path, Path] | None]) -> Iterator[None]:
    """Lay copies of the user's settings and logins in a seal, for the time of one process.

    `private_place` says where the seal keeps its own version of a folder: a top, and the path below it.
    """
    with ExitStack() as stack:
        logins = []
        for path in (*profile.files, *profile.logins):
            place = private_place(path.parent)
            if place is None:
                continue
            folder = stack.enter_context(files.opened(*place))
            stack.callback(files.remove, folder, path.name)
            if path in profile.files:
                files.write(folder, path.name, profile.files[path])
            elif os.access(path, os.R_OK):
                stack.enter_context(_turn_to_refresh(path))
                logins.append(_LoginCopy(path, folder))
        stack.enter_context(_kept_in_step(logins))
        yield


def refreshed(users: Document, before: Document, after: Document) -> Document:
    """The user's login with the tokens that changed from `before` to `after`, and no other change.

    Tokens are not taken from a part of the login that now names another account.
    """
    if any(_ACCOUNT.fullmatch(key) and after.get(key, value) != value for key, value in users.items()):
        return users
    result = dict(users)
    for key, value in users.items():
        old, new = before.get(key), after.get(key)
        if isinstance(value, dict):
            if isinstance(old, dict) and isinstance(new, dict):
                result[key] = refreshed(value, old, new)
        elif new != old and _TOKEN.fullmatch(key) and _is_token(new):
            result[key] = new
    return result


def _is_token(value: object) -> bool:
    """An empty one is a logout, which stays in the seal."""
    if isinstance(value, str):
        return 0 < len(value) <= _LONGEST_TOKEN and value.isprintable()
    return type(value) in (int, float) and bool(value)


def expiries(login: Document) -> Iterator[float]:
    """When each access token of a login expires, in seconds since the epoch."""
    for key, value in login.items():
        if isinstance(value, dict):
            yield from expiries(value)
        elif key in _EXPIRY and isinstance(value, int | float):
            yield value / 1000
        elif key == "access_token" and isinstance(value, str):
            with suppress(ValueError, LookupError, TypeError):  # it is no JSON Web Token
                yield float(json.loads(base64.urlsafe_b64decode(value.split(".")[1] + "=="))["exp"])


@contextmanager
def _turn_to_refresh(path: Path) -> Iterator[None]:
    """If a login has expired and another seal has started with it, wait briefly for that one's refresh.

    A refresh replaces the locked file, so the lock need not be given up before the block ends.
    """
    limit = time.monotonic() + _LONGEST_WAIT
    while True:
        with path.open("rb") as file:
            expired = 0 < max(expiries(_parsed(file.read()) or {}), default=0) < time.time() + _REFRESH_MARGIN
            if not expired or _lock(file.fileno(), fcntl.LOCK_NB) or time.monotonic() > limit:
                yield
                return
        time.sleep(_TICK)


def _lock(descriptor: int, options: int = 0) -> bool:
    """False if another holds the lock. A file system without locks is no reason to lose a token."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | options)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True


class _LoginCopy:
    """One of the user's login files, and its copy in the open folder `folder` of a seal."""

    def __init__(self, path: Path, folder: int) -> None:
        self._users = path.resolve()  # a link into a dotfiles repo stays a link
        self._name = path.name
        self._folder = folder
        self._copied = self._users.read_bytes()  # what each file held when they were last in step
        self._original = self._copied
        files.write(folder, self._name, self._copied)

    def sync(self) -> None:
        """Pass new tokens out of the seal, and any change of the user's file into it."""
        copied = files.read(self._folder, self._name)
        if copied != self._copied:
            before, after = _parsed(self._copied), _parsed(copied)
            if copied is None or before is None or after is None:
                return  # it may be half written
            self._pass_out(before, after)
            self._copied = copied
        original = self._users.read_bytes()
        if original != self._original and _parsed(original) is not None:
            self._original = original
            if _parsed(original) != _parsed(self._copied):
                files.write(self._folder, self._name, original)
                self._copied = original

    def _pass_out(self, before: Document, after: Document) -> None:
        with files.opened(self._users.parent, Path()) as folder:
            _lock(folder)  # against other seals, also those of other workers
            users = _parsed(self._users.read_bytes())
            if users is None:
                raise OSError(f"{self._users} is being written")
            new = refreshed(users, before, after)
            if new == users:
                return
            content = json.dumps(new, indent=2).encode()
            try:
                files.write(folder, self._users.name, content, self._users.stat().st_mode & 0o777)
            except OSError as error:
                if error.errno not in (errno.EBUSY, errno.EACCES):
                    raise
                self._users.write_bytes(content)  # it is mounted by itself, as in a dev container


def _parsed(content: bytes | None) -> Document | None:
    try:
        document = json.loads(content or b"")
        json.dumps(document, allow_nan=False)  # Python reads NaN, and the CLIs would not
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) else None


@contextmanager
def _kept_in_step(logins: Sequence[_LoginCopy]) -> Iterator[None]:
    """Sync the logins while the block runs, and once more when it ends."""
    stop = threading.Event()

    def sync_all() -> None:
        for login in logins:
            try:
                login.sync()
            except OSError as error:
                _log.debug("a login was not synced, and is tried again: %s", error)

    def poll() -> None:
        while logins and not stop.wait(_TICK):
            sync_all()

    poller = threading.Thread(target=poll, daemon=True)
    poller.start()
    try:
        yield
    finally:
        stop.set()
        poller.join()
        sync_all()
