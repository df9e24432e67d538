"""One command that installs dependencies."""

import shlex
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Install:
    """A shell command, to run at the top of a tree."""

    command: str
    why_it_fails: str = ""  # where that can be told beforehand

    @staticmethod
    def within(folder: Path, top: Path, command: str, why_it_fails: str = "") -> "Install":
        """A command that runs in a folder of the tree."""
        if folder != top:
            command = f"cd {shlex.quote(f'./{folder.relative_to(top)}')} && {command}"
        return Install(command, why_it_fails)

    @staticmethod
    def impossible(reason: str) -> "Install":
        """An install that cannot be done. It is still a step, which fails with the reason in its log."""
        return Install(f"printf '%s\\n' {shlex.quote(reason)} >&2; false", reason)

    def failure_note(self, agent: str | None) -> str:
        """What the race says if it fails."""
        reason = self.why_it_fails or "see its log"
        return f"The dependencies that {agent} added could not be installed: {reason}."


def upward(folder: Path, top: Path) -> list[Path]:
    """A folder and those above it, up to the top of the tree."""
    return [each for each in (folder, *folder.parents) if each.is_relative_to(top)]


def text_of(content: bytes | None) -> str:
    """The text of a file of declarations; "" if there is none."""
    return (content or b"").decode("utf-8-sig", "replace")


def text_at(file: Path) -> str:
    """The text of such a file in a tree."""
    return text_of(file.read_bytes() if file.is_file() else None)
