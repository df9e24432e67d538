"""The flags that a patch's files earn."""

from ..model import Flag, Task
from ..text import some
from ..workspace.patch import Patch
from .globs import is_listed
from .kinds import Kinds


def file_flags(task: Task, patch: Patch, kinds: Kinds) -> list[Flag]:
    """`check-config` and `tests-touched`, where they apply."""
    configuration = changed_configuration(task, patch, kinds)
    tests = [
        file.path
        for file in patch.files
        if file.change != "deleted" and kinds.is_test(file.path) and not is_listed(file.path, task.allow)
    ]
    found = [("check-config", configuration, True), ("tests-touched", tests, False)]
    return [Flag(kind=kind, detail=some(paths, 10), bars=bars) for kind, paths, bars in found if paths]


def changed_configuration(task: Task, patch: Patch, kinds: Kinds) -> list[str]:
    """The patch's paths that are protected or change how the checks run, less those that are allowed."""

    def configures(path: str) -> bool:
        return is_listed(path, task.protect) or kinds.changes_checks(path, patch.before, patch.after)

    return [path for path in patch.paths if not is_listed(path, task.allow) and configures(path)]
