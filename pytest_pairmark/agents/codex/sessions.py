"""The tokens of one call of Codex, from the transcripts that it keeps: one for each thread."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from ..call_folder import is_plain_file
from ..progress import Usage
from ..records import LONGEST_LINE, Records
from ..resets import unix_time

_CLOCK_SLACK = 5  # seconds: a file's time can be coarser than the clock


class Session:
    """What the main thread and all its sub-agents used."""

    def __init__(self, main_thread: str | None) -> None:
        self._main_thread = main_thread
        self._responses: set[str] = set()  # a forked thread may repeat its parent's
        self.threads: set[str] = set()
        self.usage = Usage()
        self.on_credits_until: float | None = None  # when the plan is back, if bought credits stand in for it
        self.model: str | None = None

    def read(self, record: dict[str, Any]) -> None:
        """Take in one line of a transcript."""
        if record["type"] == "event_msg" and (limits := record["payload"].get("rate_limits")):
            self.on_credits_until = _on_credits_until(limits) or self.on_credits_until
        if record["type"] != "token_usage_record":
            return
        response = record["payload"]
        if response["session_id"] != self._main_thread or response["response_id"] in self._responses:
            return
        self.usage += usage_of(response["usage"])
        self._responses.add(response["response_id"])
        self.threads.add(response["thread_id"])
        if response["thread_id"] == self._main_thread:
            self.model = str(response["model"])


def read_session(folder: Path, main_thread: str | None, *, since: float) -> Session:
    """The session that began at the Unix time `since`. It is empty if Codex changes its format."""
    session = Session(main_thread)
    if main_thread is None:
        return session
    for path in sorted(folder.glob("*/*/*/rollout-*.jsonl")):
        with suppress(OSError):
            if path.lstat().st_mtime >= since - _CLOCK_SLACK and is_plain_file(path, below=folder):
                _read_transcript(path, main_thread, session)
    return session


def usage_of(usage: dict[str, Any]) -> Usage:
    """Codex's token counts in our terms."""
    cached = usage.get("cached_input_tokens")
    return Usage(int(usage["input_tokens"]), cached and int(cached), int(usage["output_tokens"]))


def _on_credits_until(limits: dict[str, Any]) -> float | None:
    if not (limits.get("credits") or {}).get("has_credits"):
        return None
    windows = filter(None, [limits.get("primary"), limits.get("secondary")])
    resets = [unix_time(window.get("resets_at")) for window in windows if window["used_percent"] >= 100]
    return max(filter(None, resets), default=None)


def _read_transcript(path: Path, main_thread: str, session: Session) -> None:
    with path.open("rb") as file:
        if main_thread.encode() not in file.readline(LONGEST_LINE):
            return  # it is a rival's, or the user's own
        records = Records(session.read)
        while chunk := file.read(1 << 16):
            records(chunk)
