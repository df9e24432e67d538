"""Running checks in a pristine tree, with layers such as a patch and the hidden tests over the base."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from ..ecosystems import ECOSYSTEMS, GENERATED
from ..ecosystems.installs import installing
from ..ecosystems.interface import Install
from ..errors import PairmarkError
from ..grading.run import LOG_TAIL, status_of
from ..grading.soundness import fail_false_pass
from ..model import Check, CheckResult, Task
from ..sandbox import Refusal
from ..step.hooks import Hooks, explain, has_setup
from ..step.recorder import Recorder
from ..step.trees import TaskTrees
from ..text import slug, tail
from ..workspace import source
from ..workspace.paths import clear
from ..workspace.pool import NAMES
from ..workspace.template import RepoTemplate
from ..workspace.tree import Tree
from ..workspace.workspace import Workspace
from .layers import FilesLayer, PatchLayer, TreeLayer

SETUP_FAILED = "setup failed on this patch"


@dataclass
class CheckTree:
    """A tree with its layers laid, ready for checks."""

    workspace: Workspace
    folder: str  # for its logs, in the race's folder
    agent: str | None  # whose patch it holds; None for the base
    steps: list[CheckResult] = field(default_factory=list)  # the installs and the setup
    withheld: list[Refusal] = field(default_factory=list)  # what a seal has refused in it
    is_announced: bool = True  # whether those who watch the race are told of its checks

    @property
    def has_installed(self) -> bool:
        return any(step.name == "install" for step in self.steps)


@dataclass(frozen=True)
class CheckRunner:
    """Runs the checks of one task: `lay` makes a tree ready, and `run` runs checks in it."""

    _task: Task
    _trees: TaskTrees
    _hooks: Hooks
    _recorder: Recorder
    _take_turn: Callable[[], AbstractContextManager[None]] = nullcontext

    @property
    def template(self) -> RepoTemplate:
        """The files of the base."""
        return self._trees.template

    @property
    def logs(self) -> Path:
        """The folder that a result's `log_file` starts from."""
        return self._recorder.run_folder

    def left_behind(self) -> list[str]:
        """The ignored paths of the checkout that the trees do not get. A folder ends with a slash."""
        trees = self._trees
        return source.left_behind(
            self._task.repo, [*trees.dependencies.copies, *trees.base.omitted], GENERATED
        )

    def lay(
        self, layers: Sequence[TreeLayer], *, folder: str, agent: str | None = None, tree: str = NAMES[0]
    ) -> CheckTree:
        """Reset a tree, lay the layers in it, install what a patch declares, and run setup.

        A setup that fails raises on the base. On a patch it is a failed step, and the patch's doing.
        """
        (workspace,) = self._trees.fresh([tree])
        return self._lay(CheckTree(workspace, folder, agent), layers)

    def lay_base(self, trees: int = 1) -> CheckTree:
        """The base with its hidden tests. Further `trees` are built beside it, to be quick to reset later."""
        workspace = self._trees.fresh(NAMES[:trees])[0]
        return self._lay(CheckTree(workspace, "base", None), [FilesLayer(self._task.hidden_files())])

    def find_checks(self, base: CheckTree) -> list[Check]:
        """The checks that the task lists, that a hook gives, or that are detected in the base."""
        task, hooks = self._task, self._hooks
        log = self._recorder.file(f"{base.folder}/detect.log")
        tree = self._trees.open(base.workspace, log, limit=task.timeouts.check)
        given = hooks.one("checks", list, task=task, tree=tree)
        checks = [hooks.checked("checks", Check, each) for each in given]
        if len({check.name for check in checks}) < len(checks):
            raise PairmarkError("pytest_pairmark_checks gave two checks the same name: give each its own")
        if checks:
            for ecosystem in ECOSYSTEMS:
                ecosystem.refuse_outside_imports(task, self.template, tree, checks)
        return checks

    def run(
        self, ready: CheckTree, checks: Sequence[Check], base: Sequence[CheckResult] = ()
    ) -> list[CheckResult]:
        """One result for each check. `base` has their results on the base, if this is a patch."""
        for step in ready.steps:
            if step.name == "setup" and not step.passed:
                return [step.but(name=check.name, run=check.run, note=SETUP_FAILED) for check in checks]
        on_base = {result.name: result for result in base}
        with self._take_turn(), self._trees.build_cache(ready.workspace, is_base=ready.agent is None):
            results = [
                self._check(ready, check, number, on_base.get(check.name))
                for number, check in enumerate(checks, 1)
            ]
        self._trees.refuse_unfair_checks()
        return results

    def _lay(self, ready: CheckTree, layers: Sequence[TreeLayer]) -> CheckTree:
        workspace = ready.workspace
        for layer in layers:
            layer.before_setup(workspace.path)
        self._make_workdir(workspace)
        for layer in layers:
            if isinstance(layer, PatchLayer) and layer.installs:
                with installing(layer.patch, workspace, layer.left_out) as installs:
                    for install in installs:
                        ready.steps.append(self._install(ready, install))
        if has_setup(self._task, self._hooks):
            ready.steps.append(self._set_up(ready))
        for layer in layers:
            layer.after_setup(workspace.path)
        return ready

    def _check(self, ready: CheckTree, check: Check, number: int, on_base: CheckResult | None) -> CheckResult:
        self._announce(ready, check, "running")
        self._make_workdir(ready.workspace)
        log = self._recorder.file(f"{ready.folder}/{number}-{slug(check.name)}.log")
        tree = self._trees.open(ready.workspace, log, limit=check.timeout or self._task.timeouts.check)
        result = self._hooks.one("check", CheckResult, check=check, tree=tree)
        self._trees.stop_if_halted()
        result = fail_false_pass(check, result, on_base)
        excused = check.optional and not (on_base or result).passed
        self._announce(ready, check, result.status)
        return self._logged(ready, result.but(name=check.name, run=check.run, excused=excused), tree)

    def _announce(self, ready: CheckTree, check: Check, status: str) -> None:
        if ready.is_announced:
            self._recorder.emit("check", check.name, agent=ready.agent, status=status)

    def _install(self, ready: CheckTree, install: Install) -> CheckResult:
        """A failed install decides nothing by itself: the checks say whether it mattered."""
        log = self._recorder.file(f"{ready.folder}/install-{len(ready.steps) + 1}.log")
        tree = self._trees.open(ready.workspace, log, limit=self._task.timeouts.check, role="install")
        ended = tree.stream(f'cd "$TOP" && {install.command}', env={"TOP": str(tree.path), "CI": "true"})
        result = CheckResult(
            status=status_of(ended), name="install", run=install.command, seconds=ended.seconds
        )
        if not result.passed:
            self._recorder.note(install.failure_note(ready.agent))
        return self._logged(ready, result, tree)

    def _set_up(self, ready: CheckTree) -> CheckResult:
        log = self._recorder.file(f"{ready.folder}/setup.log")
        try:
            tree = self._trees.set_up(ready.workspace, log, self._hooks, self._recorder.redactor)
        except Exception as error:
            if ready.agent is None:
                raise
            link = self._recorder.link(log)
            return CheckResult(status="failed", name="setup", log=explain(error), log_file=link)
        return self._logged(ready, CheckResult(status="passed", name="setup"), tree)

    def _logged(self, ready: CheckTree, result: CheckResult, tree: Tree) -> CheckResult:
        """The result with its log stored and masked. Only a failure keeps the log's end in the record."""
        log = tree.step.stdout
        if not _ends_with(tree, result.log):  # a hook's own words
            with log.open("a", encoding="utf-8", errors="replace") as file:
                file.write(result.log)
        redactor = self._recorder.redactor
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
        return result.but(log="" if result.passed else tail(log, LOG_TAIL), log_file=self._recorder.link(log))

    def _make_workdir(self, workspace: Workspace) -> None:
        """A patch may have deleted it. Its checks should then fail, not the race."""
        if not (workspace.path / self._task.workdir).is_dir():
            clear(workspace.path, self._task.workdir).mkdir()


def _ends_with(tree: Tree, text: str) -> bool:
    """Whether a step's output ends with a text, whose first characters may have been cut in two."""
    slack = 8
    output = tail(tree.step.stdout, len(text.encode(errors="replace")) + slack)
    return output.endswith(text[slack:] or text)
