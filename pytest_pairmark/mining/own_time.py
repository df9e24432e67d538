"""Which dependencies a commit is tried with: today's, a near commit's, or those of its own time."""

from collections.abc import Iterator
from datetime import date, timedelta

from ..ecosystems.installs import is_declaration
from ..environments.dated import DatedEnvironment, cache_of
from ..model import Task
from ..model.values import AS_OF
from ..workspace.template import RepoTemplate
from .commits import Commit

_SAME_TIME = timedelta(days=30)  # an install from so near a day would give the same again
_OUTDATED_AFTER = 3  # commits in a row that today's do not serve


class OwnTime:
    """Chooses values for the key `dependencies`, where None is today's. All workers share one."""

    def __init__(self) -> None:
        self._borrowed: str | None = None  # what served the last commit that needed any
        self._in_a_row = 0  # of the last commits, those that today's did not serve

    def choices(
        self, commit: Commit, task: Task, template: RepoTemplate, environment: DatedEnvironment
    ) -> Iterator[str | None]:
        """The best first. Those of a commit near it spare an install, and may build where its own do not."""

        def is_installed(value: str) -> bool:
            return environment.has_installed(task.but(dependencies=value), template)

        are_todays_outdated = self._in_a_row >= _OUTDATED_AFTER
        if not are_todays_outdated:
            yield None
        own, borrowed = list(_own_dependencies(commit, task, template, environment)), self._borrowed
        if own and is_installed(own[0]):
            yield own.pop(0)
        elif borrowed and is_installed(borrowed):
            yield borrowed
        if are_todays_outdated:
            yield None
        yield from own

    def served(self, commit: Commit, task: Task) -> None:
        """Note that a commit's tests work with the task's dependencies."""
        self._in_a_row = self._in_a_row + 1 if task.dependencies else 0
        if task.dependencies:
            whose, _, day = task.dependencies.partition(AS_OF)
            whose = {"base": commit.parent, "solution": commit.id}.get(whose, whose)
            self._borrowed = f"{whose}{AS_OF}{day}"


def _own_dependencies(
    commit: Commit, task: Task, template: RepoTemplate, environment: DatedEnvironment
) -> Iterator[str]:
    """Those that the commit itself declares, if it declares any.

    The base's are what its author started with. The solution's serve a commit that needs a new package.
    """
    tried = []
    for whose in ("base", "solution") if any(map(is_declaration, commit.rest)) else ("base",):
        dated = task.but(dependencies=f"{whose}{AS_OF}{commit.day}")
        recipes = list(environment.recipes(dated, template).values())
        inputs = [recipe.inputs for recipe in recipes]
        if recipes and inputs not in tried:
            tried.append(inputs)
            installed = [day for recipe in recipes for day in cache_of(task).days(recipe)]
            yield from (f"{whose}{AS_OF}{day}" for day in _days(commit.day, installed))


def _days(own: date, installed: list[date]) -> list[date]:
    """The nearest day for which the same declarations are installed already, and then the commit's own."""
    nearest = min(installed, key=lambda day: abs(day - own), default=own)
    return [nearest] if abs(nearest - own) <= _SAME_TIME else [nearest, own]
