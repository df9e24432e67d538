"""How an xdist worker reaches the controller's desk: calls as JSON over an execnet channel."""

import io
import os
import tarfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, cast, get_type_hints

from pydantic import ConfigDict, TypeAdapter

from ..engine.hooks import explain
from ..engine.host import Host
from ..errors import PairmarkError
from ..model import Race
from ..workspace.scratch import new_folder
from ..workspace.template import TemplateSpec
from .desk import Desk
from .settings import Terms

_KEY = "pairmark"
_CALLS = frozenset(
    [
        "admit",
        "base",
        "checkpoint",
        "end_turn",
        "finish",
        "get_file",
        "give_up",
        "plan",
        "publish",
        "put_file",
        "recall",
        "remember",
        "seed_archive",
        "take_turn",
    ]
)
_UNANSWERED = "publish"  # agents' threads send these at any time
_CHUNK = 4 << 20


@cache
def _codecs(name: str) -> tuple[TypeAdapter[Any], TypeAdapter[Any]]:
    """For the arguments and the result of a desk method, from its annotations."""
    *arguments, result = get_type_hints(getattr(Desk, name)).values()
    binary = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    as_tuple: Any = tuple.__class_getitem__
    return TypeAdapter(as_tuple(tuple(arguments)), config=binary), TypeAdapter(
        as_tuple((result,)), config=binary
    )


class Line:
    """The controller's end, for one worker."""

    def __init__(self, node: Any, desk: Desk, terms: Terms) -> None:
        self._desk = desk
        self._calls, self._alarm = node.gateway.newchannel(), node.gateway.newchannel()
        spec = node.gateway.spec
        shares_disk = bool(spec.popen and not spec.chdir)
        node.workerinput[_KEY] = (
            terms.model_dump_json(),
            shares_disk and str(desk.folder),
            self._calls,
            self._alarm,
        )
        threading.Thread(target=self._serve, daemon=True).start()

    def halt(self) -> None:
        with suppress(OSError):
            self._alarm.close()

    def _serve(self) -> None:
        turns: set[str] = set()
        try:
            with suppress(OSError, EOFError, self._calls.RemoteError):
                for name, payload in self._calls:
                    answer = self._answer(name, payload, turns)
                    if name != _UNANSWERED:
                        self._calls.send(answer)
        finally:
            for turn in turns:  # a worker that crashed must not hold up the others
                self._desk.end_turn(turn)

    def _answer(self, name: str, payload: bytes, turns: set[str]) -> tuple[bool, bytes | str]:
        try:
            if name not in _CALLS:
                raise PairmarkError("a worker has another version of pytest-pairmark: install the same one")
            decode, encode = _codecs(name)
            arguments = decode.validate_json(payload)
            result = getattr(self._desk, name)(*arguments)
            if name in ("take_turn", "end_turn"):
                turns ^= set(arguments)
            return True, encode.dump_json((result,))
        except Exception as error:
            return False, explain(error).encode(errors="backslashreplace").decode()


class _DistantDesk:
    def __init__(self, channel: Any) -> None:
        self._channel = channel

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return partial(self._call, name)

    def _call(self, name: str, *arguments: Any) -> Any:
        encode, decode = _codecs(name)
        try:
            self._channel.send((name, encode.dump_json(arguments)))
            if name == _UNANSWERED:
                return None
            succeeded, answer = self._channel.receive()
        except (OSError, EOFError):
            raise KeyboardInterrupt("the controller has gone") from None
        if not succeeded:
            raise PairmarkError(answer)
        return decode.validate_json(answer)[0]


class RemoteHost(Host):
    """For a worker with a clone and a disk of its own."""

    def __init__(self, desk: Desk, home: Path) -> None:
        super().__init__(desk, home, new_folder())
        self._desk = desk
        self._sent: dict[Path, int] = {}

    def grow(self, folder: Path, recipe: TemplateSpec) -> None:
        with tarfile.open(fileobj=io.BytesIO(self._desk.seed_archive(recipe))) as archive:
            archive.extraction_filter = lambda member, path: member  # the controller runs our code anyway
            archive.extractall(folder, [_as_ours(member) for member in archive])

    def fetch_files(self, race: Race) -> None:
        for path in filter(None, [race.brief, *(attempt.diff for attempt in race.attempts)]):
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_bytes(self._desk.get_file(path))

    def send_files(self, race: Race) -> None:
        for path in (self.folder / (race.folder or "")).rglob("*"):
            if path.is_file() and self._sent.get(path) != (written := path.stat().st_mtime_ns):
                self._send(path)
                self._sent[path] = written

    def _send(self, path: Path) -> None:
        with path.open("rb") as file:
            for offset in range(0, path.stat().st_size or 1, _CHUNK):
                self._desk.put_file(path.relative_to(self.folder).as_posix(), offset, file.read(_CHUNK))


def _as_ours(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = os.getuid(), os.getgid(), "", ""
    return member


def connect(workerinput: dict[str, Any], home: Path) -> tuple[Terms, Desk, Host, Any]:
    """The worker's end: the terms, the desk, the host, and a channel that closes to say stop."""
    terms, shared_folder, calls, alarm = workerinput[_KEY]
    desk = cast(Desk, _DistantDesk(calls))
    host = Host(desk, home, Path(shared_folder)) if shared_folder else RemoteHost(desk, home)
    return Terms.model_validate_json(terms), desk, host, alarm
