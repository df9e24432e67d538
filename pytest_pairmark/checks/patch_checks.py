"""The runs of the checks on one patch, each with the hidden tests laid over it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from ..ecosystems import kinds
from ..errors import PairmarkError
from ..grading.blame import Blame, Inquiry
from ..grading.cases import excuse, failing_cases, red_checks, with_cases, without_built_files
from ..grading.change import Change, changed_configuration
from ..grading.missing import find_missing
from ..grading.own_files import at_odds_with_hidden, counted_tests, forgive_own_tests, untraceable_added_tests
from ..grading.put_back import PutBack
from ..model import Case, Check, CheckResult, Task
from ..tasks.lineup import SOLUTION
from ..text import one_line, some
from ..workspace.patch import Patch
from .base_checks import BaseChecks
from .check_runner import SETUP_FAILED, CheckRunner, CheckTree
from .layers import FilesLayer, PatchLayer
from .tampering import is_void
from .versions import CodeVersion, Reruns, files_of, narrowed, preparing, with_hidden

# What package managers print when the registry is out of reach, and not when it lacks a package.
_REGISTRY_IS_DOWN = re.compile(
    r"(?i)\bE(CONNREFUSED|CONNRESET|TIMEDOUT|NOTFOUND|AI_AGAIN|NETUNREACH|5\d\d)\b|NewConnectionError"
    r"|connection (refused|reset|timed out)|read timed out|i/o timeout|failure in name resolution"
    r"|could(n't| not) (resolve host|connect to)|too many 5\d\d error|dns error"
    r"|\b(429 Too Many|50[234] (Bad Gateway|Service|Gateway))"
)

_Counts = Callable[[Case], bool]


@dataclass(frozen=True)
class Entrant:
    """A patch, and where its checks run."""

    patch: Patch
    agent: str
    folder: str  # for its logs, in the race's folder
    tree: str


@dataclass(frozen=True)
class _Setting:
    """One way to lay the patch, with the solution or else the base laid alike."""

    patch: CodeVersion
    control: CodeVersion
    counts: _Counts
    is_put_back: bool = False


class PatchChecks:
    """Each result that it gives has had its failures looked into, unless `reruns` is off."""

    def __init__(
        self,
        task: Task,
        entrant: Entrant,
        solution: Patch | None,
        base: BaseChecks,
        checker: CheckRunner,
        *,
        reruns: bool,
    ) -> None:
        self._task = task
        self._entrant = entrant
        self._solution = solution
        self._checker = checker
        self._reruns = reruns
        self._hidden = task.hidden_files()
        self._versions: list[CodeVersion] = []
        patch = entrant.patch
        self._sources = {*checker.template.files, *self._hidden, *patch.paths}
        self._base = base.but(results=without_built_files(base.results, self._sources))
        change = Change(
            kinds,
            files=patch.files,
            configuration=changed_configuration(task, patch, kinds),
            allow=task.allow,
            hidden=self._hidden,
            before=cache(patch.before),
            after=cache(patch.after),
        )
        self._replaces_its_files = not change.paths.isdisjoint(self._hidden)
        left_out = at_odds_with_hidden(change, lambda path: self._hidden[path].read_bytes())
        if self._replaces_its_files:
            left_out += untraceable_added_tests(change, self.on_base)
        self.change = change.without(left_out)

    @property
    def on_base(self) -> list[CheckResult]:
        """The base's results, less the tests that have turned out to say nothing of this patch."""
        return self._base.results

    @property
    def trees(self) -> list[CheckTree]:
        """Those of the patch's runs so far."""
        return [tree for version in self._versions for tree in version.trees]

    def failure_in_own_tests(self) -> tuple[CheckResult, list[str]] | None:
        """Run only the files of the tests that failed on the base. If the patch fails one, that and them."""
        setting = self._as_submitted("task-tests")
        for check in self._base.checks:
            on_base = self._base.result_of(check)
            files = files_of(failing_cases(red_checks([on_base])))
            is_all = len(self._base.checks) == 1 and all(case.file in files for case in on_base.cases or ())
            narrow = narrowed(self._task, check, setting.patch.read, files)
            if narrow is None or is_all or not _can_run_again(on_base):
                continue
            result = self._runs(setting.patch, check, setting).run(narrow)
            is_its_doing = not result.passed and self._inquiry(setting, check).try_alone(result) is None
            if is_its_doing and (self._solution or self._fails_alike(setting, narrow, on_base)):
                self._refuse_failed_install(setting.patch.trees[-1])
                return result.but(note="it fails the task's own tests, so the others did not run"), files
        return None

    def as_submitted(self) -> list[CheckResult]:
        return self._run(self._as_submitted("checks"), self._base.checks)

    def excuse_stopped_tests(self, results: list[CheckResult]) -> None:
        """Excuse the tests that no longer run with the patch, if they do not with the control either.

        The base's results may be from another day, when a test that now skips itself had its service.
        """
        stopped = set(find_missing(self.on_base, results, self.change).passing)
        if not (stopped and self._reruns):
            return
        setting, on_base = self._as_submitted("checks"), []
        for check, before in zip(self._base.checks, self.on_base, strict=True):
            own = stopped & {case.id for case in before.cases or ()}
            cases = self._runs(setting.control, check, setting).whole().cases if own else None
            ran = {case.id for case in cases or () if case.ran}
            on_base.append(excuse(before, own - ran) if ran else before)
        self._base = self._base.but(results=on_base)

    def with_put_back(self, put_back: PutBack) -> list[CheckResult]:
        change = self.change.without(put_back.left_out)
        counts = counted_tests(
            self.on_base, change, put_back.forgiven_files, put_back.forgives_all_that_passed
        )
        patch = self._patch_version("put-back", change, put_back.contents)
        setting = _Setting(patch, self._control("put-back", put_back), counts, is_put_back=True)
        checks = self._base.only(put_back.checks).checks
        if not put_back.only_files:
            return self._run(setting, checks)
        narrow = [each for check in checks if (each := self._for_files(check, put_back, patch))]
        first = patch.run(narrow, self.on_base, announce=True)
        if not all(result.cases for result in first):  # a narrowed command may not find its runner
            return self._run(setting, checks)
        return self._looked_into(setting, narrow, first)

    def void_checks(self) -> list[str]:
        """The names of the checks that failed on the base, and in which a planted test does not fail."""
        setting = self._as_submitted("checks")
        fixed = [each.name for each in red_checks(self.on_base) if _can_run_again(each)]
        checks = self._base.only(fixed).checks
        return [check.name for check in checks if is_void(check, self._base, setting.patch, setting.control)]

    def _as_submitted(self, name: str) -> _Setting:
        counts = counted_tests(self.on_base, self.change) if self._replaces_its_files else lambda case: True
        return _Setting(self._patch_version(name, self.change, {}), self._control(name), counts)

    def _patch_version(self, name: str, change: Change, contents: Mapping[str, bytes]) -> CodeVersion:
        entrant = self._entrant
        layers = (PatchLayer(entrant.patch, change.left_out), FilesLayer({**contents, **self._hidden}))
        read = with_hidden(
            self._task, lambda path: (change.after if path in change.touched else change.before)(path)
        )
        folder = f"{entrant.folder}/{name}"
        self._versions.append(
            CodeVersion(self._task, self._checker, layers, read, folder, entrant.agent, entrant.tree)
        )
        return self._versions[-1]

    def _control(self, name: str, put_back: PutBack | None = None) -> CodeVersion:
        """The solution, with the same tests put back, or else the base."""
        task, solution, folder = self._task, self._solution, f"{self._entrant.folder}/{name}"
        if solution is None:
            read = with_hidden(task, self._checker.template.read)
            return CodeVersion(task, self._checker, [FilesLayer(self._hidden)], read, f"{folder}/base", None)
        contents = {}
        for path in put_back.contents if put_back else ():
            restore = kinds.rules_for(path).with_original_tests
            if content := restore(solution.before(path) or b"", solution.after(path) or b""):
                contents[path] = content
        layers = (
            PatchLayer(solution, put_back.left_out if put_back else ()),
            FilesLayer({**contents, **self._hidden}),
        )
        read = with_hidden(task, solution.before if put_back else solution.after)
        return CodeVersion(task, self._checker, layers, read, f"{folder}/{SOLUTION}", SOLUTION)

    def _for_files(self, check: Check, put_back: PutBack, version: CodeVersion) -> Check | None:
        """The check for those of the files that it runs. None if it runs none of them."""
        on_base = self._base.result_of(check)
        tests = [case for case in on_base.cases or () if case.file in put_back.only_files]
        if not tests:
            return None
        files = files_of(tests) if _can_run_again(on_base) else []
        return narrowed(self._task, check, version.read, files) or check

    def _run(self, setting: _Setting, checks: Sequence[Check]) -> list[CheckResult]:
        return self._looked_into(setting, checks, setting.patch.run(checks, self.on_base, announce=True))

    def _looked_into(
        self, setting: _Setting, checks: Sequence[Check], first: Sequence[CheckResult]
    ) -> list[CheckResult]:
        results = [self._finished(result, setting) for result in first]
        for index, (check, result) in enumerate(zip(checks, results, strict=True)):
            if not self._reruns or result.passed or check.optional or not _can_run_again(result):
                continue
            results[index] = self._settled(setting, check, self._inquiry(setting, check).blame(result))
            if not results[index].passed:  # nothing that the other checks say can help it now
                self._refuse_failed_install(setting.patch.trees[-1])
                break
        return results

    def _finished(self, result: CheckResult, setting: _Setting) -> CheckResult:
        (located,) = without_built_files([result], self._sources)
        return forgive_own_tests(located, setting.counts)

    def _runs(self, version: CodeVersion, check: Check, setting: _Setting) -> Reruns:
        earlier = preparing(check, self._base.checks, self.on_base)
        return Reruns(version, check, self.on_base, earlier, lambda result: self._finished(result, setting))

    def _inquiry(self, setting: _Setting, check: Check) -> Inquiry:
        on_base = self._base.result_of(check)
        passed_before = {case.id for case in on_base.cases or () if case.status == "passed"}

        def can_share(case: Case | None) -> bool:
            """What failed on the base is the task itself. Only the solution as it is can speak for that."""
            if self._solution is None:
                return case.id in passed_before if case else on_base.passed
            return not setting.is_put_back or not _is_owed(case, on_base)

        patch, control = (self._runs(each, check, setting) for each in (setting.patch, setting.control))
        return Inquiry(patch, control, setting.counts, can_share)

    def _fails_alike(self, setting: _Setting, narrow: Check, on_base: CheckResult) -> bool:
        """Whether the base fails these tests alone just as it does among the others."""
        alone = self._runs(setting.control, narrow, setting).whole()
        first, second = (
            {(case.id, case.message) for case in failing_cases([each])} for each in (alone, on_base)
        )
        return first == second

    def _settled(self, setting: _Setting, check: Check, blame: Blame) -> CheckResult:
        """The result, less what the control shares. Raise PairmarkError if that is the task itself."""
        on_base, result = self._base.result_of(check), blame.result
        if result.cases is not None:
            result = with_cases(result, result.cases, on_base)
        shared = [case.id for case in blame.shared]
        excused = excuse(on_base, shared)
        owed = [case.id for case in blame.shared if _is_owed(case, on_base)]
        # Where the solution never ran beforehand, it may always have failed a part of what the base does.
        if owed and (self._base.is_proved or excused.passed or not result.passed):
            raise _no_verdict(some(owed, 3), setting)
        control = "the solution" if self._solution else "the base"
        if blame.shares_the_rest:
            ran_its_tests = result.cases and result.status == "failed" and not result.results_problem
            if not on_base.passed and not ran_its_tests:
                raise _no_verdict(f"check `{check.name}`", setting)
            result = result.but(status="passed", log="", note=f"it failed, as it does now with {control}")
        elif shared and result.passed:
            result = result.but(note=f"only what {control} fails now too has failed: {some(shared, 3)}")
        if not setting.is_put_back:
            self._base = self._base.but(
                results=[excused if each is on_base else each for each in self.on_base]
            )
        return result

    def _refuse_failed_install(self, tree: CheckTree) -> None:
        for step in tree.steps:
            if step.name == "install" and not step.passed and (down := _REGISTRY_IS_DOWN.search(step.log)):
                raise PairmarkError(
                    f"the dependencies that {tree.agent} added could not be installed, because the registry "
                    f"is out of reach ({one_line(down[0])}). Its patch is stored: "
                    "when the registry is back, resume the run"
                )


def _can_run_again(result: CheckResult) -> bool:
    """A result that a hook made is taken as it is."""
    return result.exit_code is not None or result.status == "timed_out" or result.note == SETUP_FAILED


def _is_owed(case: Case | None, on_base: CheckResult) -> bool:
    """Whether a test, or else the check, failed on the base."""
    if case is None:
        return not on_base.passed
    return any(
        each.id == case.id or (each.whole_file and each.file == case.file)
        for each in failing_cases([on_base])
    )


def _no_verdict(what: str, setting: _Setting) -> PairmarkError:
    return PairmarkError(
        f"the task's solution now fails {what} too, so that says nothing about {setting.patch.agent}. "
        "Its patch is stored: start what the checks need, such as a database, or mend the solution. "
        "Then resume the run"
    )
