"""What a CLI's stream has told so far, in the same terms for every CLI."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..model import Cause, Tokens
from ..model.base import known_sum
from .causes import cause_in
from .models import is_same_model
from .resets import reset_in

_LONGEST_OWN_WAIT = 120  # seconds. A CLI that would wait longer for a usage limit is stopped


@dataclass(frozen=True)
class Usage:
    """What a model used. An unknown figure is None, never 0."""

    context_tokens: int | None = None
    cached_tokens: int | None = None  # a part of `context_tokens`
    output_tokens: int | None = None  # thinking included
    cost_usd: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            known_sum([self.context_tokens, other.context_tokens]),
            known_sum([self.cached_tokens, other.cached_tokens]),
            known_sum([self.output_tokens, other.output_tokens]),
            known_sum([self.cost_usd, other.cost_usd]),
        )


@dataclass(frozen=True)
class Ending:
    """A CLI's word that its work is over."""

    error: str | None = None
    cause: Cause | None = None  # None: an error is the agent's own
    retry_at: float | None = None  # when its usage limit ends, in Unix seconds
    time: float = field(default_factory=time.monotonic)


class Progress:
    """An adapter calls one of these methods for each thing that its CLI reports."""

    def __init__(self, emit: Callable[..., None]) -> None:
        self.emit = emit
        self.answered = False  # a model has said something
        self.may_be_done = False  # the model's last act was a message, or the CLI said that it was over
        self.ending: Ending | None = None
        self.retrying: str | None = None  # the provider's last failure, until the model answers again
        self.limit: Ending | None = None  # a usage limit at which the CLI would not stop by itself
        self.extra_usage = False  # it has used paid extra usage
        self.at_work: set[str] = set()  # the ids of what keeps it busy. With none, it waits for its provider
        self.silence = 0.0  # for how many seconds it has waited so, with no word
        self.summary = ""
        self.model: str | None = None  # the one that serves
        self.asked_model: str | None = None
        self.rerouted = False
        self.tokens_by_model: dict[str, Tokens] = {}
        self.command_ids: set[str] = set()
        self.denials = 0
        self.usage = Usage()
        self.notes: list[str] = []

    # What the model does.

    def model_answers(self) -> None:
        """The provider works, and the agent is not done, whatever was said before."""
        self.answered = True
        self.ending = None
        self.retrying = None

    def says(self, text: str) -> None:
        self.summary = text
        self.may_be_done = True
        self.emit("message", text)

    def thinks(self, text: str) -> None:
        self.emit("thinking", text)

    def runs(self, call_id: str, command: str) -> None:
        """A shell command. It counts once, however often it is reported."""
        if call_id not in self.command_ids:
            self.command_ids.add(call_id)
            self.may_be_done = False
            self.emit("command", command)

    def edits(self, path: str) -> None:
        self.may_be_done = False
        self.emit("edit", path)

    def calls(self, tool: str, arguments: Mapping[str, Any]) -> None:
        """Any other tool."""
        texts = [value for value in arguments.values() if isinstance(value, str)]
        self.may_be_done = False
        self.emit("tool", " ".join([tool, *texts]))

    def gets_output(self, text: str, *, failed: bool) -> None:
        self.emit("output", text, status="failed" if failed else None)

    # What the CLI says of the call.

    def has_used(self, usage: Usage) -> None:
        """The totals so far."""
        # The event comes first: it refuses a figure that is no number.
        self.emit(
            "usage",
            context_tokens=usage.context_tokens,
            output_tokens=usage.output_tokens,
            cost_usd=usage.cost_usd,
        )
        self.usage = usage

    def asks_for(self, model: str | None) -> None:
        """The model that it starts with, which serves until it says otherwise."""
        self.asked_model = self.asked_model or model
        self.model = self.model or model

    def is_rerouted(self, asked: str, serving: str) -> None:
        """Another model takes over, by a fallback or by the provider's choice."""
        if not is_same_model(asked, serving):
            self.asked_model = self.asked_model or asked
            self.model = serving
            self.rerouted = True

    def note(self, text: str) -> None:
        """Something that a reader of the figures must know."""
        if text not in self.notes:
            self.notes.append(text)

    def warns(self, message: str) -> None:
        self.emit("warning", message)

    def retries(self, message: str) -> None:
        """A request to the provider failed, and the CLI will try again."""
        self.retrying = message
        self.warns(message)
        retry_at = reset_in(message) if cause_in(message) == "usage_limit" else None
        if retry_at and retry_at > time.time() + _LONGEST_OWN_WAIT:
            self.meets_limit(message, retry_at)

    def meets_limit(self, message: str, retry_at: float | None) -> None:
        """It must be stopped: it would wait out a usage limit on its own clock, or go on for money."""
        self.limit = self.limit or Ending(message, "usage_limit", retry_at)

    def finishes(self) -> None:
        self._end(Ending())
        self.may_be_done = True

    def gives_up(self, error: str) -> None:
        """It stops by its own doing, as at a turn limit or with a full context. That counts against it."""
        self._end(Ending(error))

    def provider_fails(
        self,
        error: str,
        *,
        cause: Cause | None = None,
        status: int | None = None,
        retry_at: float | None = None,
    ) -> None:
        """It stops because of its provider. That is no loss, whatever the HTTP `status` or the wording."""
        otherwise: Cause = "outage" if self.answered else "start"
        cause = cause or cause_in(error, status) or otherwise
        self._end(Ending(error, cause, (retry_at or reset_in(error)) if cause == "usage_limit" else None))

    def _end(self, ending: Ending) -> None:
        self.may_be_done = False
        self.ending = ending
