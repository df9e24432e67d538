"""Dependencies that a project names by a path out of its repo, such as `replace shared => ../shared`."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from ..ecosystems import ECOSYSTEMS
from ..errors import PairmarkError
from ..model import Task
from ..text import read_text
from ..workspace.paths import is_below, name_of, parent_of
from ..workspace.template import RepoTemplate

_DECLARING_LINES = {name: lines for each in ECOSYSTEMS for name, lines in each.path_dependencies.items()}
_UPWARD_PATH = re.compile(r"""(?<![\w./])(?:\./)?\.\./[^\s"',;:#\[\]{}]+""")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//).*")
_NOT_COPIED = (".git", ".pairmark", ".env", ".env.*")


@dataclass(frozen=True)
class _Reference:
    """A path in a manifest. `manifest` and `target` go from the top of the repo."""

    manifest: str
    line: str
    written: str

    @property
    def target(self) -> str:
        return os.path.normpath(Path(parent_of(self.manifest), self.written))


def dependencies_beside(task: Task, template: RepoTemplate) -> list[str]:
    """The files and folders beside the repo that the base depends on, as paths such as `../shared`.

    One that lies further up has no place beside a tree. It is an error if the checks cannot do without it.
    """
    found: list[str] = []
    pending = list(_references_in_base(template))
    while pending:
        reference = pending.pop()
        target = reference.target
        place = task.repo / target
        if not target.startswith("../") or not place.exists() or place.resolve().is_relative_to(task.repo):
            continue
        if task.repo.is_relative_to(place.resolve()) or target.startswith("../../"):
            _refuse_if_needed(reference, task, template)
            continue
        project = _whole_project(task.repo, target, name_of(reference.manifest))
        if target not in found:
            found += [target, project]
            pending += _references_on_disk(task.repo, target)
            pending += _references_on_disk(task.repo, project)
    return sorted({place for place in found if not is_below(parent_of(place), found)})


def parts_to_copy(repo: Path, place: str) -> list[str]:
    """The places that make up a dependency, less its history, its secrets and its build output."""
    if not (repo / place).is_dir():
        return [place]
    parts = []
    for child in sorted((repo / place).iterdir()):
        is_unwanted = any(fnmatch(child.name, pattern) for pattern in _NOT_COPIED)
        is_build_output = os.path.lexists(child / "CACHEDIR.TAG")
        if child.exists() and not is_unwanted and not is_build_output:
            parts.append(f"{place}/{child.name}")
    return parts


def _references_in_base(template: RepoTemplate) -> Iterator[_Reference]:
    manifests = [f":(glob)**/{pattern}" for pattern in _DECLARING_LINES]
    options = ("--cached", "-I", "-z", "--fixed-strings", "-e", "../")
    for row in template.git.text("grep", *options, "--", *manifests, ok=1).split("\n"):
        manifest, _, line = row.partition("\0")
        yield from _references_in(manifest, line)


def _references_on_disk(repo: Path, folder: str) -> Iterator[_Reference]:
    """What a dependency depends on in its turn."""
    for pattern in _DECLARING_LINES:
        for file in (repo / folder).glob(pattern):
            for line in read_text(file).splitlines():
                yield from _references_in(f"{folder}/{file.name}", line)


def _references_in(manifest: str, line: str) -> Iterator[_Reference]:
    line = _COMMENT.sub("", line)
    for pattern, declares in _DECLARING_LINES.items():
        if fnmatch(name_of(manifest), pattern) and re.search(declares, line):
            for written in _UPWARD_PATH.findall(line):
                yield _Reference(manifest, line, written)


def _whole_project(repo: Path, target: str, manifest_name: str) -> str:
    """The outermost folder around `target` that has such a manifest too: a member needs its workspace."""
    whole = target
    folder = parent_of(target)
    while folder != "..":
        if (repo / folder / manifest_name).is_file():
            whole = folder
        folder = parent_of(folder)
    return whole


def _refuse_if_needed(reference: _Reference, task: Task, template: RepoTemplate) -> None:
    name = name_of(reference.manifest)
    if not any(each.reads_path_on_each_run(name, reference.line) for each in ECOSYSTEMS):
        return
    workdir = Path(task.workdir)
    if any((folder / name).as_posix() in template.files for folder in (workdir, *workdir.parents)):
        raise PairmarkError(
            f"{reference.manifest} depends on {reference.written}, which a tree cannot reach: "
            "move it into the repo or right beside it, or name it by an absolute path"
        )
