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
from .paths import Generated, folders_of, is_below, name_of, remove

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
    generated: Generated
    history: int = 0
    secrets: Secrets = Secrets(paths=[], blobs=[])


class RepoTemplate:
    """A built template in its folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.git_dir = folder / "git"
        self.index = folder / "index"  # of the base, without file times, so git hashes what it is given
        self.rules = folder / "rules"  # a work tree of the base's .gitignore files alone
        self.git = private(self.git_dir).using(GIT_INDEX_FILE=self.index)

    @cached_property
    def files(self) -> dict[str, Entry]:
        """The base's files, by path."""
        return self.git.index()

    @cached_property
    def folders(self) -> set[str]:
        """The base's folders, with the empty ones of submodules."""
        submodules = {path for path, entry in self.files.items() if entry.mode == GITLINK}
        return folders_of(self.files) | submodules

    @cached_property
    def tree(self) -> str:
        """The id of the base's git tree."""
        return self.git.text("rev-parse", "HEAD^{tree}")

    @cached_property
    def generated(self) -> Generated:
        """What no patch of this base holds."""
        return Generated.model_validate_json((self.folder / "generated").read_bytes())

    @property
    def history_withheld(self) -> str:
        """Why trees get no history, or "" if they get what was asked for."""
        return os.fsdecode((self.folder / "withheld").read_bytes())

    def read(self, path: str) -> bytes | None:
        """The content of a file of the base; None if there is none."""
        entry = self.files.get(path)
        if entry is None or entry.mode == GITLINK:
            return None
        return self.git("cat-file", "blob", entry.oid)

    def mentions(self, pattern: str) -> bool:
        """Whether a file of the base, or its name, holds one of some words (`a|b`), in any case."""
        words = pattern.split("|")
        if any(word in path.lower() for word in words for path in self.files):
            return True
        return bool(self.git("grep", "-I", "-i", "-l", "-w", "-E", "-e", pattern, "HEAD", ok=1))


def build_template(folder: Path, spec: TemplateSpec, home: Path, run_folder: Path) -> None:
    """Build a template in `folder` from a run's stored objects and the repo."""
    base = spec.base
    repo = (home / base.repo).resolve()
    template = RepoTemplate(folder)
    create(template.git_dir, like=base.tree)
    try:
        head, history = _pack_objects(template, spec, repo, run_folder)
    except GitError as error:
        if base.anchor is None or source.has_commit(repo, base.anchor):
            raise
        raise PairmarkError(
            f"the base needs the files of commit {base.anchor}: fetch it in {repo} ({error})"
        ) from None
    _write_references(template.git_dir, head, history)
    personal = source.personal_excludes(repo) if repo.is_dir() else b""
    _write_settings(template.git_dir, personal + lines(spec.generated.names))
    (folder / "generated").write_text(spec.generated.model_dump_json())
    (folder / "withheld").write_bytes(os.fsencode(history.withheld))
    template.rules.mkdir()
    ignore_files = [path for path in template.files if name_of(path) == ".gitignore"]
    template.git.within(template.rules).write_out(ignore_files)


def _pack_objects(
    template: RepoTemplate, spec: TemplateSpec, repo: Path, run_folder: Path
) -> tuple[str, History]:
    """Fill the template's index and objects. Return the commit that trees start at, and its history."""
    base = spec.base
    new_objects = template.folder / "new-objects"
    new_objects.mkdir()
    readable = [new_objects, run_folder / OBJECTS]
    if source.is_repo(repo):
        readable.append(users(repo).path(OBJECTS))
    # Writing goes through a git that does not know the user's objects, and so cannot touch them.
    reader = template.git.borrowing(*readable)
    writer = template.git.using(GIT_OBJECT_DIRECTORY=new_objects)

    tree = base.tree
    reader("read-tree", tree)
    omitted = [path for path in template.files if is_below(path, base.omitted)]
    if omitted:
        writer.within(new_objects).update(remove=omitted)
        tree = writer.text("write-tree", "--missing-ok")
        del template.files  # it is read again

    history = _history(repo, spec, {entry.oid for entry in template.files.values()})
    parent = base.commit if history.objects else None
    if parent and reader.text("rev-parse", f"{parent}^{{tree}}") == tree:
        head = parent
        objects = history.objects
    else:
        head = writer.text("hash-object", "-t", "commit", "-w", "--stdin", input=_commit(tree, parent))
        own = reader.text("rev-list", "--objects", "--no-object-names", tree).split()
        objects = [head, *history.objects, *own]
    pack = template.git_dir / OBJECTS / "pack" / "pack"
    reader("pack-objects", "--quiet", "--window=0", "--delta-base-offset", str(pack), input=lines(objects))
    remove(new_objects)
    return head, history


def _history(repo: Path, spec: TemplateSpec, blobs: set[str]) -> History:
    base = spec.base
    if not (base.commit and spec.history):
        return History()
    try:
        return history_of(repo, base.commit, spec.history, spec.secrets, base.omitted, blobs)
    except GitError:
        return History(withheld=f"the repo no longer has commit {base.commit[:12]}")


def _commit(tree: str, parent: str | None) -> bytes:
    """The text of a commit of the base. A fixed time gives the same commit for the same base."""
    signature = f"{IDENTITY} 1700000000 +0000"
    parents = [f"parent {parent}"] if parent else []
    header = [f"tree {tree}", *parents, f"author {signature}", f"committer {signature}"]
    return lines([*header, "", "Starting point"])


def _write_references(git_dir: Path, head: str, history: History) -> None:
    (git_dir / "refs" / "heads" / "main").write_text(f"{head}\n")
    (git_dir / "packed-refs").write_bytes(lines(f"{oid} {name}" for name, oid in history.tags.items()))
    if history.shallow:
        (git_dir / "shallow").write_bytes(lines(history.shallow))


def _write_settings(git_dir: Path, excludes: bytes) -> None:
    (git_dir / "info").mkdir(exist_ok=True)
    (git_dir / "info" / "exclude").write_bytes(excludes)
    (git_dir / "info" / "attributes").write_text("* -filter\n")  # filtered files hold their content already
    config = git_dir / "config"
    config.write_text(config.read_text().replace("\tbare = true\n", "") + _CONFIG)
