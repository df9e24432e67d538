"""The run's files, for workers that do not share the controller's disk."""

import tarfile
from pathlib import Path

from ..errors import PairmarkError
from ..race.host import Registry
from ..trees.scratch import scratch_folder
from ..trees.seed import Recipe, grow


class Depot(Registry):
    def seed_archive(self, recipe: Recipe) -> bytes:
        """For a worker whose clone may lack the base."""
        with scratch_folder() as scratch:
            grow(scratch / "seed", recipe, self.home, self.folder)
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
