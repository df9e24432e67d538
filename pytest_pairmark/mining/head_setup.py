"""The first step of mining: making HEAD's tests work, so that no commit is blamed for a tree's fault."""

from collections.abc import Iterator

from ..checks.carry_hint import advice
from ..errors import PairmarkError
from ..proving.head import try_head
from ..proving.trial import Workbench
from ..step.hooks import Hooks
from ..text import some
from .task_folder import TaskFolder, is_generated

_FAIL = "the tests of HEAD fail in a tree."
_ABOUT_CARRYING = (
    "Every agent can then read it. "
    "If a build makes that from the code, put the build's command under `setup` instead."
)
_ABOUT_SERVICES = "Agents can use that server as the tests do, one at a time. Keep nothing of value in it."


def set_up_head(folder: TaskFolder, bench: Workbench, hooks: Hooks) -> Iterator[str]:
    """Write what the tests need into the defaults, and yield what to tell. Raise if they need the user."""
    task = folder.pattern.but(base="HEAD")
    head = try_head(task, bench, hooks)
    if head.variables and head.variables.is_sure:
        raise PairmarkError(f"{_FAIL} {head.variables.text}")
    if head.carry:
        carry = {"carry": [*task.carry, *head.carry]}
        if not (all(is_generated(task.repo, path) for path in head.carry) and folder.add_defaults(carry)):
            raise PairmarkError(f"{_FAIL} {advice(task, head.carry)} {_ABOUT_CARRYING}")
        yield f"The tests need {some(head.carry)}, which git ignores: the defaults now `carry` that."
        yield from set_up_head(folder, bench, hooks)
        return
    if head.problem:
        raise PairmarkError(f"{_FAIL} {head.problem} {head.variables.text if head.variables else ''}".strip())
    if head.variables:
        yield head.variables.text
    yield from head.notes
    if head.keys and not folder.add_defaults(head.keys):
        raise PairmarkError(f"the tests of HEAD need {head.lines}: put that in {folder.path}/_defaults.yaml")
    if head.keys:
        where = "each of its tasks" if folder.is_guest else "the defaults"
        yield f"The tests work with {head.lines}. That is now in {where}."
    if head.keys.keys() & {"network", "expose"}:
        yield _ABOUT_SERVICES
