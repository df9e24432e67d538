"""The run's files, for workers that do not share the controller's disk."""

import tarfile
from pathlib import Path

from ..engine.host import Registry
from ..errors import PairmarkError
from ..workspace.scratch import scratch_folder
from ..workspace.template import TemplateSpec, build_template


class Depot(Registry):
    def seed_archive(self, recipe: TemplateSpec) -> bytes:
        """For a worker whose clone may lack the base."""
        with scratch_folder() as scratch:
            build_template(scratch / "seed", recipe, self.home, self.folder)
            with tarfile.open(scratch / "seed.tar", "w") as archive:
                archive.add(scratch / "seed", ".")
            return (scratch / "seed.tar").read_bytes()

    def put_file(self, path: str, offset: int, chunk: bytes) -> None:
        target = self._stored(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("ab" if offset else "wb") as file:
            file.write(chunk)

    def get_file(self, path: str) -> bytes:
        return self._stored(path).read_bytes()

    def _stored(self, path: str) -> Path:
        target = (self.folder / path).resolve()
        if not target.is_relative_to(self.folder.resolve()):
            raise PairmarkError(f"a worker named {path}, which is outside the run's folder")
        return target
