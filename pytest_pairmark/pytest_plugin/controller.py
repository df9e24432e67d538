"""The half of the session that the user started: it announces the run, coordinates it and sums it up."""

import signal
import threading
import time
from collections.abc import Generator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ..errors import PairmarkError, flag, use_flags
from ..model import Figures, Gate, Outcome, Rate, Run
from ..report import turnout
from ..report.run_words import spend
from ..report.words import passed_unsolved
from ..run.local_coordinator import LocalCoordinator
from ..stats.rate import rates
from ..step.hooks import explain
from ..step.run_files import LocalFiles
from ..store import REPORT, Store
from ..text import one_line, plain, plural
from .display import Display
from .early_outputs import EarlyOutputs
from .front import FRONT, Front
from .gating import announce_gate, gate_result, remember_for_last_failed, report_batch, save_baseline
from .item import VERDICT
from .settings import read_settings
from .summary import going_on

if TYPE_CHECKING:
    from .remote import WorkerConnection

_SECONDS_TO_STOP = 10


class Controller:
    def __init__(self, config: pytest.Config, home: Path) -> None:
        store = Store(home)
        self._config = config
        self._front = config.stash.get(FRONT, Front())
        use_flags(self._front.flags)
        self._settings = read_settings(config, self._front, store)
        self.options = self._settings.options
        self._display = Display(config, lambda event: self._call_hook("event", event=event))
        self.coordinator = LocalCoordinator(store, self._settings, self._display)
        self._writer = self.coordinator.writer
        self.files = LocalFiles(home, self._writer.run.folder)
        self._early_outputs = EarlyOutputs(self.coordinator, self._settings.outputs)
        self._connections: list[WorkerConnection] = []
        self._session: pytest.Session | None = None
        self._announced = False
        self._completed = False
        self._summing_up = False
        self._rates: list[Rate] = []
        self._gate: Gate | None = None
        self._run: Run | None = None
        self._remarks: list[str] = []
        self._faults: dict[str, str] = {}  # by hook
        config.add_cleanup(self._writer.close)
        config.add_cleanup(self._early_outputs.close)
        _treat_sigterm_as_ctrl_c(config)
        only_looks = config.option.collectonly or config.option.help
        if self.options.reuse and not only_looks:
            self._front.wait_for_turn(config, store)

    # Before the races.

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        from .remote import WorkerConnection

        self._connections.append(WorkerConnection(node, self.coordinator, self.files, self.options))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> Any:
        from .scheduling import OneAtATime, go_on_without_lost_hosts

        go_on_without_lost_hosts(config)
        mode = config.getoption("dist")
        if mode == "each":
            raise pytest.UsageError(
                f"--dist each would pay for every race on every worker: use {flag('repeat')}"
            )
        return OneAtATime(config, log) if mode == "load" else None

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        assert self._session
        if not self._announced and self._collection_failed(self._session):
            # xdist would go on and pay for the other races, where a serial run stops.
            errors = plural(self._session.testsfailed, "error")
            raise self._session.Interrupted(f"{errors} during collection")
        self._announce()

    def _collection_failed(self, session: pytest.Session) -> bool:
        return bool(session.testsfailed) and not self._config.option.continue_on_collection_errors

    def _announce(self) -> None:
        admission = self.coordinator.admission
        if self._announced or not admission.planned:
            return
        self._announced = True
        try:
            admission.refuse_bad_plan()
        except PairmarkError as error:
            raise pytest.UsageError(str(error)) from None
        races = [planned.race for planned in admission.planned.values()]
        notices = [one_line(notice, 600) for notice in self.coordinator.notices]
        notices += going_on(self._settings)
        gate_lines = announce_gate(self._config, self._front, self._settings, admission.gate_plan)
        run = self._writer.run
        lines = self._front.announce(self._config, admission, self._settings, run, [*gate_lines, *notices])
        self._early_outputs.start()
        if self.options.live:
            lines.append(f"live page: {self._display.serve_live_page(races, self._front.opens_browser)}")
        if reporter := self._config.pluginmanager.get_plugin("terminalreporter"):
            for line in lines:
                reporter.write_line(line)
            reporter.flush()
            spent = Figures.total(self._settings.paid_before)
            self._display.show_progress(races, may_stop_early=self.options.until_decided, spent_before=spent)

    # During the races.

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if not self._collection_failed(session):
            self._announce()
        result = yield
        self._completed = True
        if self._writer.is_open:
            self._judge_the_batch(session)
        return result

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logstart(self) -> Generator[None]:
        with self._display.terminal_cleared():
            return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None]:
        if self._is_race(report) and not report.passed and report.when != "teardown":
            self._record_if_unfinished(report)
        with self._display.terminal_cleared():
            return (yield)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, report: pytest.TestReport) -> None:
        if self._is_race(report):
            report.when = "setup"  # an error: no fair race took place

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> Generator[None, Any, Any]:
        """Under -v, a race's verdict stands after its outcome."""
        status = yield
        category, letter, word = status
        verdict = dict(getattr(report, "user_properties", ())).get(VERDICT)
        if verdict and word and isinstance(word, str) and self._is_race(report) and not self._summing_up:
            return pytest.TestShortLogReport(category, letter, f"{word} ({verdict})")
        return status

    def pytest_keyboard_interrupt(self) -> None:
        """Workers stop their agents and store what those had done, while we still listen."""
        for connection in self._connections:
            connection.stop_worker()
        deadline = time.monotonic() + _SECONDS_TO_STOP
        while self._connections and self.coordinator.running and time.monotonic() < deadline:
            time.sleep(0.05)

    def _is_race(self, report: pytest.TestReport) -> bool:
        return report.nodeid in self.coordinator.planned

    def _record_if_unfinished(self, report: pytest.TestReport) -> None:
        """A mark skipped it, its setup failed, or its worker crashed."""
        outcome: Outcome = "skipped" if report.skipped else "error"
        message = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
        try:
            self.coordinator.record_unfinished(report.nodeid, outcome, plain(message))
        except OSError as error:
            self._faults["store"] = explain(error)

    # After the races.

    def _judge_the_batch(self, session: pytest.Session) -> None:
        races = list(self._writer.races.values())
        self._rates = rates(races)
        self._gate = gate_result(self._settings, self.coordinator.admission, races)
        report_batch(session, races, self._rates, self._gate)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._summing_up = True
        self._display.end_progress()
        self._early_outputs.close()
        if not self._writer.is_open:
            return
        try:
            finished = datetime.now(UTC) if self._completed else None
            self._run = self.coordinator.save(finished=finished, rates=self._rates, gate=self._gate)
            self._save_baseline(self._run)
            remember_for_last_failed(self._config, self._run)
            if not self._call_hook("report", run=self._run):
                self.pytest_pairmark_report(self._run)
        except (OSError, PairmarkError) as error:
            self._faults["store"] = explain(error)
        self._front.run = self._run
        if self._faults and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(trylast=True)
    def pytest_pairmark_report(self, run: Run) -> None:
        from ..report.outputs import write_outputs  # --collect-only needs no templates

        write_outputs(run, self._settings.outputs)

    def _save_baseline(self, run: Run) -> None:
        path = self._settings.save_baseline
        if path is None:
            return
        if not self._completed:
            self._remarks.append("baseline: not saved, because the run was cut short")
            return
        self._remarks += save_baseline(self._config, self._front, self.options, path, run.races)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        run = self._run
        if not (run or self._faults):
            return
        terminalreporter.section("pairmark")
        for line in self._front.results(run) if run else ():
            terminalreporter.write_line(line)
        for line in self._remarks:
            terminalreporter.write_line(one_line(line, 1000))
        for fault in self._faults.values():
            terminalreporter.write_line(plain(fault), red=True)
        if run is None:
            return
        if not self._completed or any(race.outcome == "error" for race in run.races):
            command = self._front.finishing_command(self._config, run)
            terminalreporter.write_line(plain(f"{self._when_to_go_on(run)}: {command}"))
        if report := self._report():
            terminalreporter.write_line(plain(f"report: {self._settings.outputs.get('html', report)}"))
        terminalreporter.write_line(spend(run))
        if answer := self._front.answer(run):
            terminalreporter.write_line(answer, bold=True)
        if self.options.measures and (ids := {race.id for race in run.races if passed_unsolved(race)}):
            # pytest's last line counts each key, and with one that it does not know it is not green.
            passed = terminalreporter.stats.get("passed", [])
            terminalreporter.stats["unsolved"] = [report for report in passed if report.nodeid in ids]

    def _when_to_go_on(self, run: Run) -> str:
        if not self._completed:
            return "To finish this run"
        if end := turnout.end_of_limit(run):
            return f"To go on when the usage limit ends, at {end}"
        return "To resume this run once its errors are mended"

    @pytest.hookimpl(specname="pytest_sessionfinish", wrapper=True, tryfirst=True)
    def pytest_sessionfinish_with_solved_counts(self) -> Generator[None]:
        """Where a race passes whether or not it is solved, pytest's own last line is not the result."""
        yield
        reporter = self._config.pluginmanager.get_plugin("terminalreporter")
        if reporter and self._run and self.options.measures and (counts := turnout.solved_counts(self._run)):
            reporter.write_line(counts, bold=True)

    def pytest_unconfigure(self) -> None:
        self._display.hand_over_to(self._report())

    def _report(self) -> Path | None:
        path = self._writer.run.folder / REPORT
        return path if path.exists() else None

    def _call_hook(self, name: str, **arguments: object) -> bool:
        """Return whether it worked. A fault is shown at the end: it must not cost a race or the report."""
        try:
            getattr(self._config.hook, f"pytest_pairmark_{name}")(config=self._config, **arguments)
        except Exception as error:
            self._faults.setdefault(name, f"pytest_pairmark_{name} failed: {explain(error)}")
        return name not in self._faults


def _treat_sigterm_as_ctrl_c(config: pytest.Config) -> None:
    """The run then ends with its report."""
    if threading.current_thread() is not threading.main_thread():
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)

    def restore() -> None:
        signal.signal(signal.SIGTERM, before)

    config.add_cleanup(restore)
