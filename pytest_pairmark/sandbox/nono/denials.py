"""What a seal without mounts or a network of its own refused."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from ..hosts import Host
from ..policy import Policy, is_within
from ..withheld import PATH, Withheld
from .homes import Homes
from .rules import Rules

_DENIED = re.compile(r"permission denied|operation not permitted|EACCES|EPERM", re.IGNORECASE)
_TEMPORARY = [Path("/tmp").resolve(), Path("/var/tmp").resolve()]


class Denials(Withheld):
    """The seal sets `rules` and `homes` for each of its processes."""

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy, lambda path: bool(self.rules and self.rules.access(path) == "none"))
        self.rules: Rules | None = None
        self.homes: Homes | None = None

    def _examine(self, complaint: str, env: Mapping[str, str]) -> None:
        super()._examine(complaint, env)
        if not _DENIED.search(complaint):
            return
        for path in map(Path, PATH.findall(complaint)):
            if self._could_be_made_under_bubblewrap(path):
                self.add("need", f"{path} cannot be made in this seal: use $TMPDIR, or install bubblewrap")

    def _could_be_made_under_bubblewrap(self, path: Path) -> bool:
        if self.rules is None or os.path.lexists(path):
            return False
        folder = Path(os.path.realpath(next(each for each in path.parents if os.path.lexists(each))))
        if self._policy.keeps_machine:
            return self.rules.is_split(folder) and os.access(folder, os.W_OK)
        return folder in _TEMPORARY and not is_within(path, self._policy.hidden)

    def _path(self, text: str) -> None:
        path = Path(text)
        if self.homes and not os.path.lexists(path):
            path = self.homes.origin(path)
        super()._path(str(path))

    def _would_answer(self, host: Host) -> bool:
        return True  # the process's own servers are refused too
