"""A template: the git directory that every tree of a base gets a copy of.

It holds the base and the history that a tree may see, and nothing else: no remote, no stash, no later
commit and no link to the user's objects.
"""

import os
from functools import cached_property
from pathlib import Path

from ..errors import PairmarkError
from ..model import Base, Record
from . import source
from .base import OBJECTS
from .git import GITLINK, IDENTITY, Entry, GitError, create, lines, private, users
from .history import History, Secrets, history_of
from .paths import NEVER_CAPTURED, folders_of, is_below, remove

# Settings of the tree's own git, so that the user's signing, hooks and clean-ups stay out of it.
_CONFIG = f"""\
[core]
	bare = false
	autocrlf = false
	fsmonitor = false
	hooksPath = {os.devnull}
[user]
	name = pairmark
	email = pairmark@localhost
[commit]
	gpgsign = false
[tag]
	gpgsign = false
[gc]
	auto = 0
[maintenance]
	auto = false
"""


class TemplateSpec(Record):
    """All that a template depends on."""

    base: Base
    history: int = 0
    secrets: Secrets = Secrets(paths=[], blobs=[])


class RepoTemplate:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.git_dir = folder / "git"
        self.index = folder / "index"  # of the base, without file times, so git hashes what it is given
        self.rules = folder / "rules"  # a work tree of the base's .gitignore files alone
        self.git = private(self.git_dir).using(GIT_INDEX_FILE=self.index)

    @cached_property
    def files(self) -> dict[str, Entry]:
        return self.git.index()

    @cached_property
    def folders(self) -> set[str]:
        return folders_of(self.files) | {path for path, entry in self.files.items() if entry.mode == GITLINK}

    @cached_property
    def tree(self) -> str:
        return self.git.text("rev-parse", "HEAD^{tree}")

    @property
    def history_withheld(self) -> str:
        return os.fsdecode((self.folder / "withheld").read_bytes())

    def read(self, path: str) -> bytes | None:
        entry = self.files.get(path)
        return self.git("cat-file", "blob", entry.oid) if entry and entry.mode != GITLINK else None

    def mentions(self, pattern: str) -> bool:
        """Whether a file of the base, or its name, matches an extended regular expression in any case."""
        named = any(word in path.lower() for word in pattern.split("|") for path in self.files)
        return named or bool(self.git("grep", "-I", "-i", "-l", "-w", "-E", "-e", pattern, "HEAD", ok=1))


def build_template(folder: Path, spec: TemplateSpec, home: Path, run_folder: Path) -> None:
    """Build a template in `folder` from a run's stored objects and the repo."""
    base, template = spec.base, RepoTemplate(folder)
    repo = (home / base.repo).resolve()
    create(template.git_dir, like=base.tree)
    borrowed = [run_folder / OBJECTS, *([users(repo).path(OBJECTS)] if source.is_repo(repo) else [])]
    drafts = folder / "drafts"
    drafts.mkdir()
    writer, reader = (
        template.git.using(GIT_OBJECT_DIRECTORY=drafts),
        template.git.borrowing(drafts, *borrowed),
    )
    try:
        reader("read-tree", base.tree)
        files = reader.index()
        tree = base.tree
        if omitted := [path for path in files if is_below(path, base.omitted)]:
            writer.within(drafts).update(remove=omitted)
            files, tree = reader.index(), writer.text("write-tree", "--missing-ok")
        history = _history(repo, spec, {entry.oid for entry in files.values()})
        parent = base.commit if history.objects else None
        if parent and reader.text("rev-parse", f"{parent}^{{tree}}") == tree:
            head, objects = parent, history.objects
        else:
            head = writer.text("hash-object", "-t", "commit", "-w", "--stdin", input=_commit(tree, parent))
            own = reader.text("rev-list", "--objects", "--no-object-names", tree).split()
            objects = [head, *history.objects, *own]
        pack = template.git_dir / OBJECTS / "pack" / "pack"
        reader(
            "pack-objects", "--quiet", "--window=0", "--delta-base-offset", str(pack), input=lines(objects)
        )
    except GitError as error:
        if base.anchor is None:
            raise
        raise PairmarkError(
            f"the base needs the files of commit {base.anchor}: fetch it in {repo} ({error})"
        ) from None
    remove(drafts)
    _furnish(template, head, history, source.personal_excludes(repo) if repo.is_dir() else b"")
    template.rules.mkdir()
    template.git.within(template.rules).write_out(
        path for path in files if path.rpartition("/")[2] == ".gitignore"
    )


def _history(repo: Path, spec: TemplateSpec, blobs: set[str]) -> History:
    base = spec.base
    if not (base.commit and spec.history):
        return History()
    try:
        return history_of(repo, base.commit, spec.history, spec.secrets, base.omitted, blobs)
    except GitError:
        return History(withheld=f"the repo no longer has commit {base.commit[:12]}")


def _commit(tree: str, parent: str | None) -> bytes:
    # A fixed time gives the same commit for the same base.
    signature = f"{IDENTITY} 1700000000 +0000"
    parents = [f"parent {parent}"] if parent else []
    return lines(
        [f"tree {tree}", *parents, f"author {signature}", f"committer {signature}", "", "Starting point"]
    )


def _furnish(template: RepoTemplate, head: str, history: History, excludes: bytes) -> None:
    git_dir = template.git_dir
    (git_dir / "info").mkdir(exist_ok=True)
    (git_dir / "info" / "exclude").write_bytes(excludes + lines(NEVER_CAPTURED))
    (git_dir / "info" / "attributes").write_text("* -filter\n")  # LFS files hold their content already
    (git_dir / "refs" / "heads" / "main").write_text(f"{head}\n")
    (git_dir / "packed-refs").write_bytes(lines(f"{oid} {name}" for name, oid in history.tags.items()))
    if history.shallow:
        (git_dir / "shallow").write_bytes(lines(history.shallow))
    config = git_dir / "config"
    config.write_text(config.read_text().replace("\tbare = true\n", "") + _CONFIG)
    (template.folder / "withheld").write_bytes(os.fsencode(history.withheld))
