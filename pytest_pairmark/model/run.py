"""One pytest session of races: `run.json`."""

from datetime import datetime
from pathlib import Path

from pydantic import Field

from .base import Record, known_sum
from .race import Base, Race
from .spending import PaidCall
from .standings import Gate, GateMode, Rate, Standings
from .task import Seal

FORMAT = 1


class FileVariant(Record):
    """A contestant that `pairmark compare --file` makes: an agent with one file laid or removed."""

    agent: str
    path: str
    content: str | None  # in base64; None removes the file


class Overrides(Record):
    """The flags that change what a task means. A resumed run keeps them."""

    agents: list[str] | None = None
    judges: list[str] | None = None
    repeat: int | None = None
    repeat_for_gate: bool = False  # a task with no `repeat` is raced as often as a baseline needs
    sandboxed: bool = False
    seal: Seal | None = None
    variants: dict[str, FileVariant] = {}  # by their names in `agents`
    comparing: bool = False  # by `pairmark compare`, where no `expect` applies


class RunOptions(Record):
    """How a run was asked to go. A resumed run keeps each that is not given anew.

    Paths start at the folder that holds .pairmark. The gate's baseline is copied into the run's folder.
    """

    max_cost: float | None = Field(default=None, ge=0)
    max_tokens: int | None = Field(default=None, ge=0)
    baseline: str | None = None
    gate: GateMode = "exact"
    gate_cost: float | None = Field(default=None, gt=0)
    save_baseline: str | None = None
    outputs: dict[str, str] = {}  # by flag: html, json, markdown, csv
    keep: bool = False
    keywords: str = ""  # pytest's -k
    marks: str = ""  # pytest's -m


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
    folder: Path = Field(default_factory=Path, exclude=True)  # where its paths start

    @property
    def cost_usd(self) -> float | None:
        return known_sum(call.cost_usd for call in self.ledger)
