"""The folder that `mine` writes to: tasks, their hidden tests and solutions, the defaults and the drops."""

import os
import posixpath
import shutil
from pathlib import Path, PurePosixPath
from typing import Any

from ..agents import CLIS
from ..ecosystems import CONVENTIONS
from ..errors import PairmarkError
from ..model import Check, Overrides, Task
from ..model.task import HIDDEN_SUFFIX
from ..proving.unfit import UnfitTaskError
from ..selection import git_top
from ..step.hooks import Hooks
from ..store import write_whole
from ..tasks.document import as_yaml
from ..tasks.fingerprint import digest
from ..tasks.keys import DETECT
from ..tasks.layers import defaults_in
from ..tasks.lineup import LineupError
from ..tasks.loader import Loader
from ..text import one_line, read_text, slug
from ..workspace.git import SYMLINK
from ..workspace.paths import clear, discard, remove
from .commits import Commit
from .known import KnownTasks
from .prompt import Prompt

_DEFAULTS = """\
# A mined task measures the agents. That none of them solves it is a result, not a failure.
expect:
  solved: optional
"""
_FOUND_REMARK = "# With this, the tests of HEAD work in a tree.\n"
_MANAGERS = ("uv", "poetry", "npm", "pnpm", "yarn")
_OWNER = "x-about"  # the repo that the defaults are about, if it is not the one that holds them
_OF_NO_REPO = {"workdir": ".", "checks": DETECT, "setup": [], "carry": [], "network": [], "expose": []}
_DROPS_HEADER = "# Commits that made no task with the settings {}. `pairmark mine --retry` tries them again."


def write_materials(commit: Commit, folder: Path) -> tuple[Path, Path]:
    """Write a commit's hidden tests and its solution into an empty folder. Return the paths of both."""
    hidden, solution = folder / "hidden", folder / "solution.diff"
    for path in commit.tests:
        # With the suffix, the project's own test runners and linters pass it by.
        file = hidden / f"{path}{HIDDEN_SUFFIX}"
        file.parent.mkdir(parents=True, exist_ok=True)
        content = commit.after(path) or b""
        if commit.modes[path] == SYMLINK:
            file.symlink_to(os.fsdecode(content))
        else:
            file.write_bytes(content)
            file.chmod(int(commit.modes[path][-3:], 8))
    solution.write_bytes(commit.diff(commit.rest))
    return hidden, solution


