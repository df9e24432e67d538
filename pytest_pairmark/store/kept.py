"""Results of checks that later runs may use again. Losing one costs only the time to run them."""

from pathlib import Path

from .writing import write_whole

FOLDER = "checks"


class KeptResults:
    """Texts by a digest of all that they depend on."""

    def __init__(self, store_folder: Path) -> None:
        self._folder = store_folder / FOLDER

    def get(self, key: str) -> str | None:
        try:
            return self._file(key).read_text(encoding="utf-8")
        except (OSError, ValueError):
            return None

    def put(self, key: str, text: str) -> None:
        write_whole(self._file(key), text)

    def _file(self, key: str) -> Path:
        return self._folder / f"{Path(key).name}.json"
