"""One pytest session of races: `run.json`."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field

from .base import Record, known_sum
from .race import Base, Race
from .spending import PaidCall, Wait
from .standings import Gate, GateMode, Rate, Standings
from .task import Seal

FORMAT = 1


class FileVariant(Record):
    """A contestant that `pairmark compare --file` makes: an agent with one file laid or removed."""

    agent: str
    path: str
    content: str | None  # in base64; None removes the file
    imports: dict[str, str] = {}  # the files that it imports, in base64, by path


class Overrides(Record):
    """The options that change what a task means: the part of `RunOptions` that the loader needs."""

    agents: list[str] | None = None
    judges: list[str] | None = None
    repeat: int | None = None
    repeat_for_gate: bool = False  # a task with no `repeat` is raced as often as a baseline needs
    sandboxed: bool = False
    seal: Seal | None = None
    variants: dict[str, FileVariant] = {}  # by their names in `agents`
    comparing: bool = False  # by `pairmark compare`

    @property
    def applies_expect(self) -> bool:
        """A comparison asks who is better, so it holds nobody to a task's `expect`."""
        return not self.comparing


class RunOptions(Overrides):
    """How a run was asked to go. Both fronts fill it, workers get it, and `run.json` stores it.

    Paths start at the folder that holds .pairmark. The gate's baseline is copied into the run's folder.
    """

    seed: int = 0
    margin: float = Field(default=0.1, ge=0, lt=1)  # of the decision
    max_cost: float | None = Field(default=None, ge=0)
    max_tokens: int | None = Field(default=None, ge=0)
    wait: float = Field(default=0, ge=0)  # the longest wait for one usage limit, in seconds
    extra_usage: bool = False  # whether a CLI may go on at API prices when its plan is spent
    baseline: str | None = None
    gate: GateMode = "exact"
    gate_cost: float | None = Field(default=None, gt=0)
    save_baseline: str | None = None
    outputs: dict[str, str] = {}  # by option: html, json, markdown, csv
    reuse: bool = False
    until_decided: bool = False
    keep: bool = False
    live: bool = False
    parallel_checks: bool = False
    resume: str | None = None  # a run's id
    rejudge: str | None = None  # a run's id
    keywords: str = ""  # pytest's -k
    marks: str = ""  # pytest's -m
    only_tasks: list[str] | None = None  # those of a resumed run, unless they are selected anew
    only_races: list[str] | None = None  # the names of the races to judge again
    optional_tasks: list[str] = []  # those that nobody had to solve in the run that is judged again
    flags: dict[str, str] | None = None  # by option, those of the command that was typed; None for pytest's

    @property
    def overrides(self) -> Overrides:
        return Overrides(**{name: getattr(self, name) for name in Overrides.model_fields})

    @property
    def may_reuse(self) -> bool:
        return self.reuse or self.resume is not None

    @property
    def tries_again(self) -> bool:
        """Whether a call that an outage cut off is made again: in a comparison, or a run that may wait."""
        return self.until_decided or self.wait > 0

    @property
    def measures(self) -> bool:
        """Whether the run is to find out how much is solved: a comparison, or one with a baseline."""
        return bool(self.baseline or self.save_baseline or not self.applies_expect)

    def solved_by_default(self, task: str) -> Literal["any", "optional"]:
        """Who must solve a task that does not say. To a run that measures, unsolved is a result."""
        return "optional" if self.measures or task in self.optional_tasks else "any"


class Run(Record):
    format: int = FORMAT
    id: str
    started: datetime | None = None
    finished: datetime | None = None  # None while it runs, and after an interruption
    seed: int = 0
    margin: float = Field(default=0.1, ge=0, lt=1)  # of the decision
    until_decided: bool = False
    reuse: bool = False
    command: str = "pairmark"  # how to call the program from the repo, where it is not on PATH
    overrides: Overrides = Field(default_factory=Overrides)
    options: RunOptions | None = None  # None in a run that was stored without them
    rejudged_from: str | None = None
    versions: dict[str, str] = {}
    bases: list[Base] = []  # each is fixed once
    planned: list[str] = []  # the ids of its races, in order
    races: list[Race] = []
    standings: Standings = Field(default_factory=Standings)
    rates: list[Rate] = []
    gate: Gate | None = None
    ledger: list[PaidCall] = []  # every call that it paid for, those cut off or replaced included
    carried: list[PaidCall] = []  # the calls of the stopped comparisons that this one goes on from
    waits: list[Wait] = []  # for usage limits
    folder: Path = Field(default_factory=Path, exclude=True)  # where its paths start

    @property
    def cost_usd(self) -> float | None:
        return known_sum(call.cost_usd for call in self.ledger)

    @property
    def asked(self) -> RunOptions:
        """All its options. Some have their public place beside `options`, and older runs have only that."""
        public = {name: getattr(self, name) for name in ("seed", "margin", "until_decided", "reuse")}
        return (self.options or RunOptions()).but(**dict(self.overrides), **public)
