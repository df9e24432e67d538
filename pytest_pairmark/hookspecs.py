"""The hooks. The built-in behaviour is made of `trylast` implementations of these same hooks.

A first-result hook returns None for what it does not own. Per-race hooks come from the `conftest.py`
files above the task file, nearest first. Controller hooks run in the process that the user started,
from plugins and from the `conftest.py` files at and above the races folder.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .model import (
        Agent,
        AgentResult,
        Answer,
        Ballot,
        Check,
        CheckResult,
        Duel,
        Event,
        Flag,
        Race,
        Run,
        Task,
        Verdict,
    )
    from .workspace.patch import Patch
    from .workspace.tree import Tree


@pytest.hookspec(firstresult=True)
def pytest_pairmark_brief(task: Task) -> str | None:
    """Return the text that every agent gets. First result."""


def pytest_pairmark_prepare(task: Task, tree: Tree) -> None:
    """Ready a tree, before an agent and before checks. What it leaves there is in no patch.

    The built-in implementation runs the task's `setup`.
    """


@pytest.hookspec(firstresult=True)
def pytest_pairmark_agent(agent: Agent, brief: str, tree: Tree) -> AgentResult | None:
    """Let one agent work in its tree. First result; called in one thread for each agent."""


@pytest.hookspec(firstresult=True)
def pytest_pairmark_checks(task: Task, tree: Tree) -> list[Check] | None:
    """Return the checks of a task. First result; `tree` holds the base, never a patch."""


@pytest.hookspec(firstresult=True)
def pytest_pairmark_check(check: Check, tree: Tree) -> CheckResult | None:
    """Run one check, on the base or on a patch, with the hidden tests in place. First result."""


def pytest_pairmark_flags(task: Task, patch: Patch) -> list[Flag] | None:
    """Return flags for a patch. The lists of all implementations are joined."""


@pytest.hookspec(firstresult=True)
def pytest_pairmark_judge(judge: Agent, ballot: Ballot, tree: Tree) -> Answer | dict[str, Any] | str | None:
    """Answer a blind ballot; `tree` holds the base. First result; called in one thread for each judge.

    Text is read as a command judge's output is.
    """


@pytest.hookspec(firstresult=True)
def pytest_pairmark_verdict(duel: Duel) -> Verdict | None:
    """Decide a duel from `duel.attempts` and `duel.opinions`. First result; not asked in a no contest."""


def pytest_pairmark_expect(race: Race) -> None:
    """Fail the item with a plain `assert`. Called only after a fair race."""


def pytest_pairmark_event(config: pytest.Config, event: Event) -> None:
    """Hear what happens as it happens. Controller; called from any thread, one event at a time."""


def pytest_pairmark_report(config: pytest.Config, run: Run) -> None:
    """Publish a run, once `run.json` is in `run.folder`. Controller; the built-in one writes the HTML."""