class TaskFolder:
    def __init__(
        self, path: Path, repo: Path, races_folders: list[Path], hooks: Hooks, author: str | None
    ) -> None:
        """`author` names the agent that drafts prompts. It becomes the judge of `pattern`."""
        self.path = path
        self._repo = repo
        self._races_folders = races_folders
        self._hooks = hooks
        self._author = author
        self._write_defaults()
        self._guest_keys = self._resets()
        self._load_pattern()
        self.known = KnownTasks(races_folders)

    def add_defaults(self, keys: dict[str, Any]) -> bool:
        """Add keys to the folder's defaults. False if that would change what the user has written there.

        Where they are about another repo, each task gets the keys instead.
        """
        if self._guest_keys is not None:
            self._guest_keys |= keys
            self._load_pattern()
            return True
        defaults = defaults_in(self.path)
        if defaults is None or defaults.keys.model_fields_set & keys.keys():
            return False
        file = defaults.document.path
        if not file.read_bytes().startswith(_DEFAULTS.encode()):
            return False
        write_whole(file, f"{file.read_text('utf-8').rstrip()}\n{_FOUND_REMARK}{as_yaml(keys)}")
        self._load_pattern()
        return True

    def add(self, commit: Commit, trial: Task, prompt: Prompt, checks: list[Check] | None) -> str:
        """Write the task whose materials `trial` has, and return its file's name.

        It gets that name only once it has been loaded. If that fails, nothing of it is left.
        """
        name, hidden, solution = (
            f"{commit.stem}.yaml",
            f"_hidden/{commit.stem}",
            f"_patches/{commit.stem}.diff",
        )
        try:
            text = self._lay_out(commit, trial, prompt, checks, hidden, solution)
            self._load(f"_{name}", text)
            write_whole(self.path / name, text)
        except BaseException:
            remove(self.path / hidden)
            remove(self.path / solution)
            raise
        return name

    def _lay_out(
        self,
        commit: Commit,
        trial: Task,
        prompt: Prompt,
        checks: list[Check] | None,
        hidden: str,
        solution: str,
    ) -> str:
        """Copy a task's materials to these places, and return the text of its file."""
        assert trial.hidden
        assert trial.solution
        for name in ("_hidden", "_patches"):  # other workers write here too
            (self.path / name).mkdir(exist_ok=True)
        shutil.copytree(trial.hidden, clear(self.path, hidden), symlinks=True)
        shutil.copyfile(trial.solution, clear(self.path, solution))
        keys = {
            "prompt": f"{prompt.text}\n",
            "base": commit.parent,
            "hidden": hidden,
            "solution": solution,
            "dependencies": trial.dependencies,
            "allow": trial.allow,
            "x-commit": commit.id,
            **self._own_keys,
            **({"setup": trial.setup} if trial.setup != self.pattern.setup else {}),
            "checks": {check.name: check.run for check in checks or ()},
            "marks": [*self.pattern.marks, "review"] if prompt.doubts else [],
        }
        remarks = "".join(f"# Review: {one_line(why)}.\n" for why in prompt.doubts)
        keys = {key: value for key, value in keys.items() if value}
        guests = {key: value for key, value in (self._guest_keys or {}).items() if key not in keys}
        return remarks + as_yaml(keys | guests)

    @property
    def is_guest(self) -> bool:
        """Whether the defaults that `mine` wrote here are about another repo."""
        return self._guest_keys is not None

    def _resets(self) -> dict[str, Any] | None:
        """The keys that set aside what the defaults say of another repo. None if they are about this one."""
        defaults = defaults_in(self.path)
        if defaults is None or not defaults.document.path.read_bytes().startswith(_DEFAULTS.encode()):
            return None
        owner = defaults.document.data.get(_OWNER)
        if ((self.path / str(owner)).resolve() if owner else git_top(self.path) or self._repo) == self._repo:
            return None
        return {key: value for key, value in _OF_NO_REPO.items() if key in defaults.keys.model_fields_set}

    def _write_defaults(self) -> None:
        if any(self.path.glob("_defaults.*")):
            return
        self.path.mkdir(parents=True, exist_ok=True)
        is_at_home = git_top(self.path) == self._repo
        owner = "" if is_at_home else as_yaml({_OWNER: os.path.relpath(self._repo, self.path)})
        write_whole(self.path / "_defaults.yaml", _DEFAULTS + owner)
        for conventions in CONVENTIONS:
            for name, text in conventions.formatter_opt_outs(self._repo).items():
                write_whole(self.path / name, text)

    def _load_pattern(self) -> None:
        """`pattern` is a task with all that the defaults give, and nothing of a commit."""
        keys = {"prompt": "none yet", **(self._guest_keys or {})}
        keys |= {} if git_top(self.path) else {"repo": str(self._repo)}
        task = self._load(f"_trial-{os.getpid()}.yaml", as_yaml(keys))
        self.seal = task.seal
        self._own_keys: dict[str, Any] = {}
        if task.repo != self._repo or not git_top(self.path):
            self._own_keys["repo"] = os.path.relpath(self._repo, self.path)
        if task.expect.solved != "optional":
            self._own_keys["expect"] = {"solved": "optional"}
        # With no author, only the project's own code runs. That is sealed only where it is demanded.
        seal = "false" if task.seal == "auto" and not self._author else task.seal
        self.pattern = task.but(repo=self._repo, agents=[], sandboxed=False, seal=seal, mined=True)

    def _load(self, name: str, text: str) -> Task:
        """Load a text as a task of this folder. `name` starts with `_`, so that it is never raced."""
        path = self.path / name
        loader = Loader(self._races_folders, CLIS, Overrides(judges=[self._author] if self._author else []))
        write_whole(path, text)
        try:
            return loader.load(path, self._hooks.roles())
        except LineupError as error:
            raise PairmarkError(error.problem) from None
        finally:
            discard(self.path, name)


class DropLog:
    """A file with a line for each commit that made no task. A change of the settings forgets them."""

    def __init__(self, folder: TaskFolder, *, forget: bool) -> None:
        self.path = folder.path / (
            f"_dropped-{slug(folder.pattern.repo.name)}.txt" if folder.is_guest else "_dropped.txt"
        )
        self._header = _DROPS_HEADER.format(_settings_digest(folder.pattern))
        self._rows: dict[str, str] = {}
        rows = read_text(self.path).splitlines() if self.path.is_file() else []
        if rows[:1] == [self._header] and not forget:
            self._rows = {row.partition("\t")[0]: row for row in rows[1:] if "\t" in row}

    def __contains__(self, commit: Commit) -> bool:
        return commit.id in self._rows

    def add(self, commit: Commit, why: UnfitTaskError) -> None:
        cells = [commit.id, why.reason, one_line(commit.subject, 80), one_line(why.detail, 900)]
        self._rows[commit.id] = "\t".join(cells).rstrip()
        write_whole(self.path, "\n".join([self._header, *self._rows.values(), ""]))


def _settings_digest(pattern: Task) -> str:
    """A digest of what decides whether a commit's tests can run: the defaults, and what is installed."""
    checks = [(check.name, check.run) for check in pattern.checks or ()]
    folders = [folder for each in CONVENTIONS for folder in each.install_folders(pattern.repo)]
    installed = [sorted(path.name for path in folder.glob("[!._]*")) for folder in folders]
    settings = [checks, pattern.setup, pattern.carry, pattern.workdir, pattern.timeouts.check, installed]
    managers = [name for name in _MANAGERS if shutil.which(name)]
    return digest([*settings, managers, *pattern.pass_env])[:8]


def is_generated(repo: Path, path: str) -> bool:
    """Whether a manifest in a folder above the file names it as the version file that the build writes."""
    for folder in PurePosixPath(path).parents:
        named = [name for each in CONVENTIONS for name in each.version_files(repo / folder)]
        starts = (folder, folder / "src", PurePosixPath())  # tools differ in where a path starts
        if any(posixpath.normpath(start / name) == path for start in starts for name in named):
            return True
    return False
