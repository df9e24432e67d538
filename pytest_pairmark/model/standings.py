"""What a batch shows as a whole."""

from datetime import date
from typing import Literal

from .attempt import AgainstSolution
from .base import Record
from .task import Kind

CostUnit = Literal["usd", "tokens"]
# That an agent solves more; that it is within the margin for less; that it is within the margin.
Claim = Literal["better", "cheaper", "safe"]
DecisionState = Literal[Claim, "undecided"]
GateMode = Literal["exact", "suite"]


class AgentStanding(Record):
    agent: str
    kind: Kind = "hook"
    tasks: int  # those whose base was red
    solve_rate: float | None
    interval: tuple[float, float] | None
    seconds_per_solved: float | None = None
    tokens_per_solved: float | None = None
    cost_per_solved: float | None = None
    cost_estimated: bool = False  # some of its cost comes from a price, or some attempts reported none
    cost_unreported: int = 0  # the attempts that reported no cost. Each is taken to cost the mean
    models: list[str] = []  # those that served the attempts that count
    versions: list[str] = []  # of its CLI
    against_solution: AgainstSolution | None = None  # medians over the tasks that all solved
    copied_solutions: int = 0  # the tasks on which it has a long solution nearly word for word


class PairStanding(Record):
    agents: list[str]
    # Duels, in which the judges have a say. They are a second finding, and never the answer.
    wins: list[int]
    ties: int
    # These four are found only in stored runs.
    p_value: float | None = None
    p_adjusted: float | None = None
    leader: str | None = None
    tasks_needed: int | None = None
    # Solving and cost, over the tasks that both attempted and whose base was red.
    tasks: int = 0
    solve_difference: float | None = None  # the first agent's solve rate less the second's
    solve_interval: tuple[float, float] | None = None  # 95%, however often one looks
    cost_ratio: float | None = None  # the first agent's cost over the second's
    cost_unit: CostUnit | None = None


class JudgeStanding(Record):
    judge: str
    kind: Kind = "hook"
    opinions: int
    own_chances: int  # decisions in duels where its CLI made exactly one patch
    own_picks: int
    swaps: int
    flips: int


class Decision(Record):
    """Which contestant to use."""

    state: DecisionState
    agent: str | None  # None while undecided
    tasks: int
    margin: float
    dropped: list[str] = []  # shown to solve less, and so not the answer
    reason: str  # the answer in a few plain sentences, in which scripted contestants are labelled
    # The case for one contestant. These are None while no two have met, and in older stored runs.
    best_guess: str | None = None  # `agent` once that is named. None too if nobody solved enough
    rival: str | None = None  # the one that the best guess has yet to beat, or else the closest
    claim: Claim | None = None  # the state, or while undecided the one that is nearest to being shown
    behind_at_worst: float | None = None  # any rival, as a share of tasks. Negative if it is shown ahead
    tasks_to_settle: int | None = None  # about how many more like these. None if decided, or if none would
    saving: float | None = None  # as a share of what `rival` costs. Negative if the best guess costs more
    cost_unit: CostUnit | None = None  # of `saving`
    # What weakens the answer.
    lost: dict[str, int] = {}  # by contestant, the tasks on which it stayed unavailable while a rival raced
    solved_by_all: int = 0  # of `tasks`
    solved_by_none: int = 0
    tasks_too_alike: bool = False  # nearly all are solved by all or by none, so they tell nobody apart


class EvidenceStep(Record):
    """One pair after some number of tasks."""

    tasks: int
    difference: float
    interval: tuple[float, float]
    strength: float


class Evidence(Record):
    """The case for the contestant that is named, or else ahead, against its closest rival."""

    agent: str
    rival: str
    claim: Claim
    strength: float  # an e-value: were the claim false, it would ever get this high 1 time in so many
    needed: float  # the strength at which the claim counts as shown
    tasks_needed: int | None = None  # about how many more like these would give a decision
    cost_unit: CostUnit | None = None
    steps: list[EvidenceStep] = []


class Standings(Record):
    agents: list[AgentStanding] = []
    pairs: list[PairStanding] = []
    judges: list[JudgeStanding] = []
    solved_by_all: int = 0  # the tasks behind each agent's `against_solution`
    decision: Decision | None = None  # None in a run that was stored before there were decisions
    evidence: Evidence | None = None


class CostChange(Record):
    """The mean cost of an attempt, in the baseline and now, over the tasks that have both."""

    unit: CostUnit
    tasks: int
    before: float
    now: float
    ratio: float | None  # None if it cost nothing before
    estimated: bool = False
    p_value: float | None = None  # for a rise by more than the gate's `cost_limit`
    too_high: bool = False


class GateAgent(Record):
    """One agent against its baseline, over the tasks that both have."""

    agent: str
    tasks: int
    before: float  # mean solved share
    now: float
    p_value: float
    worse: bool
    improved: list[str] = []
    declined: list[str] = []
    kind: Kind | None = None
    cost: CostChange | None = None
    models_before: list[str] = []
    models_now: list[str] = []
    baseline_date: date | None = None  # of its oldest result there


class Gate(Record):
    mode: GateMode | Literal["task"]  # `task` is found only in stored runs
    outcome: Literal["passed", "failed", "error", "skipped"]  # failed whenever the gate failed anything
    message: str  # the headline, and then a line for each detail
    agents: list[GateAgent] = []
    new: list[str] = []
    missing: list[str] = []
    changed: list[str] = []
    cost_limit: float | None = None

    @property
    def item_outcome(self) -> Literal["passed", "failed", "error", "skipped"]:
        """The outcome of the `[gate]` item. A regression fails its own race, and is not counted twice."""
        if self.outcome != "failed":
            return self.outcome
        too_dear = any(agent.cost and agent.cost.too_high for agent in self.agents)
        return "failed" if too_dear or any(agent.worse for agent in self.agents) else "passed"


class Rate(Record):
    """The share of a task's repeats that met `expect`."""

    task: str
    outcome: Literal["passed", "failed", "error", "skipped"]
    message: str
