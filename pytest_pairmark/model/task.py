"""A task as a race sees it: defaults merged, paths absolute, durations in seconds."""

from dataclasses import dataclass
from enum import Flag, auto
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from . import values as v
from .base import Positional, Record

Kind = Literal["cli", "command", "patch", "hook"]
Seal = Literal["false", "auto", "true"]
Judging = Literal["always", "when-needed"]
_Judging = Annotated[Judging, BeforeValidator(v.lowered)]
_Sealing = Annotated[Seal, BeforeValidator(v.seal_mode, bool | Seal)]
# A hidden file may end in this, so that no test runner or linter in the checkout takes it up.
HIDDEN_SUFFIX = ".pairmark-hidden"
_MILLION = 1_000_000


class Price(Record):
    """US dollars for a million tokens."""

    input: float
    output: float
    cached: float | None = None  # None: as `input`

    def cost(self, *, context_tokens: int, cached_tokens: int, output_tokens: int) -> float:
        """`cached_tokens` are a part of `context_tokens`."""
        cached_price = self.input if self.cached is None else self.cached
        read = (context_tokens - cached_tokens) * self.input + cached_tokens * cached_price
        return (read + output_tokens * self.output) / _MILLION


class _WithInputFiles(Record):
    """A record that names files of the user's, who may edit them while a run is under way."""

    copies: dict[Path, Path] = Field(default={}, exclude=True, repr=False)

    def copy_of(self, path: Path) -> Path:
        """Where to read one of its files as it was when the run started."""
        return self.copies.get(path, path)


class Agent(_WithInputFiles):
    """A contestant or a judge."""

    name: str
    cli: str | None = None
    model: str | None = None
    effort: str | None = None
    args: list[str] = []
    env: dict[str, str | None] = {}  # None withholds a variable
    files: dict[str, Path | None] = {}  # None removes a file
    imports: dict[str, Path] = Field(default={}, exclude=True, repr=False)  # those of `compare --file`
    command: str | None = None
    patch: Path | None = None
    version: str | None = None  # the user's word for what the other keys do not show
    price: Price | None = None

    @property
    def kind(self) -> Kind:
        return "cli" if self.cli else "command" if self.command else "patch" if self.patch else "hook"


class Check(Positional):
    """A shell command that passes by exiting 0."""

    name: str
    run: str
    junit: str | None = None  # where it leaves per-test results, from the workdir
    timeout: float | None = None
    optional: bool = False  # detected, and not the tests: it does not count while it was red on the base too


class Timeouts(Record):
    agent: float = 1200
    check: float = 600
    judge: float = 600


class Expect(Record):
    solved: Literal["any", "all", "optional"] | list[str] | None = None
    winner: list[str] | None = None
    rate: float | None = None


class Affects(Flag):
    """What becomes stale when a task key changes. Every identity and fingerprint follows from this."""

    NOTHING = 0
    ATTEMPT = auto()  # what each agent is given, beside the brief and the base's files
    SEAL = auto()  # what a sealed agent is given
    GRADE = auto()  # how a patch is graded
    BASELINE = auto()  # which task this is to a baseline
    RACE = auto()  # the race's result in any other way


@dataclass(frozen=True)
class Key:
    """Makes a field of `Task` a key of task files."""

    affects: Affects
    written: Any = None  # its type in a file; None for a key that `tasks/keys.py` describes
    description: str | None = None  # for editors
    task_only: bool = False  # `pairmark "task"` does not take it from the defaults


NOTHING, ATTEMPT, SEAL, GRADE, BASELINE, RACE = Affects.__members__.values()


