"""What an adapter is given, and what it answers, when it is asked who pays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import process

_SECONDS_TO_ANSWER = 120  # on a busy machine, Gemini CLI can take over 30 to give its version


@dataclass(frozen=True)
class Setup:
    """A CLI as a race would start it."""

    program: str
    args: Sequence[str]  # the entry's own
    env: Mapping[str, str]
    folder: Path  # its working directory, with the settings files that a tree would have

    @property
    def home(self) -> Path:
        return Path(self.env.get("HOME") or Path.home())

    def ask(self, *args: str) -> process.Completed:
        """Run the CLI for an answer that costs nothing."""
        return process.ask([self.program, *args], cwd=self.folder, env=self.env, timeout=_SECONDS_TO_ANSWER)


@dataclass(frozen=True)
class Login:
    state: str
    payer: str | None = None  # None: cannot tell
    doubt: str | None = None  # why not
    problem: str | None = None  # it cannot work
    warning: str | None = None  # it may not work, or may cost what the user does not expect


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
