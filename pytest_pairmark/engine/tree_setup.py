"""Running a task's `setup` and the prepare hooks in a tree."""

from pathlib import Path

from ..model import Task
from ..workspace.tree import Tree
from ..workspace.workspace import Workspace
from .hooks import Hooks
from .redactor import Redactor
from .trees import TaskTrees


def has_setup(task: Task, hooks: Hooks) -> bool:
    return bool(task.setup) or hooks.is_custom("prepare")


def run_setup(
    task: Task, workspace: Workspace, log: Path, *, trees: TaskTrees, hooks: Hooks, redactor: Redactor
) -> Tree:
    """Return the tree that it ran in. A command that fails raises PairmarkError."""
    tree = trees.open(workspace, log)
    try:
        hooks.call("prepare", task=task, tree=tree)
    finally:
        trees.stop_if_halted()
        redactor.file(log)
    return tree
