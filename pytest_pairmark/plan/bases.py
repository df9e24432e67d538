"""The bases of a run. Each is fixed once, so that every race starts from the same files."""

import os
import re
import shutil
import threading
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from ..ecosystems import GENERATED
from ..errors import PairmarkError
from ..model import Base, Record, Task
from ..workspace import source
from ..workspace.base import OBJECTS, fix_base
from ..workspace.git import lines, users
from ..workspace.own_outputs import own_outputs
from ..workspace.paths import inside, is_below
from ..workspace.scratch import scratch_folder
from ..workspace.template import RepoTemplate, TemplateSpec, build_template

_COMMIT_ID = re.compile(r"[0-9a-f]{7,64}")


class BaseRequest(Record):
    """The base that a task asks for."""

    repo: str  # from the folder that holds .pairmark
    revision: str | None
    omitted: list[str]  # from every task's trees: the races folders, and where this run writes its outputs
    private: list[str]  # from this task's as well: its hidden tests and patches

    @staticmethod
    def of(task: Task, home: Path, outputs: Collection[Path] = ()) -> "BaseRequest":
        omitted = inside(task.repo, [*task.races_folders, *outputs])
        own = inside(task.repo, [task.hidden, task.solution, *(agent.patch for agent in task.agents)])
        return BaseRequest(
            repo=os.path.relpath(task.repo, home),
            revision=task.base,
            omitted=omitted,
            private=[path for path in own if not is_below(path, omitted)],
        )

    @property
    def can_move(self) -> bool:
        """Whether it is the checkout or a name such as a branch, and not a commit's id."""
        return not _COMMIT_ID.fullmatch(self.revision or "")


class Bases:
    def __init__(self, home: Path, folder: Path, fixed: Iterable[Base] = ()) -> None:
        """`folder` takes the git objects that the repo does not hold."""
        self.home = home
        self.folder = folder
        self._fixed = {(base.repo, base.revision): base for base in fixed}
        self._errors: dict[tuple[str, str | None], PairmarkError] = {}
        self._commit_trees: dict[tuple[str, str | None], str] = {}
        self._contents: dict[str, str] = {}
        self._outputs: dict[Path, list[str]] = {}
        self._lock = threading.RLock()

    @property
    def fixed(self) -> list[Base]:
        return list(self._fixed.values())

    def pin(self, requests: Collection[BaseRequest]) -> None:
        """Fix all that could move while the run is under way. A fault is kept for the races that it stops."""
        for request in requests:
            if request.can_move:
                with suppress(PairmarkError):
                    self._fix(request)
        for repo in {request.repo for request in requests}:
            commits = {each.revision or "" for each in requests if each.repo == repo and not each.can_move}
            with suppress(PairmarkError):
                self._look_up_trees(repo, sorted(commits))

    def base(self, request: BaseRequest) -> Base:
        base = self._fix(request)
        return base.but(omitted=[*base.omitted, *request.private], content=self.content(request))

    def content(self, request: BaseRequest) -> str:
        """An id of the files that a tree will hold. For a pinned commit, it takes no call of git."""
        key = (request.repo, request.revision)
        if key in self._commit_trees and not request.private:
            return self._commit_trees[key]
        base = self._fix(request)
        if not request.private:
            return base.tree
        return self._tree_without(base, request.private)

    def move_to(self, folder: Path) -> None:
        """Take the stored objects to the run's own folder, once there is one."""
        with self._lock:
            if folder != self.folder and (self.folder / OBJECTS).exists():
                shutil.move(self.folder / OBJECTS, folder / OBJECTS)
            self.folder = folder

    def _fix(self, request: BaseRequest) -> Base:
        key = (request.repo, request.revision)
        with self._lock:
            if key in self._errors:
                raise self._errors[key]
            if key not in self._fixed:
                repo = (self.home / request.repo).resolve()
                try:
                    omitted = self._with_outputs(repo, request.omitted)
                    base = fix_base(repo, request.revision, omitted, self.home, self.folder, GENERATED)
                except PairmarkError as error:
                    self._errors[key] = error
                    raise
                self._fixed[key] = base
            return self._fixed[key]

    def _with_outputs(self, repo: Path, omitted: list[str]) -> list[str]:
        """The omitted paths, with the outputs that any command has left in the checkout."""
        if repo not in self._outputs:
            self._outputs[repo] = own_outputs(repo, GENERATED)
        return [*omitted, *(path for path in self._outputs[repo] if not is_below(path, omitted))]

    def _look_up_trees(self, repo: str, commits: list[str]) -> None:
        folder = (self.home / repo).resolve()
        if not (commits and source.is_repo(folder)):
            return
        questions = lines(f"{commit}^{{tree}}" for commit in commits)
        answers = users(folder).text("cat-file", "--batch-check=%(objectname)", input=questions)
        for commit, answer in zip(commits, answers.splitlines(), strict=True):
            if _COMMIT_ID.fullmatch(answer):
                self._commit_trees[repo, commit] = answer

    def _tree_without(self, base: Base, paths: list[str]) -> str:
        """An edit to hidden tests that lie outside the races folder must not look like a new base."""
        spec = TemplateSpec(base=base.but(omitted=[*base.omitted, *paths]), generated=GENERATED)
        key = spec.model_dump_json()
        if key not in self._contents:
            with scratch_folder() as scratch:
                build_template(scratch / "template", spec, self.home, self.folder)
                self._contents[key] = RepoTemplate(scratch / "template").tree
        return self._contents[key]
