"""Running a task's `setup` and the prepare hooks in a tree."""

from pathlib import Path

from ..errors import PairmarkError
from ..model import Task
from ..workspace.tree import Tree
from ..workspace.workspace import Workspace
from .hooks import Hooks
from .pass_env_hint import advice_on
from .redactor import Redactor
from .trees import TaskTrees


def _with_advice(task: Task, problem: str) -> str:
    return "\n".join(filter(None, [problem, advice_on(task, problem)]))


def has_setup(task: Task, hooks: Hooks) -> bool:
    return bool(task.setup) or hooks.is_custom("prepare")


def run_setup(
    task: Task, workspace: Workspace, log: Path, *, trees: TaskTrees, hooks: Hooks, redactor: Redactor
) -> Tree:
    """Return the tree that it ran in. A command that fails raises PairmarkError."""
    tree = trees.open(workspace, log, role="install")
    try:
        hooks.call("prepare", task=task, tree=tree)
    except PairmarkError as error:
        raise PairmarkError(redactor.text(_with_advice(task, str(error)))) from None
    finally:
        trees.stop_if_halted()
        redactor.file(log)
    return tree
