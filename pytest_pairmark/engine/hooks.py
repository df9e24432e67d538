"""The hooks that apply to one task."""

import traceback
from pathlib import Path
from typing import Any, TypeVar

from ..errors import PairmarkError, is_full_disk
from ..tasks.lineup import Role
from . import builtin

T = TypeVar("T")
_ROLES: tuple[Role, ...] = ("agents", "judges")


class Hooks:
    def __init__(self, relay: Any) -> None:
        self._relay = relay

    def call(self, name: str, **arguments: object) -> Any:
        return getattr(self._relay, f"pytest_pairmark_{name}")(**arguments)

    def one(self, name: str, kind: type[T], /, **arguments: object) -> T:
        return self.checked(name, kind, self.call(name, **arguments))

    def is_custom(self, name: str) -> bool:
        """Whether a conftest or a plugin takes part in this step."""
        implementations = getattr(self._relay, f"pytest_pairmark_{name}").get_hookimpls()
        return any(each.plugin is not builtin for each in implementations)

    def roles(self) -> list[Role]:
        """The roles in which a hook may serve an entry."""
        return [role for role in _ROLES if self.is_custom(role[:-1])]

    @staticmethod
    def checked(name: str, kind: type[T], value: object) -> T:
        if not isinstance(value, kind):
            raise PairmarkError(
                f"pytest_pairmark_{name} gave a {type(value).__name__}: return a {kind.__name__}"
            )
        return value


def explain(error: BaseException) -> str:
    """An error in words. A fault in a hook keeps the frames of the user's own code."""
    if isinstance(error, PairmarkError):
        return str(error)
    if is_full_disk(error):
        return f"the disk is full ({error}): free some space, then add --pairmark-resume last"
    frames = traceback.extract_tb(error.__traceback__)
    ours = (str(Path(__file__).parents[1]), "/_pytest/", "/pluggy/", "/concurrent/")
    theirs = [frame for frame in frames if not any(place in frame.filename for place in ours)] or frames[-3:]
    return "".join([*traceback.format_exception_only(error), *traceback.format_list(theirs)]).rstrip()
