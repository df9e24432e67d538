"""PreparedTask → AttemptSpec: who is asked for what, and under which identity."""

import random
from dataclasses import dataclass

from ..model import Agent, Attempt, UserSetup
from ..workspace.patch import Patch
from ..workspace.pool import NAMES
from .prepare import PreparedTask


@dataclass(frozen=True)
class RaceSeed:
    """The source of a race's random choices, which thus depend on neither the order of races nor workers."""

    seed: int
    task: str
    repeat: int

    def random_for(self, *purpose: str) -> random.Random:
        return random.Random(repr((self.seed, self.task, self.repeat, purpose)))


@dataclass(frozen=True)
class AttemptSpec:
    """An attempt that has yet to be made, or to be found among the stored ones."""

    agent: Agent
    brief: str
    tree: str  # the name of its workspace
    folder: str  # for its files, in the race's folder
    contestant: str | None = None
    conditions: str | None = None
    identity: str | None = None  # None for one that nothing may stand in for
    user_setup: UserSetup | None = None  # as it was when the run started


@dataclass(frozen=True)
class Submission:
    """An attempt with its patch, as its agent left it."""

    spec: AttemptSpec
    attempt: Attempt
    patch: Patch


def plan_attempts(prepared: PreparedTask, seed: RaceSeed) -> list[AttemptSpec]:
    """One for each agent, with trees dealt at random."""
    identity, agents = prepared.identity, prepared.task.agents
    conditions = identity.conditions(prepared.brief, prepared.base.content)
    trees = seed.random_for("trees", "").sample(NAMES[: len(agents)], len(agents))
    return [
        AttemptSpec(
            agent=prepared.task.with_instructions(agent),
            brief=prepared.brief,
            tree=tree,
            folder=folder_of_attempt(agent.name),
            contestant=identity.contestants[agent.name].identity,
            conditions=conditions,
            user_setup=identity.contestants[agent.name].user_setup,
            identity=identity.attempt(agent.name, conditions, seed.repeat),
        )
        for agent, tree in zip(agents, trees, strict=True)
    ]


def plan_further_try(prepared: PreparedTask, agent: Agent, number: int) -> AttemptSpec:
    """One of the gate's further tries. It follows a failure, so it is no fair sample and has no identity."""
    folder = f"{folder_of_attempt(agent.name)}~try{number}"
    return AttemptSpec(
        agent=prepared.task.with_instructions(agent), brief=prepared.brief, tree=NAMES[0], folder=folder
    )


def folder_of_attempt(agent: str) -> str:
    """In the race's folder. The patch lies beside it, under the same name with `.patch`."""
    return f"agents/{as_file_name(agent)}"


def as_file_name(name: str) -> str:
    """The name of an agent or a judge, which as CLI:MODEL may hold a slash."""
    return name.replace("/", "~")
