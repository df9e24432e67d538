"""Running checks in a pristine tree, under a list of overlays."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from ..grading.install import Install, installing
from ..grading.run import LOG_TAIL, status_of
from ..grading.soundness import held_to_account
from ..model import Check, CheckResult, Task
from ..sandbox import Refusal
from ..step.hooks import Hooks, explain
from ..step.recorder import Recorder
from ..step.tree_setup import has_setup, run_setup
from ..step.trees import TaskTrees
from ..text import slug, tail
from ..workspace.paths import clear
from ..workspace.tree import Tree
from ..workspace.workspace import Workspace
from .overlays import Overlay, PatchOverlay


@dataclass
class CheckTree:
    """A tree with its overlays laid, ready for checks."""

    workspace: Workspace
    folder: str  # for its logs, in the race's folder
    agent: str | None  # whose patch it holds; None for the base
    steps: list[CheckResult] = field(default_factory=list)  # the installs and the setup
    withheld: list[Refusal] = field(default_factory=list)  # what a seal has refused in it

    @property
    def has_installed(self) -> bool:
        return any(step.name == "install" for step in self.steps)


@dataclass(frozen=True)
class CheckRunner:
    task: Task
    trees: TaskTrees
    hooks: Hooks
    recorder: Recorder
    take_turn: Callable[[], AbstractContextManager[None]] = nullcontext

    def lay(
        self, workspace: Workspace, overlays: Sequence[Overlay], *, folder: str, agent: str | None = None
    ) -> CheckTree:
        """Lay overlays in a fresh workspace, install what a patch declares, and run setup.

        A setup that fails raises on the base. On a patch it is a failed step, and the patch's doing.
        """
        ready = CheckTree(workspace, folder, agent)
        for overlay in overlays:
            overlay.before_setup(workspace.path)
        self._make_workdir(workspace)
        for overlay in overlays:
            if isinstance(overlay, PatchOverlay) and overlay.installs:
                with installing(overlay.patch, workspace, overlay.left_out) as installs:
                    for install in installs:
                        ready.steps.append(self._install(ready, install))
        if has_setup(self.task, self.hooks):
            ready.steps.append(self._set_up(ready))
        for overlay in overlays:
            overlay.after_setup(workspace.path)
        return ready

    def run(
        self, ready: CheckTree, checks: Sequence[Check], base: Sequence[CheckResult] = ()
    ) -> list[CheckResult]:
        """One result for each check. `base` has their results on the base, if this is a patch."""
        for step in ready.steps:
            if step.name == "setup" and not step.passed:
                note = "setup failed on this patch"
                return [step.but(name=check.name, run=check.run, note=note) for check in checks]
        on_base = {result.name: result for result in base}
        with self.take_turn():
            results = [
                self._check(ready, check, number, on_base.get(check.name))
                for number, check in enumerate(checks, 1)
            ]
        self.trees.refuse_unfair_checks()
        return results

    def _check(self, ready: CheckTree, check: Check, number: int, on_base: CheckResult | None) -> CheckResult:
        self.recorder.emit("check", check.name, agent=ready.agent, status="running")
        self._make_workdir(ready.workspace)
        log = self.recorder.file(f"{ready.folder}/{number}-{slug(check.name)}.log")
        tree = self.trees.open(ready.workspace, log, limit=check.timeout or self.task.timeouts.check)
        result = self.hooks.one("check", CheckResult, check=check, tree=tree)
        self.trees.stop_if_halted()
        result = held_to_account(check, result, on_base)
        excused = check.optional and not (on_base or result).passed
        self.recorder.emit("check", check.name, agent=ready.agent, status=result.status)
        return self._logged(ready, result.but(name=check.name, run=check.run, excused=excused), tree)

    def _install(self, ready: CheckTree, install: Install) -> CheckResult:
        """A failed install decides nothing by itself: the checks say whether it mattered."""
        log = self.recorder.file(f"{ready.folder}/install-{len(ready.steps) + 1}.log")
        tree = self.trees.open(ready.workspace, log, limit=self.task.timeouts.check, role="install")
        ended = tree.stream(f'cd "$TOP" && {install.command}', env={"TOP": str(tree.path), "CI": "true"})
        result = CheckResult(
            status=status_of(ended), name="install", run=install.command, seconds=ended.seconds
        )
        if not result.passed:
            self.recorder.note(install.failure_note(ready.agent))
        return self._logged(ready, result, tree)

    def _set_up(self, ready: CheckTree) -> CheckResult:
        log = self.recorder.file(f"{ready.folder}/setup.log")
        try:
            tree = run_setup(
                self.task,
                ready.workspace,
                log,
                trees=self.trees,
                hooks=self.hooks,
                redactor=self.recorder.redactor,
            )
        except Exception as error:
            if ready.agent is None:
                raise
            link = self.recorder.link(log)
            return CheckResult(status="failed", name="setup", log=explain(error), log_file=link)
        return self._logged(ready, CheckResult(status="passed", name="setup"), tree)

    def _logged(self, ready: CheckTree, result: CheckResult, tree: Tree) -> CheckResult:
        """The result with its log stored and masked. Only a failure keeps the log's end in the record."""
        log = tree.step.stdout
        if not _ends_with(tree, result.log):  # a hook's own words
            with log.open("a", encoding="utf-8", errors="replace") as file:
                file.write(result.log)
        redactor = self.recorder.redactor
        redactor.file(log)
        if result.cases:  # their ids stay as they are, since grading goes by them
            cases = [
                case.but(message=redactor.text(case.message)) if case.message else case
                for case in result.cases
            ]
            result = result.but(cases=cases)
        failures = [failure.but(message=redactor.text(failure.message)) for failure in result.failures]
        result = result.but(failures=failures)
        ready.withheld += tree.step.sandbox.withheld
        return result.but(log="" if result.passed else tail(log, LOG_TAIL), log_file=self.recorder.link(log))

    def _make_workdir(self, workspace: Workspace) -> None:
        """A patch may have deleted it. Its checks should then fail, not the race."""
        if not (workspace.path / self.task.workdir).is_dir():
            clear(workspace.path, self.task.workdir).mkdir()


def _ends_with(tree: Tree, text: str) -> bool:
    """Whether a step's output ends with a text, whose first characters may have been cut in two."""
    slack = 8
    output = tail(tree.step.stdout, len(text.encode(errors="replace")) + slack)
    return output.endswith(text[slack:] or text)
