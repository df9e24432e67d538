"""How a worker reaches the files of the run: directly, or by transfer if it has a disk of its own."""

import io
import os
import tarfile
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from ..errors import PairmarkError
from ..model import Race
from ..store import unshare
from ..workspace.scratch import new_folder, scratch_folder
from ..workspace.template import TemplateSpec, build_template

_CHUNK = 4 << 20


class FileTransfer(Protocol):
    """The controller's side of a transfer."""

    def template_archive(self, spec: TemplateSpec) -> bytes:
        """A template as a tar file, for a worker whose clone may lack the base."""

    def put_file(self, path: str, offset: int, chunk: bytes) -> None:
        """Start a file in the run's folder, or add to it."""

    def get_file(self, path: str) -> bytes:
        """A file of the run's folder."""


class LocalFiles:
    """The run's folder on this disk. In the controller, it also serves as the `FileTransfer`."""

    def __init__(self, home: Path, folder: Path) -> None:
        self.home = home
        self.folder = folder

    def build_template(self, target: Path, spec: TemplateSpec) -> None:
        build_template(target, spec, self.home, self.folder)

    def fetch(self, links: Iterable[str | None]) -> None:
        """They are there already."""

    def send(self, race: Race) -> None:
        """They are there already."""

    def template_archive(self, spec: TemplateSpec) -> bytes:
        with scratch_folder() as scratch:
            self.build_template(scratch / "template", spec)
            with tarfile.open(scratch / "template.tar", "w") as archive:
                archive.add(scratch / "template", ".")
            return (scratch / "template.tar").read_bytes()

    def put_file(self, path: str, offset: int, chunk: bytes) -> None:
        target = self._stored(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        unshare(target)
        with target.open("ab" if offset else "wb") as file:
            file.write(chunk)

    def get_file(self, path: str) -> bytes:
        return self._stored(path).read_bytes()

    def _stored(self, path: str) -> Path:
        target = (self.folder / path).resolve()
        if not target.is_relative_to(self.folder.resolve()):
            raise PairmarkError(f"a worker named {path}, which is outside the run's folder")
        return target


class RemoteFiles:
    """A folder for a worker with a clone and a disk of its own, kept in step with the run's."""

    def __init__(self, transfer: FileTransfer) -> None:
        self.folder = new_folder()
        self._transfer = transfer
        self._sent: dict[Path, tuple[int, int]] = {}

    def build_template(self, target: Path, spec: TemplateSpec) -> None:
        content = io.BytesIO(self._transfer.template_archive(spec))
        with tarfile.open(fileobj=content) as archive:
            archive.extraction_filter = lambda member, path: member  # the controller runs our code anyway
            archive.extractall(target, [_as_ours(member) for member in archive])

    def fetch(self, links: Iterable[str | None]) -> None:
        """Download these stored files into `folder`."""
        for link in filter(None, links):
            path = self.folder / link
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self._transfer.get_file(link))
            self._sent[path] = _version(path)

    def send(self, race: Race) -> None:
        """Upload the race's new and changed files to the run's folder."""
        for path in (self.folder / (race.folder or "")).rglob("*"):
            if not path.is_file() or path.suffix == ".tmp":
                continue
            version = _version(path)
            if self._sent.get(path) != version:
                self._send(path)
                self._sent[path] = version

    def _send(self, path: Path) -> None:
        link = path.relative_to(self.folder).as_posix()
        with path.open("rb") as file:
            for offset in range(0, path.stat().st_size or 1, _CHUNK):
                self._transfer.put_file(link, offset, file.read(_CHUNK))


RunFiles = LocalFiles | RemoteFiles


def _version(path: Path) -> tuple[int, int]:
    facts = path.stat()
    return facts.st_mtime_ns, facts.st_size


def _as_ours(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid = os.getuid(), os.getgid()
    member.uname = member.gname = ""
    return member
