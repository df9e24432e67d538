"""A program that runs `pairmark apply a` again and again, and spoils a later step each time.

    failing_apply.py FAULT STRIDE

A step is a write in the checkout or its git directory, or a git command. FAULT is `ENOSPC`, a signal's
name, or `power`, which kills the clean-up process too. Each try starts from a copy of the checkout, and
prints one line of JSON.
"""

import errno
import json
import os
import shutil
import signal
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil
from sample import fingerprint

from pytest_pairmark.cli import apply, main, stored  # noqa: F401 - imported once, before the forks

WRITES = {"os.rename", "os.mkdir", "os.rmdir", "os.remove", "os.chmod", "os.utime"}


def is_step(event, args):
    if event == "subprocess.Popen":
        return Path(args[0]).name == "git"
    if event in WRITES or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
        return str(args[0]).startswith(str(Path.cwd()))
    return False


def spoil(fault):
    if fault == "ENOSPC":
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if fault == "power":
        for child in psutil.Process().children():
            if "journal.py" in " ".join(child.cmdline()):
                child.kill()
    os.kill(os.getpid(), getattr(signal, fault, signal.SIGKILL))


def run(fault=None, step=None):
    """Apply in a child process. Return its exit code and all that it and its own children printed."""
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        os.dup2(writing, 1), os.dup2(writing, 2)
        steps = count()

        def hook(event, args):
            if is_step(event, args) and next(steps) == step:
                os.write(1, f"SPOILT {event} {args[:2]}\n".encode())
                spoil(fault)

        sys.addaudithook(hook)
        try:
            code = main(["apply", "a"])
        except BaseException as error:
            code = 99
            print(repr(error))
        sys.stdout.flush()
        os._exit(code)
    os.close(writing)
    with os.fdopen(reading) as output:
        said = output.read()
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), said


def state():
    """Every file but git's objects, which an index that was given up may leave behind."""
    return {path: facts for path, facts in fingerprint(Path.cwd()).items() if ".git/objects" not in path}


def outcome():
    """The working files and what is staged.

    An index also holds times, which differ from try to try. An emptied folder may stay, as it does under git.
    """
    files = {path: (mode, content) for path, (mode, content) in state().items() if content is not None}
    with os.popen("git ls-files --stage") as listing:
        return files | {".git/index": listing.read()}


def start_from(original):
    copy = original.with_name("try")
    os.chdir(original)
    with suppress(FileNotFoundError):
        shutil.rmtree(copy)
    os.chdir(shutil.copytree(original, copy, symlinks=True))


if __name__ == "__main__":
    fault, stride, original = sys.argv[1], int(sys.argv[2]), Path.cwd()
    start_from(original)
    before = state()
    assert run()[0] == 0
    after = outcome()
    for step in count(0, stride):
        start_from(original)
        code, said = run(fault, step)
        if "SPOILT" not in said:
            break
        if fault == "power":
            code, said = run()
        found = "before" if state() == before else "after" if outcome() == after else "between"
        print(json.dumps({"code": code, "found": found, "said": said}), flush=True)
