"""The half of the session that the user started: it keeps the books, shows progress and publishes."""

import os
import signal
import threading
import time
import webbrowser
from collections.abc import Generator
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ..engine.hooks import explain
from ..errors import PairmarkError
from ..model import Event, Run
from ..selection import STANDALONE
from ..stats import baseline
from ..stats.gate import gate
from ..stats.rate import rates
from ..store import REPORT, Store
from ..text import one_line, plain
from . import terminal
from .desk import Desk
from .item import VERDICT
from .link import Line
from .progress import Progress
from .publish import Publisher
from .results import remember_for_last_failed, report_batch
from .settings import Settings

if TYPE_CHECKING:
    from ..report.live import LivePage

OPEN_BROWSER = "PAIRMARK_OPEN_BROWSER"  # set by `pairmark "task"` on a desktop
_TIME_TO_STOP = 10


class Controller:
    def __init__(self, config: pytest.Config, home: Path) -> None:
        store = Store(home)
        self._config, self._settings = config, Settings.read(config, store)
        self.desk = Desk(store, self._settings, self._hear)
        config.add_cleanup(self.desk.holding.close)
        self.terms = self._settings.terms(self.desk.folder.name, home)
        self._lines: list[Line] = []
        self._progress: Progress | None = None
        self._live: LivePage | None = None
        self._announced = self._completed = self._summing_up = False
        self._verdicts: dict[str, Any] = {}
        self._remarks: list[str] = []
        self._faults: dict[str, str] = {}  # by hook
        self._run: Run | None = None
        self._publisher = Publisher(self._settings.outputs)
        config.pluginmanager.register(self._publisher, "pairmark-publisher")
        if threading.current_thread() is threading.main_thread():
            # SIGTERM then ends the run as Ctrl-C does: with its report.
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)

            def restore() -> None:
                signal.signal(signal.SIGTERM, before)

            config.add_cleanup(restore)

    # Before the races.

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._lines.append(Line(node, self.desk, self.terms))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> Any:
        from .scheduling import OneAtATime

        if config.getoption("dist") == "each":
            raise pytest.UsageError(
                "--dist each would pay for every race on every worker: use --pairmark-repeat"
            )
        return OneAtATime(config, log) if config.getoption("dist") == "load" else None

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        self._announce()

    def _announce(self) -> None:
        desk, settings = self.desk, self._settings
        if self._announced or not desk.entries:
            return
        self._announced = True
        try:
            desk.refuse_bad_plan()
        except PairmarkError as error:
            raise pytest.UsageError(str(error)) from None
        lines = list(terminal.header(desk, settings, self.terms.run_id))
        if settings.live:
            from ..report.live import LivePage

            self._live = LivePage([(race_id, entry.race.name) for race_id, entry in desk.entries.items()])
            self._config.add_cleanup(self._live.close)
            lines.append(f"live page: {self._live.url}")
            if os.environ.get(OPEN_BROWSER):
                threading.Thread(target=webbrowser.open, args=(self._live.url,), daemon=True).start()
        if reporter := self._config.pluginmanager.get_plugin("terminalreporter"):
            for line in lines:
                reporter.write_line(line)
            reporter.flush()
            writer = self._config.get_terminal_writer()
            self._progress = Progress(lambda: writer.width_of_current_line)
            self._config.add_cleanup(self._progress.close)

    # During the races.

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if not session.testsfailed or self._config.option.continue_on_collection_errors:
            self._announce()
        result = yield
        self._completed = True
        if self.desk.is_open:
            self._judge_the_batch(session)
        return result

    def _hear(self, event: Event) -> None:
        if self._progress:
            self._progress.hear(event, self.desk.entries[event.race].race.name)
        if self._live:
            self._live.publish(event)
        self._call_hook("event", event=event)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logstart(self) -> Generator[None]:
        with self._terminal_to_pytest():
            return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None]:
        if report.nodeid in self.desk.entries and not report.passed and report.when != "teardown":
            self._record_if_unfinished(report)
        with self._terminal_to_pytest():
            return (yield)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, report: pytest.TestReport) -> None:
        if report.nodeid in self.desk.entries:
            report.when = "setup"  # an error: no fair race took place

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> Generator[None, Any, Any]:
        status = yield
        verdict = dict(getattr(report, "user_properties", ())).get(VERDICT)
        if self._summing_up or not (
            verdict and report.nodeid in self.desk.entries and isinstance(status[2], str) and status[2]
        ):
            return status
        return pytest.TestShortLogReport(status[0], status[1], f"{status[2]} ({verdict})")

    def pytest_keyboard_interrupt(self) -> None:
        """Workers stop their agents and store what those had done, while we still listen."""
        for line in self._lines:
            line.halt()
        limit = time.monotonic() + _TIME_TO_STOP
        while self._lines and self.desk.running and time.monotonic() < limit:
            time.sleep(0.05)

    def _record_if_unfinished(self, report: pytest.TestReport) -> None:
        """A mark skipped it, its setup failed, or its worker crashed."""
        message = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
        try:
            self.desk.write_off(report.nodeid, "skipped" if report.skipped else "error", plain(message))
        except OSError as error:
            self._faults["store"] = explain(error)

    def _terminal_to_pytest(self) -> AbstractContextManager[None]:
        return self._progress.out_of_the_way() if self._progress else nullcontext()

    # After the races.

    def _judge_the_batch(self, session: pytest.Session) -> None:
        settings, races = self._settings, list(self.desk.races.values())
        self._verdicts["rates"] = rates(races)
        if settings.baseline is not None:
            self._verdicts["gate"] = gate(settings.baseline, races, settings.gate)
        report_batch(session, races, **self._verdicts)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._summing_up = True
        if self._progress:
            self._progress.close()
        if not self.desk.is_open:
            return
        try:
            self._run = self.desk.save(
                finished=datetime.now(UTC) if self._completed else None, **self._verdicts
            )
            self._save_baseline(self._run)
            remember_for_last_failed(self._config, self._run)
            if not self._call_hook("report", run=self._run):
                self._publisher.pytest_pairmark_report(self._run)
        except (OSError, PairmarkError) as error:
            self._faults["store"] = explain(error)
        if self._faults and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _save_baseline(self, run: Run) -> None:
        if not (path := self._settings.save_baseline):
            return
        if not self._completed:
            self._remarks.append("baseline: not saved, because the run was cut short")
            return
        baseline.save(baseline.updated(baseline.load(path) if path.exists() else None, run.races), path)
        self._remarks += filter(None, [f"baseline: {path}", baseline.thin_warning(run.races)])

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not (self._run or self._faults):
            return
        terminalreporter.section("pairmark")
        for line in terminal.closing(self._run) if self._run else ():
            terminalreporter.write_line(line)
        for line in self._remarks:
            terminalreporter.write_line(one_line(line, 1000))
        for fault in self._faults.values():
            terminalreporter.write_line(plain(fault), red=True)
        if self._run and not self._completed:
            how = "use: pairmark run" if STANDALONE in os.environ else "add"
            terminalreporter.write_line(f"To finish this run, {how} --pairmark-resume {self._run.id}")
        if report := self._report():
            terminalreporter.write_line(plain(f"report: {self._settings.outputs.get('html', report)}"))

    def pytest_unconfigure(self) -> None:
        if self._live:
            self._live.finish(self._report())

    def _report(self) -> Path | None:
        path = self.desk.folder / REPORT
        return path if path.exists() else None

    def _call_hook(self, name: str, **arguments: object) -> bool:
        """A fault in a user's hook is shown at the end. It must not cost a race or the report."""
        try:
            getattr(self._config.hook, f"pytest_pairmark_{name}")(config=self._config, **arguments)
        except Exception as error:
            self._faults.setdefault(name, f"pytest_pairmark_{name} failed: {explain(error)}")
        return name not in self._faults