class Task(_WithInputFiles):
    """A task with its defaults merged. Digests depend on the order of the BASELINE and the SEAL keys."""

    name: Annotated[str, Key(RACE, task_only=True)]
    prompt: Annotated[str, Key(BASELINE, task_only=True)]
    repo: Annotated[Path, Key(NOTHING, task_only=True)]
    marks: Annotated[list[str], Key(NOTHING, v.Names, "Marks for pytest -m.", task_only=True)] = []
    workdir: Annotated[str, Key(ATTEMPT, v.RepoPath, "Where agents start and checks run.")] = "."
    history: Annotated[int, Key(ATTEMPT, v.History, "Commits in a tree. Default: 200.")] = 200
    carry: Annotated[list[str], Key(ATTEMPT, v.RepoPaths, "Ignored paths that each tree needs.")] = []
    dependencies: Annotated[
        str | None,
        Key(
            ATTEMPT | GRADE,
            v.Dated,
            "Install what `base`, `solution` or a commit id declares: base as of 2024-01-31.",
            task_only=True,
        ),
    ] = None
    pass_env: Annotated[
        list[str],
        Key(
            ATTEMPT | GRADE,
            v.VariablePatterns,
            "Variables with secrets that agents, judges and checks get anyway; globs work.",
        ),
    ] = []
    setup: Annotated[
        list[str], Key(ATTEMPT, v.Commands, "Runs in each tree before an agent and before checks.")
    ] = []
    agents: Annotated[list[Agent], Key(RACE)] = []
    judges: Annotated[list[Agent], Key(RACE)] = []
    judging: Annotated[Judging, Key(RACE, _Judging, "when-needed: only if the checks did not decide.")] = (
        "always"
    )
    checks: Annotated[list[Check] | None, Key(GRADE | BASELINE)] = None  # None: detect them
    hidden: Annotated[
        Path | None,
        Key(
            GRADE | BASELINE,
            v.ReadableFolder,
            "A folder laid over the tree for the checks only.",
            task_only=True,
        ),
    ] = None
    base: Annotated[
        str | None, Key(BASELINE, v.Text, "Any revision. Default: the checkout as it is.", task_only=True)
    ] = None
    solution: Annotated[Path | None, Key(GRADE, v.File, "A known good patch.", task_only=True)] = None
    allow: Annotated[
        list[str],
        Key(GRADE, v.RepoPaths, "Configuration and tests that this task may change.", task_only=True),
    ] = []
    protect: Annotated[
        list[str], Key(GRADE, v.RepoPaths, "More paths that count as check configuration.")
    ] = []
    timeouts: Annotated[Timeouts, Key(ATTEMPT | GRADE)] = Field(default_factory=Timeouts)
    sandboxed: Annotated[bool, Key(ATTEMPT, bool, "Use the CLIs' restricted modes.")] = False
    seal: Annotated[Seal, Key(RACE, _Sealing, "Confine agents, judges and checks. Default: auto.")] = "auto"
    network: Annotated[
        list[str], Key(SEAL, v.Hosts, "More hosts that a sealed agent may reach, or any.")
    ] = []
    expose: Annotated[list[Path], Key(SEAL, v.Places, "More paths that a sealed agent may read.")] = []
    cross_tests: Annotated[
        bool | None,
        Key(RACE, bool, "Try each patch's own tests on its rivals. Default: if there is no `hidden`."),
    ] = None
    repeat: Annotated[int, Key(NOTHING, v.Repeat, "How many times to race it.", task_only=True)] = 1
    expect: Annotated[Expect, Key(NOTHING, task_only=True)] = Field(default_factory=Expect)

    path: Path  # the task file
    mined: bool = False  # its file has an `x-commit`
    races_folders: list[Path] = []  # left out of every tree
    notes: list[str] = []  # what the user should know about how it was read
    hidden_copies: dict[str, Path] | None = Field(default=None, exclude=True, repr=False)
    script_digests: dict[Path, str] = Field(default={}, exclude=True, repr=False)

    # Today's instruction files and imports, where they differ from a mined task's base. None removes one.
    instructions: dict[str, Path | None] = Field(default={}, exclude=True, repr=False)
    kept_as_in_base: list[str] = Field(default=[], exclude=True, repr=False)  # though they are imported

    def with_instructions(self, agent: Agent) -> Agent:
        """The entry, with all that is laid in its tree as its `files`."""
        if agent.patch:
            return agent
        imports = {path: file for path, file in agent.imports.items() if path not in self.kept_as_in_base}
        return agent.but(files=self.instructions | imports | agent.files, copies=self.copies | agent.copies)

    def hidden_files(self) -> dict[str, Path]:
        """Each hidden file, by its path in the repo. In a run, these are copies made when it started."""
        if self.hidden_copies is not None:
            return self.hidden_copies
        if self.hidden is None:
            return {}
        return {
            path.relative_to(self.hidden).as_posix().removesuffix(HIDDEN_SUFFIX): path
            for path in sorted(self.hidden.rglob("*"))
            if (path.is_symlink() or path.is_file()) and path.parent.name != "__pycache__"
        }


TASK_KEYS = {
    name: each
    for name, field in Task.model_fields.items()
    for each in field.metadata
    if isinstance(each, Key)
}
