"""How the user has set a CLI up: its settings, and the login, credentials and hosts that follow from them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self

from .. import process
from ..model import Agent
from ..sandbox import Host, Profile
from .influences import Influence
from .named_files import named_files
from .settings_files import contents, matching

_SECONDS_TO_ANSWER = 120  # on a busy machine, a CLI can take over 30 to give its version
_BASE_URL = re.compile(r"""base_?url\\?["']?\s*[=:]\s*\\?["']?(https?://[^\s"'\\,]+)""", re.IGNORECASE)


@dataclass(frozen=True)
class Login:
    state: str
    payer: str | None = None  # None: cannot tell
    doubt: str | None = None  # why not
    problem: str | None = None  # it cannot work
    warning: str | None = None  # it may not work, or may cost what the user does not expect


@dataclass(frozen=True)
class Setup(ABC):
    """A CLI as a race would start it. Each CLI has a subclass, which alone reads its settings."""

    env: Mapping[str, str]
    args: Sequence[str] = ()  # the entry's own
    model: str | None = None
    folder: Path = Path()  # where it starts, with the repo's settings

    @classmethod
    def of(cls, agent: Agent, folder: Path = Path()) -> Self:
        """The setup of an entry, before any secret is withheld from it."""
        return cls(process.environment(agent.env, passing=["*"]), agent.args, agent.model, folder)

    aliases: ClassVar[tuple[str, ...]] = ()  # names that leave it the choice among models with a list price

    # What each CLI must give.

    @property
    @abstractmethod
    def variables(self) -> Sequence[str]:
        """Patterns for the names of its own variables, whatever its provider."""

    @property
    @abstractmethod
    def project_files(self) -> Sequence[str]:
        """Patterns for the files of a repo that may hold its secrets, or name files that it needs."""

    @abstractmethod
    def login(self) -> Login:
        """Whether it is logged in, and who pays. Spends nothing."""

    @abstractmethod
    def credentials(self) -> list[str]:
        """Patterns for the names of the secret variables that it keeps. All others are withheld."""

    @abstractmethod
    def secret_files(self) -> Iterable[Path]:
        """The user's files that may hold its secrets, which reports must mask."""

    @abstractmethod
    def own_profile(self) -> Profile:
        """What it needs in a seal: its provider's hosts, its login, and its settings without its history."""

    @abstractmethod
    def named_model(self) -> str | None:
        """The model that the entry, its arguments, a variable or a setting names. It may be an alias."""

    @abstractmethod
    def influences(self) -> Iterable[Influence]:
        """The user's own instructions and settings that bear on its work, less the choice of model."""

    # What a CLI may give.

    def resolved_model(self) -> str | None:
        """The model behind an alias or the default, if it tells that for free. `folder` is a scratch one."""
        return None

    def command_credentials(self) -> Sequence[str]:
        """Patterns for the secret variables that a command keeps, since it may start this CLI."""
        return self.variables

    def secret_part(self, file: Path) -> str | None:
        """The text to search for secrets, if this is a file of its own that is not to be searched whole."""
        return None

    # What is the same for all.

    @property
    def home(self) -> Path:
        return Path(self.env.get("HOME") or Path.home())

    def place(self, variable: str, in_home: str = "") -> Path:
        """The folder that a variable names, or else its default in HOME."""
        return Path(self.env.get(variable) or self.home / in_home)

    def model_of_entry(self, *flags: str) -> str | None:
        """The model that the entry's arguments give to one of these flags, or else its `model`."""
        return [self.model, *option_values(self.args, *flags)][-1]

    def ask(self, *argv: str, input: str = "") -> process.Completed:
        """Run the CLI for an answer that costs nothing."""
        return process.ask(argv, cwd=self.folder, env=self.env, input=input, timeout=_SECONDS_TO_ANSWER)

    def profile(self) -> Profile:
        """Its own profile, with the files that its settings and the entry's arguments name."""
        own = self.own_profile()
        given = contents(files_in_arguments(self.args))
        variables = {**self.env, "HOME": str(self.home)}
        arguments = {self.home / "arguments": "\n".join(self.args).encode()}
        named = named_files({**own.files, **arguments, **given}, variables, self.folder)
        in_project = contents(matching(self.folder, *self.project_files))
        by_project = named_files(in_project, variables, self.folder).read
        outside = [path for path in by_project if not path.is_relative_to(self.folder)]  # a tree has the rest
        return replace(
            own,
            hosts=_valid_hosts(own.hosts),
            files={**dict.fromkeys(named.written, b""), **own.files},
            needs=[path for path in (*given, *named.read, *outside) if path not in (*own.files, *own.logins)],
        )


def key_warning(cli: str, variable: str) -> str:
    """What to say of a key in the environment that is known to come before a subscription."""
    return (
        f"{variable} is set, so that key will be billed for {cli}, and not a subscription. "
        f"To withhold it, unset it or give the entry `env: {{{variable}: null}}`"
    )


def option_values(args: Sequence[str], *flags: str) -> list[str]:
    """The values that arguments give to any of `flags`, as `--flag value` or `--flag=value`."""
    values = []
    for arg, following in zip(args, [*args[1:], ""], strict=False):
        flag, _, joined = arg.partition("=")
        if flag in flags:
            values.append(joined or following)
    return values


def files_in_arguments(args: Sequence[str]) -> list[Path]:
    """The absolute paths that arguments name, such as that of `--mcp-config`."""
    values = [argument.rpartition("=")[2].strip("\"'") for argument in args]
    return [Path(value) for value in values if value.startswith("/")]


def base_urls(text: str) -> list[str]:
    """The providers' addresses that settings or arguments give, in JSON or TOML."""
    return _BASE_URL.findall(text)


def values_named(env: Mapping[str, str], pattern: str) -> list[str]:
    """The values of the variables whose names match."""
    return [value for name, value in env.items() if re.fullmatch(pattern, name)]


def _valid_hosts(addresses: Iterable[str]) -> list[str]:
    """The hosts that these addresses name. The CLI itself will complain of the rest."""
    hosts = []
    for address in addresses:
        with suppress(ValueError):
            hosts.append(str(Host.parse(address)))
    return hosts
