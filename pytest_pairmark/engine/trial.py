"""Running the checks in a pristine tree: base, patch, put-back, hidden tests."""

import socket
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from ..grading.install import install_commands, with_dependencies_kept
from ..grading.run import LOG_TAIL, status_of
from ..grading.soundness import held_to_account
from ..model import Check, CheckResult
from ..text import slug, tail
from ..workspace.patch import Patch
from ..workspace.paths import clear, copy
from ..workspace.tree import Tree
from ..workspace.workspace import Workspace
from .bench import Bench
from .hooks import explain


@dataclass(frozen=True)
class Trial:
    bench: Bench
    slot: Workspace
    folder: str  # for its logs, in the race's folder
    agent: str | None = None  # None on the base

    def prepare(self) -> Tree | None:
        """Run `setup` and the prepare hooks, if there are any."""
        if not (self.bench.task.setup or self.bench.hooks.is_custom("prepare")):
            return None
        tree = self.bench.tree(self.slot, f"{self.folder}/setup.log")
        try:
            self.bench.hooks.call("prepare", task=self.bench.task, tree=tree)
        finally:
            self.bench.stop_if_halted()
            self.bench.journal.keys.file(tree.step.stdout)
        return tree

    def lay_patch(self, patch: Patch, left_out: Collection[str]) -> list[CheckResult]:
        """Lay a patch with what it needs, and return the logged steps.

        Setup comes after the patch, so that it builds the patched code. Where the agent edited what setup
        had written, the agent's version is laid last.
        """
        top, paths = self.slot.path, {*patch.paths} - {*left_out}
        patch.lay(top, paths - patch.start.touched)
        for path in (path for path in left_out if path.rpartition("/")[2] == "package.json"):
            if merged := with_dependencies_kept(patch.before(path), patch.after(path)):
                clear(top, path).write_bytes(merged)
        self._make_workdir()
        steps = [
            self._install(command, number) for number, command in enumerate(install_commands(patch, top), 1)
        ]
        try:
            if tree := self.prepare():
                steps.append(self._logged(CheckResult(status="passed", name="setup"), tree))
        except Exception as error:  # it worked on the base, so this is the patch's doing
            log_file = self.bench.journal.link(self.bench.journal.file(f"{self.folder}/setup.log"))
            steps.append(CheckResult(status="failed", name="setup", log=explain(error), log_file=log_file))
        patch.lay(top, paths & patch.start.touched)
        return steps

    def lay_hidden(self) -> None:
        for path, file in self.bench.task.hidden_files().items():
            copy(file.resolve() if file.is_file() else file, clear(self.slot.path, path))
            (self.slot.path / path).touch()  # a build tool must not take it for older than its output

    def run(self, checks: Sequence[Check], base: Sequence[CheckResult] = ()) -> list[CheckResult]:
        on_base = {result.name: result for result in base}
        with self._turn():
            return [
                self._check(check, number, on_base.get(check.name)) for number, check in enumerate(checks, 1)
            ]

    def _check(self, check: Check, number: int, on_base: CheckResult | None) -> CheckResult:
        bench = self.bench
        bench.journal.tell("check", check.name, agent=self.agent, status="running")
        self._make_workdir()
        limit = check.timeout or bench.task.timeouts.check
        tree = bench.tree(self.slot, f"{self.folder}/{number}-{slug(check.name)}.log", limit)
        result = bench.hooks.one("check", CheckResult, check=check, tree=tree)
        bench.stop_if_halted()
        result = held_to_account(check, result, on_base)
        excused = check.optional and not (on_base or result).passed
        bench.journal.tell("check", check.name, agent=self.agent, status=result.status)
        return self._logged(result.but(name=check.name, run=check.run, excused=excused), tree)

    def _install(self, command: str, number: int) -> CheckResult:
        """A failed install decides nothing by itself: the checks say whether it mattered."""
        tree = self.bench.tree(
            self.slot, f"{self.folder}/install-{number}.log", self.bench.task.timeouts.check
        )
        ended = tree.stream(f'cd "$TOP" && {command}', env={"TOP": str(tree.path), "CI": "true"})
        status = status_of(ended)
        if status != "passed":
            self.bench.journal.note(
                f"The dependencies that {self.agent} added could not be installed: see its log."
            )
        return self._logged(
            CheckResult(status=status, name="install", run=command, seconds=ended.seconds), tree
        )

    def _logged(self, result: CheckResult, tree: Tree) -> CheckResult:
        log, journal = tree.step.stdout, self.bench.journal
        if not tail(log, len(result.log.encode(errors="replace")) + 8).endswith(result.log[8:] or result.log):
            with log.open("a", encoding="utf-8", errors="replace") as file:  # a hook's own words
                file.write(result.log)
        journal.keys.file(log)
        return result.but(log="" if result.passed else tail(log, LOG_TAIL), log_file=journal.link(log))

    def _make_workdir(self) -> None:
        """A patch may have deleted it. Its checks should then fail, not the race."""
        if not (self.slot.path / self.bench.task.workdir).is_dir():
            clear(self.slot.path, self.bench.task.workdir).mkdir()

    def _turn(self) -> AbstractContextManager[None]:
        """Checks on one machine take turns: they may want the same port, and load makes them flaky."""
        if self.bench.workshop.parallel_checks:
            return nullcontext()
        return self.bench.host.turn(f"checks on {socket.gethostname()}")
