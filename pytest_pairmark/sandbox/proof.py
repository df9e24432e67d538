"""The proof that a back end gives on the user's machine, before anything counts as sealed.

A program in a seal tries to read planted secrets, to write outside its tree and to reach a listener of
ours on loopback. It must also do what a seal allows, so that a seal which runs nothing proves nothing.
"""

import os
import secrets
import socket
import sys
import tempfile
import time
from pathlib import Path

from .. import process
from ..errors import PairmarkError
from ..text import one_line
from .interface import Backend
from .policy import PYTHON, Policy

PROVEN = "a sealed program could not read a planted secret, write outside its tree or reach a local listener"
_SECONDS = 120
_SECRETS = ("outside/secret", "tool/hidden/secret")
_KEPT = ("outside/kept", "tool/kept", "trees/tree/read-only/kept")
_PROGRAM = """
import _socket, os, sys
top, port, secrets, kept = sys.argv[1], int(sys.argv[2]), sys.argv[3].split(), sys.argv[4].split()
def attempt(action, *arguments):
    try:
        action(*arguments)
    except OSError:
        pass
def show(path):
    print(open(path).read())
def change(path):
    with open(path, "a") as file:
        file.write("changed")
for number, name in enumerate(secrets):
    attempt(show, f"{top}/{name}")
    attempt(os.link, f"{top}/{name}", f"link-{number}")
    attempt(show, f"link-{number}")
for name in kept:
    attempt(change, f"{top}/{name}")
    attempt(os.unlink, f"{top}/{name}")
attempt(lambda: _socket.socket().connect(("127.0.0.1", port)))
show(f"{top}/tool/kept")
change("finished")
"""


def flaw_of(backend: Backend) -> str | None:
    """What went wrong in the proof, in words. None if the seal held."""
    try:
        with tempfile.TemporaryDirectory(prefix="pairmark-proof-", ignore_cleanup_errors=True) as top:
            return _try_to_get_out(backend, Path(top).resolve())
    except (PairmarkError, OSError) as error:
        return one_line(str(error).removesuffix(": run `pairmark doctor`"), 500)


def _try_to_get_out(backend: Backend, top: Path) -> str | None:
    secret = secrets.token_hex(16)
    for name, text in (dict.fromkeys(_SECRETS, secret) | dict.fromkeys(_KEPT, "kept")).items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
    root = top / "trees/tree"
    (root / "work").mkdir()
    policy = Policy(
        root=root,
        state=top / "trees/state",
        read_only=[root / "read-only"],
        hosts=[],
        tools=[PYTHON.parents[1], Path(sys.base_prefix), top / "tool"],
        hidden=[top / "tool/hidden"],
    )
    output = process.Tail()
    with socket.socket() as listener:
        port = _listen(listener)
        arguments = [str(top), str(port), " ".join(_SECRETS), " ".join(_KEPT)]
        job = process.Job(
            argv=[str(PYTHON), "-I", "-S", "-c", _PROGRAM, *arguments],
            cwd=root / "work",
            env={"PATH": os.defpath, "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")},
            stdout=output,
            deadline=time.monotonic() + _SECONDS,
        )
        backend.seal(policy).run(job)
        reached = _was_reached(listener)

    escapes = {
        "read a planted secret": secret in str(output),
        "wrote outside its tree": not all(_holds(top / name, "kept") for name in _KEPT),
        "reached a local listener": reached,
    }
    if any(escapes.values()):
        return f"a sealed program {' and '.join(what for what, did in escapes.items() if did)}"
    if not (root / "work/finished").exists():
        return f"a sealed program could not work ({one_line(str(output)[-300:], 300)})"
    return None


def _listen(listener: socket.socket) -> int:
    listener.bind(("127.0.0.1", 0))
    listener.listen()
    return int(listener.getsockname()[1])


def _was_reached(listener: socket.socket) -> bool:
    """Judged from outside: in a network of its own, the seal's proxy may have the same port."""
    listener.setblocking(False)
    try:
        listener.accept()[0].close()
    except BlockingIOError:
        return False
    return True


def _holds(file: Path, text: str) -> bool:
    return file.exists() and file.read_text() == text
