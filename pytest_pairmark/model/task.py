"""A task as a race sees it: defaults merged, paths absolute, durations in seconds."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from .base import Positional, Record

Kind = Literal["cli", "command", "patch", "hook"]
Seal = Literal["false", "auto", "true"]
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


class Task(_WithInputFiles):
    name: str
    prompt: str
    path: Path  # the task file
    repo: Path
    marks: list[str] = []
    workdir: str = "."
    base: str | None = None
    history: int = 200
    carry: list[str] = []
    pass_env: list[str] = []  # patterns for the names of secrets that every step gets
    setup: list[str] = []
    agents: list[Agent] = []
    judges: list[Agent] = []
    judging: Literal["always", "when-needed"] = "always"
    checks: list[Check] | None = None  # None: detect them
    hidden: Path | None = None
    solution: Path | None = None
    allow: list[str] = []
    protect: list[str] = []
    timeouts: Timeouts = Field(default_factory=Timeouts)
    sandboxed: bool = False
    seal: Seal = "auto"
    network: list[str] = []  # more hosts for a sealed agent; ["any"] for all
    expose: list[Path] = []
    cross_tests: bool | None = None  # None: only where there are no hidden tests
    repeat: int = 1
    expect: Expect = Field(default_factory=Expect)
    mined: bool = False  # its file has an `x-commit`
    races_folders: list[Path] = []  # left out of every tree
    notes: list[str] = []  # what the user should know about how it was read
    hidden_copies: dict[str, Path] | None = Field(default=None, exclude=True, repr=False)
    script_digests: dict[Path, str] = Field(default={}, exclude=True, repr=False)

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
