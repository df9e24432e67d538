"""What the Python reporters share: the report, and the variables that brought them here."""

from __future__ import annotations

import json
import os
import sys
import time
from pathlib import Path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, MutableMapping
    from typing import Any

_FOLDER = Path(__file__).parent.parent
_LONGEST_MESSAGE = 2000
_PIECE = 400  # no pipe splits a write of up to 512 bytes
_PLUGIN = (f"{__package__}.pytest_reporter", ",")
# By variable: the text that pairmark added to it, and what separates its parts.
_ADDED = json.loads((_FOLDER / "added.json").read_bytes())
_CONTINUED = "PAIRMARK_REPORT"  # the name of the report that this process had before an exec
_dumps = json.dumps  # a test may replace it

UNFINISHED = "the run ended during this test"


class Report:
    """One run of a runner. While it lasts, a runner that one of its tests starts is left alone."""

    active = False

    def __init__(self, runner: str) -> None:
        self._name = os.environ.pop(_CONTINUED, f"{runner}-{time.time_ns()}-{os.getpid()}")
        self._file = (_FOLDER / "pipe").open("wb", buffering=0)
        self._send({"started": True})
        added = {**_ADDED, "PYTEST_PLUGINS": _PLUGIN}
        self._variables = {name: os.environ[name] for name in added if name in os.environ}
        for name, (text, separator) in added.items():
            _remove(os.environ, name, text, separator)
        Report.active = True

    def follow_exec(self) -> Callable[[], None]:
        """If the runner starts itself again, as under libfaketime, the new one goes on with this report.

        Return the function that ends this.
        """
        originals, pid = {"execv": os.execv, "execve": os.execve}, os.getpid()
        real_execve = os.execve

        def execute(path: Any, arguments: Any, env: Mapping[str, str] = os.environ) -> None:
            if os.getpid() == pid:
                env = {**env, _CONTINUED: self._name}
                _add(env, "PYTHONPATH", *_ADDED["PYTHONPATH"])
            real_execve(path, arguments, env)

        vars(os).update(dict.fromkeys(originals, execute))
        return lambda: vars(os).update(originals)

    def add(self, **test: Any) -> None:
        test["message"] = test.get("message", "")[:_LONGEST_MESSAGE]
        self._send(test)

    def finish(self) -> None:
        """Say that the runner got to the end of its tests."""
        self._send({"finished": True})

    def close(self) -> None:
        """Let a later run in this process report too."""
        self._file.close()
        os.environ.update(self._variables)
        Report.active = False

    def _send(self, line: dict[str, Any]) -> None:
        text = _dumps(line)
        for start in range(0, len(text) + _PIECE, _PIECE):  # the last piece is empty
            self._file.write(f"{self._name} {text[start : start + _PIECE]}\n".encode())


def load_into_pytest() -> None:
    """Have pytest load our plugin, in place of the options that serve where it cannot be imported."""
    if not Report.active:
        _remove(os.environ, "PYTEST_ADDOPTS", *_ADDED["PYTEST_ADDOPTS"])
        _add(os.environ, "PYTEST_PLUGINS", *_PLUGIN)


def pass_to_children() -> None:
    """tox and nox give their commands a new environment. Put our variables into it."""

    def on_event(event: str, arguments: Any) -> None:
        if event == "subprocess.Popen" and isinstance(arguments[3], dict) and not Report.active:
            for name in ("PYTHONPATH", "NODE_OPTIONS"):
                _add(arguments[3], name, *_ADDED[name])

    sys.addaudithook(on_event)


def _add(variables: MutableMapping[str, str], name: str, text: str, separator: str) -> None:
    value = variables.get(name, "")
    if text not in value:
        variables[name] = text + separator + value if value else text


def _remove(variables: MutableMapping[str, str], name: str, text: str, separator: str) -> None:
    value = variables.get(name, "")
    if text not in value:
        return
    value = value.replace(text + separator, "").replace(separator + text, "").replace(text, "")
    if value:
        variables[name] = value
    else:
        del variables[name]
