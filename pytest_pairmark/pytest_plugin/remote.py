"""The `Coordinator` and the `FileTransfer` for an xdist worker: calls as JSON over an execnet channel."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

from execnet import Channel
from pydantic import ConfigDict, TypeAdapter

from ..errors import PairmarkError, use_flags
from ..model import Event, RunOptions
from ..plan.coordinator import Coordinator
from ..run.worker import Worker
from ..step.hooks import explain
from ..step.run_files import FileTransfer, LocalFiles, RemoteFiles, RunFiles

_KEY = "pairmark"  # in xdist's `workerinput`
_UNANSWERED = 0  # in place of a call's number
_BYTES_AS_BASE64 = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class RemoteCoordinator:
    """The worker's end. Each method of the two protocols is a call to the controller."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._numbers = count(1)
        self._lock = threading.Lock()

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return partial(self._call, name)

    def publish(self, event: Event) -> None:
        self._send(_UNANSWERED, "publish", event)

    def _call(self, name: str, *arguments: object) -> Any:
        with self._lock:
            number = next(self._numbers)
            self._send(number, name, *arguments)
            succeeded, answer = self._receive(number)
        if not succeeded:
            raise PairmarkError(answer)
        return _codecs(name).result.validate_json(answer)[0]

    def _send(self, number: int, name: str, *arguments: object) -> None:
        try:
            self._channel.send((number, name, _codecs(name).arguments.dump_json(arguments)))
        except (OSError, EOFError):
            raise KeyboardInterrupt("the controller has gone") from None

    def _receive(self, number: int) -> tuple[bool, Any]:
        """After Ctrl-C, the answer to an abandoned call may come first."""
        try:
            while True:
                answered, succeeded, answer = self._channel.receive()
                if answered == number:
                    return succeeded, answer
        except (OSError, EOFError):
            raise KeyboardInterrupt("the controller has gone") from None


class WorkerConnection:
    """The controller's end, for one worker."""

    def __init__(self, node: Any, coordinator: Coordinator, files: LocalFiles, options: RunOptions) -> None:
        self._coordinator = coordinator
        self._files = files
        self._turns: set[str] = set()
        self._calls: Channel = node.gateway.newchannel()
        self._stop_signal: Channel = node.gateway.newchannel()
        spec = node.gateway.spec
        shared_folder = str(files.folder) if spec.popen and not spec.chdir else None
        node.workerinput[_KEY] = (options.model_dump_json(), shared_folder, self._calls, self._stop_signal)
        threading.Thread(target=self._serve, daemon=True).start()

    def stop_worker(self) -> None:
        with suppress(OSError):
            self._stop_signal.close()

    def _serve(self) -> None:
        try:
            with suppress(OSError, EOFError, self._calls.RemoteError):
                for number, name, payload in self._calls:
                    answer = self._answer(name, payload)
                    if number != _UNANSWERED:
                        self._calls.send((number, *answer))
        finally:
            for name in self._turns:  # a worker that crashed must not hold up the others
                self._coordinator.end_turn(name)

    def _answer(self, name: str, payload: bytes) -> tuple[bool, bytes | str]:
        """Whether the call succeeded, and its result as JSON or its error in words."""
        try:
            codecs = _codecs(name)
            arguments = codecs.arguments.validate_json(payload)
            target = self._files if hasattr(FileTransfer, name) else self._coordinator
            result = getattr(target, name)(*arguments)
            if name == "take_turn":
                self._turns.update(arguments)
            elif name == "end_turn":
                self._turns.difference_update(arguments)
            return True, codecs.result.dump_json((result,))
        except Exception as error:
            return False, explain(error).encode(errors="backslashreplace").decode()


def connect(workerinput: dict[str, Any], home: Path) -> Worker:
    """The worker for this xdist process."""
    options, shared_folder, calls, stop_signal = workerinput[_KEY]
    coordinator: Any = RemoteCoordinator(calls)
    files: RunFiles = LocalFiles(home, Path(shared_folder)) if shared_folder else RemoteFiles(coordinator)
    worker = Worker(coordinator, files, RunOptions.model_validate_json(options))
    use_flags(worker.options.flags)
    stop_signal.setcallback(lambda _: worker.stop(), endmarker=None)
    return worker


class _Codecs(NamedTuple):
    arguments: TypeAdapter[Any]
    result: TypeAdapter[Any]


@cache
def _codecs(name: str) -> _Codecs:
    """For a method of one of the two protocols, from its annotations."""
    method = getattr(Coordinator, name, None) or getattr(FileTransfer, name, None)
    if method is None or name.startswith("_"):
        raise PairmarkError("a worker has another version of pytest-pairmark: install the same one")
    *arguments, result = get_type_hints(method).values()
    tuple_of: Any = tuple.__class_getitem__
    return _Codecs(
        arguments=TypeAdapter(tuple_of(tuple(arguments)), config=_BYTES_AS_BASE64),
        result=TypeAdapter(tuple_of((result,)), config=_BYTES_AS_BASE64),
    )
