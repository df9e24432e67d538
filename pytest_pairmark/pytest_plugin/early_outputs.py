"""Writing the reports that were asked for while the run goes on, so that a job that is killed leaves them."""

import logging
import threading
import time
from collections.abc import Mapping
from pathlib import Path

from ..run.local_coordinator import LocalCoordinator

_log = logging.getLogger("pytest_pairmark")
_SECONDS_BETWEEN_LOOKS = 2
_SHARE_OF_TIME = 0.05  # that the writing may take, however large the report grows


class EarlyOutputs:
    """Brings the outputs up to date in a thread of its own, soon after a race has ended."""

    def __init__(self, coordinator: LocalCoordinator, outputs: Mapping[str, Path]) -> None:
        self._coordinator = coordinator
        # What went to a pipe or a terminal could not be replaced.
        self._files = {name: path for name, path in outputs.items() if _is_replaceable(path)}
        self._closed = threading.Event()
        self._writing = threading.Lock()

    def start(self) -> None:
        if self._files:
            threading.Thread(target=self._keep_writing, daemon=True).start()

    def close(self) -> None:
        """Once this returns, it writes no more."""
        with self._writing:
            self._closed.set()

    def _keep_writing(self) -> None:
        written = 0
        pause: float = _SECONDS_BETWEEN_LOOKS
        while not self._closed.wait(pause):
            started = time.thread_time()
            with self._writing:
                if self._coordinator.races_ended > written and not self._closed.is_set():
                    written = self._coordinator.races_ended
                    self._write()
            pause = max(_SECONDS_BETWEEN_LOOKS, (time.thread_time() - started) / _SHARE_OF_TIME)

    def _write(self) -> None:
        from ..report.outputs import write_copies  # --collect-only needs no templates

        try:
            write_copies(self._coordinator.save(), self._files)
        except Exception:  # the end of the run writes them again, and reports what goes wrong then
            _log.debug("the outputs could not be written early", exc_info=True)


def _is_replaceable(path: Path) -> bool:
    return not path.is_relative_to("/dev") and (path.is_file() or not path.exists())
