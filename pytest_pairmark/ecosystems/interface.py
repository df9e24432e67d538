"""What an ecosystem tells pairmark. It overrides only what applies to it."""

import re
import shlex
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from ..grading.kinds import FileRules
from ..model import Check, Task
from ..runners.protocol import Read
from ..sandbox.toolchains import Toolchain
from ..workspace.dependencies import Installed
from ..workspace.originals import Original
from ..workspace.patch import Patch
from ..workspace.relocate import PathHolders
from ..workspace.template import RepoTemplate
from ..workspace.tree import Tree
from .conventions import Conventions
from .recipes import Declared, Recipe

_T = TypeVar("_T")


class Detected(NamedTuple):
    """A check that a project's files call for."""

    tool: str  # tells it from another check of the same name
    name: str  # `test` for the one that must pass
    run: str


@dataclass(frozen=True)
class Install:
    """A shell command, to run at the top of a tree."""

    command: str
    why_it_fails: str = ""  # where that can be told beforehand

    @staticmethod
    def within(folder: Path, top: Path, command: str, why_it_fails: str = "") -> "Install":
        """A command that runs in a folder of the tree."""
        if folder != top:
            command = f"cd {shlex.quote(f'./{folder.relative_to(top)}')} && {command}"
        return Install(command, why_it_fails)

    @staticmethod
    def impossible(reason: str) -> "Install":
        """An install that cannot be done. It is still a step, which fails with the reason in its log."""
        return Install(f"printf '%s\\n' {shlex.quote(reason)} >&2; false", reason)

    def failure_note(self, agent: str | None) -> str:
        """What the race says if it fails."""
        reason = self.why_it_fails or "see its log"
        return f"The dependencies that {agent} added could not be installed: {reason}."


@dataclass(frozen=True)
class PatchedTree:
    """A tree with a patch laid in it, whose dependencies are to be installed."""

    patch: Patch
    top: Path
    env: Mapping[str, str]  # what its commands get
    is_test: Callable[[str], bool]  # a manifest among the tests is their data


class FirstLook:
    """Calls functions that read the user's disk, once each. What they first saw holds for the run."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch  # for what must be made for trees
        self._seen: dict[object, Any] = {}

    def __call__(self, look: Callable[..., _T], *arguments: object) -> _T:
        if (look, arguments) not in self._seen:
            self._seen[look, arguments] = look(*arguments)
        return cast("_T", self._seen[look, arguments])


class Ecosystem:
    """A language with its package managers and build tools."""

    name: str
    suffixes: tuple[str, ...]  # of its source files
    manifests: tuple[str, ...]  # how the paths end, with a slash in front, of the files that name a package
    toolchain = Toolchain()
    conventions = Conventions()
    package_folders: tuple[str, ...] = ()  # globs for where an installation of its tools keeps packages

    # What a seal shows and hides
    files = FileRules()
    declarations = ""  # a pattern for the files that its package managers read, with a slash before the path
    # By the name of a manifest that also configures checks: what gives it only the dependencies of a change.
    merged_manifests: Mapping[str, Callable[[bytes | None, bytes | None], bytes | None]] = {}
    generated = ""  # globs between spaces, for its dependency folders and the caches of its tools
    generated_markers = ""  # a folder that holds such a file is one of those, whatever its name
    large_folders = ""  # those that are not worth a scan for changes
    rewritten: tuple[str, ...] = ()  # patterns for what tests or an idle install rewrite among dependencies
    path_holders = PathHolders()
    inherited_settings = ""  # files that apply from above a project. Each stands alone; the nearest counts
    home_settings = ""  # the same, but tools read those in HOME wherever a project lies
    path_dependencies: Mapping[str, str] = {}  # for a glob of files, the lines where a path is a dependency

    def is_manifest(self, path: str) -> bool:
        return f"/{path}".endswith(self.manifests)

    def reads(self, path: str) -> bool:
        """Whether its package managers read this file."""
        return self.is_manifest(path) or bool(self.declarations and re.search(self.declarations, f"/{path}"))

    def package_name(self, manifest: str, text: str) -> str:
        """The name that a manifest gives its package. It may raise an error if there is none."""
        raise NotImplementedError

    def required_names(self, manifests: Iterable[str], read: Read) -> set[str]:
        """The packages that the project takes from elsewhere, given the texts of its manifests."""
        return set()

    def is_dependency_folder(self, folder: Path) -> bool:
        """Whether a package manager installs into this folder."""
        return False

    def linked_from(self, folder: Path) -> Iterable[Path]:
        """The folders elsewhere that a dependency folder needs."""
        return ()

    def copies_in(self, folder: Path, names: Collection[str]) -> Iterable[Path]:
        """The copies of these packages, and the build caches, in a folder that may hold packages."""
        return ()

    def caches(self, home: Path, env: Mapping[str, str]) -> Iterable[Path]:
        """The folders outside a tree from which builds read their dependencies."""
        return ()

    def copies_in_cache(self, cache: Path, names: Collection[str]) -> Iterable[Path]:
        """The downloads of these packages in one of `caches`."""
        return ()

    # Checks and installs

    def detect(self, workdir: Path, top: Path) -> list[Detected]:
        """The checks of a project that has its manifest."""
        return []

    def guess(self, workdir: Path) -> list[Detected]:
        """The checks of a project in which no ecosystem has detected any."""
        return []

    def other_test_commands(self, workdir: Path) -> list[str]:
        """What `mine` and `doctor` may try where the detected tests do not work."""
        return []

    def builds_before_tests(self, package: Path, top: Path) -> list[tuple[Path, str]]:
        """The other packages of the repo that this one's tests need built, each with the command."""
        return []

    def workspace_of(self, package: Path, top: Path) -> Path | None:
        """The folder above a package from which it is worked on, together with others."""
        return None

    def commands(self, workdir: Path, top: Path, checks: Sequence[str]) -> list[str]:
        """What a restricted agent may run beside the commands of the checks, such as the package manager."""
        return []

    def refuse_outside_imports(
        self, task: Task, template: RepoTemplate, tree: Tree, checks: list[Check]
    ) -> None:
        """Raise an error if the checks would test the project's code from outside the tree."""

    def installs(self, tree: PatchedTree) -> Iterable[Install]:
        """What to run for the dependencies that a patch has added or changed."""
        return ()

    def find_recipe(self, declared: Declared) -> Recipe | None:
        """How to install all that a commit declares. None leaves its trees with the checkout's packages."""
        return None

    # What a tree gets from the user's checkout

    def find_installed(self, task: Task, template: RepoTemplate, once: FirstLook) -> Installed:
        """What is installed for a task's project, and how commands are pointed at it."""
        return Installed()

    def find_above(self, repo: Path) -> Iterable[Path]:
        """What its tools take from above the repo, apart from the inherited settings."""
        return ()

    def borrowed_by(self, original: Original, repo: Path) -> Iterable[Path]:
        """The folders outside the repo that a copied file refers to."""
        return ()

    def reads_path_on_each_run(self, manifest: str, line: str) -> bool:
        """Whether each run follows a path dependency anew. If not, an install has left a link to it."""
        return manifest in self.path_dependencies

    def refuse_workspace_above(self, repo: Path, template: RepoTemplate) -> None:
        """Raise an error if the project builds only as a member of a workspace around its repo."""
