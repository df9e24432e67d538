"""What all models share."""

from collections.abc import Iterable
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict

Number = TypeVar("Number", int, float)


class Record(BaseModel):
    """A frozen value. Unknown fields are ignored, so that a record from a later release still opens."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return self.model_copy(update=changes)


class Positional(Record):
    """A record that hooks build: `Flag("kind", "detail")` works as well as keywords do."""

    def __init__(self, /, *values: Any, **named: Any) -> None:
        super().__init__(**dict(zip(type(self).model_fields, values, strict=False)), **named)


class Figures(Record):
    """What one call of an agent or a judge used. An unknown figure is None, never 0."""

    seconds: float | None = None
    commands: int | None = None
    context_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None

    @property
    def tokens(self) -> int | None:
        return known_sum([self.context_tokens, self.output_tokens])

    @staticmethod
    def total(parts: "Iterable[Figures]") -> "Figures":
        every = list(parts)
        return Figures(**{name: known_sum(getattr(p, name) for p in every) for name in Figures.model_fields})

    def figures(self) -> dict[str, Any]:
        """The figures alone, as keywords for another record."""
        return {name: getattr(self, name) for name in Figures.model_fields}


def known_sum(values: Iterable[Number | None]) -> Number | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
