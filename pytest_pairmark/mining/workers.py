"""Mining commits side by side."""

import threading
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial

from ..proving.unfit import Reason, UnfitTaskError
from ..text import one_line
from .commits import Commit
from .miner import Kept, Miner
from .progress import MiningProgress
from .prospect import Prospect
from .schedule import Schedule
from .task_folder import DropLog

# Other tests that ran at the same time may be the cause of these, as by holding a port.
# An install is tried only after a failure.
_MAY_BE_INTERFERENCE = (Reason.FAILS_AFTER, Reason.FLAKY, Reason.TIMES_OUT, Reason.CANNOT_INSTALL)


@dataclass
class Workers:
    """Threads suffice, as the work is done by git and the test runners."""

    miners: Sequence[Miner]
    halt: threading.Event  # ends the processes of all miners
    schedule: Schedule
    drops: DropLog
    progress: MiningProgress
    prospect: Prospect
    kept: list[Kept] = field(default_factory=list)
    dropped: Counter[Reason] = field(default_factory=Counter)
    load_errors: Counter[str] = field(default_factory=Counter)  # of the dropped commits

    def run(self) -> None:
        """Mine until the limit is reached or no commit is left."""
        with ThreadPoolExecutor(len(self.miners)) as threads:
            try:
                self._side_by_side(threads)
                while failed := self.schedule.take_failed():
                    for commit, failure in failed:
                        self._alone(threads, commit, failure)
                    self._side_by_side(threads)
            except BaseException:
                self.halt.set()
                raise
            finally:
                self.progress.close()

    def _side_by_side(self, threads: ThreadPoolExecutor) -> None:
        """Return when nothing runs, and nothing more may start."""
        idle = list(reversed(self.miners))  # the last one used comes first, as its tree is built already
        running: dict[Future[Kept], tuple[Miner, Commit]] = {}
        accompanied: set[Future[Kept]] = set()
        while True:
            while idle and (commit := self.schedule.next()):
                miner = idle.pop()
                running[threads.submit(self._mine, miner, commit)] = (miner, commit)
            if not running:
                return
            if len(running) > 1:
                accompanied.update(running)
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                miner, finished = running.pop(future)
                idle.append(miner)
                self._settle(finished, future, alone=future not in accompanied)

    def _alone(self, threads: ThreadPoolExecutor, commit: Commit, failure: UnfitTaskError) -> None:
        if self._is_certain(failure):
            self._drop(commit, failure)
        else:
            self._settle(commit, threads.submit(self._mine, self.miners[0], commit, failure), alone=True)

    def _is_certain(self, failure: UnfitTaskError) -> bool:
        """Whether other commits' tests cannot be the cause. A load error that was met alone is not theirs."""
        return failure.reason not in _MAY_BE_INTERFERENCE or failure.load_error in self.load_errors

    def _mine(self, miner: Miner, commit: Commit, earlier: UnfitTaskError | None = None) -> Kept:
        try:
            return miner.mine(commit, partial(self.progress.phase, commit), earlier)
        finally:
            self.progress.phase(commit, "")

    def _settle(self, commit: Commit, future: Future[Kept], *, alone: bool) -> None:
        try:
            kept = future.result()
        except UnfitTaskError as failure:
            if alone or self._is_certain(failure):
                self._drop(commit, failure)
            else:
                self.schedule.try_alone(commit, failure)
                self.progress.postponed(commit)
        else:
            self.schedule.keep(commit, is_ready=not kept.doubts)
            self.kept.append(kept)
            remarks = [f"kept as {kept.file_name}", *(f"review it: {why}" for why in kept.doubts)]
            self.progress.finished(commit, "; ".join(remarks))
            self._estimate()

    def _drop(self, commit: Commit, failure: UnfitTaskError) -> None:
        self.schedule.drop(commit, failure.reason)
        self.drops.add(commit, failure)
        self.dropped[failure.reason] += 1
        if failure.load_error:
            self.load_errors[failure.load_error] += 1
        detail = f" ({one_line(failure.detail, 300)})" if failure.detail else ""
        self.progress.finished(commit, f"dropped: {failure.reason}{detail}")
        self._estimate()

    def _estimate(self) -> None:
        ready = sum(not each.doubts for each in self.kept)
        tried = len(self.kept) + self.dropped.total()
        if news := self.prospect.update(ready=ready, tried=tried, left=self.schedule.left):
            self.progress.say(news)
