"""The hooks that apply to one task."""

import inspect
import traceback
from pathlib import Path
from typing import Any, TypeVar

from pluggy import HookCaller, HookImpl

from ..errors import PairmarkError, is_full_disk
from ..model import Task
from ..tasks.lineup import Role
from . import builtin

T = TypeVar("T")
_HOOK_OF_ROLE: dict[Role, str] = {"agents": "agent", "judges": "judge"}
_NOT_THE_USERS_CODE = (str(Path(__file__).parents[1]), "/_pytest/", "/pluggy/", "/concurrent/")


class Hooks:
    """Hooks by their short names: `brief` stands for `pytest_pairmark_brief`."""

    def __init__(self, relay: Any) -> None:
        self._relay = relay

    def call(self, name: str, **arguments: object) -> Any:
        return self._caller(name)(**arguments)

    def one(self, name: str, kind: type[T], /, **arguments: object) -> T:
        """The result of a first-result hook, which must be of this kind."""
        return self.checked(name, kind, self.call(name, **arguments))

    def is_custom(self, name: str) -> bool:
        """Whether a conftest or a plugin takes part in this step."""
        return bool(self._custom(name))

    def roles(self) -> list[Role]:
        """The roles in which a hook may serve an entry that nothing built in serves."""
        return [role for role, name in _HOOK_OF_ROLE.items() if self.is_custom(name)]

    def replaced_roles(self) -> list[Role]:
        """The roles in which a hook may stand in for a CLI or a command. A wrapper cannot."""
        roles = []
        for role, name in _HOOK_OF_ROLE.items():
            if not all(each.wrapper or each.hookwrapper for each in self._custom(name)):
                roles.append(role)
        return roles

    def function_sources(self, name: str) -> list[str]:
        """The source of each custom implementation, or its name where there is none to read."""
        sources = []
        for each in self._custom(name):
            try:
                sources.append(inspect.getsource(each.function))
            except (OSError, TypeError):
                sources.append(each.plugin_name)
        return sources

    def module_files(self, *names: str) -> list[Path]:
        """The files that hold custom implementations of these hooks."""
        functions = (inspect.unwrap(each.function) for name in names for each in self._custom(name))
        return [Path(function.__code__.co_filename) for function in functions]

    @staticmethod
    def checked(name: str, kind: type[T], value: object) -> T:
        if not isinstance(value, kind):
            raise PairmarkError(
                f"pytest_pairmark_{name} gave a {type(value).__name__}: return a {kind.__name__}"
            )
        return value

    def _caller(self, name: str) -> HookCaller:
        caller: HookCaller = getattr(self._relay, f"pytest_pairmark_{name}")
        return caller

    def _custom(self, name: str) -> list[HookImpl]:
        return [each for each in self._caller(name).get_hookimpls() if each.plugin is not builtin]


def has_setup(task: Task, hooks: Hooks) -> bool:
    """Whether anything is to run in a tree before its agent or its checks do."""
    return bool(task.setup) or hooks.is_custom("prepare")


def explain(error: BaseException) -> str:
    """An error in words. A fault in a hook keeps the frames of the user's own code."""
    if isinstance(error, PairmarkError):
        return str(error)
    if is_full_disk(error):
        return f"the disk is full ({error}): free some space, then resume the run"
    frames = traceback.extract_tb(error.__traceback__)
    users_frames = [frame for frame in frames if _is_the_users(frame.filename)]
    if isinstance(error, FileNotFoundError) and not users_frames:
        return f"{error.filename} was deleted while the run was under way: start the run again"
    lines = [*traceback.format_exception_only(error), *traceback.format_list(users_frames or frames[-3:])]
    return "".join(lines).rstrip()


def _is_the_users(filename: str) -> bool:
    standard_library = str(Path(traceback.__file__).parent)
    if filename.startswith(("<frozen", standard_library)) and "site-packages" not in filename:
        return False
    return not any(place in filename for place in _NOT_THE_USERS_CODE)
