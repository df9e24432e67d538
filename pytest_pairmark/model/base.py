"""What all models share."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from ..errors import FieldError, did_you_mean

Number = TypeVar("Number", int, float)


class Record(BaseModel):
    """A frozen value.

    In code, an unknown field is an error. In a stored file it is ignored, so that a record from a later
    release still opens.
    """

    model_config = ConfigDict(frozen=True)
    positional_fields: ClassVar[tuple[str, ...]] = ()

    if not TYPE_CHECKING:  # a type checker keeps the signature that pydantic derives from the fields

        def __init__(self, /, *values, **named):
            super().__init__(**self._keywords(values, named))

        # With this mark, pydantic reads stored data without calling the method.
        __init__.__pydantic_base_init__ = True

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return self.model_copy(update=self._keywords((), changes))

    def with_texts(self, change: Callable[[str], str]) -> Self:
        """A copy in which every text, at any depth, has gone through `change`."""
        fields = vars(self).items()  # many times quicker than iterating over the record
        return self.model_copy(update={name: _with_texts(value, change) for name, value in fields})

    @classmethod
    def _keywords(cls, values: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        """The arguments by field name. Raise FieldError for one that fits no field."""
        fields = cls.__pydantic_fields__
        for name in named:
            if name not in fields:
                raise FieldError(f"{cls.__name__} has no field `{name}`: {did_you_mean(name, fields)}")
        if not values:
            return named
        order = cls.positional_fields
        if len(values) > len(order):
            raise FieldError(f"{cls.__name__} takes {len(order)} values without a name: name the others")
        given = dict(zip(order, values, strict=False))
        for name in given.keys() & named.keys():
            raise FieldError(f"{cls.__name__} got `{name}` twice: give it by place or by name")
        return given | named


class Positional(Record):
    """A record that hooks build: `Flag("kind", "detail")` works as well as keywords do."""

    @classmethod
    def __pydantic_init_subclass__(cls, **keywords: Any) -> None:
        cls.positional_fields = tuple(cls.__pydantic_fields__)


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


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    match value:
        case str():
            return change(value)
        case list():
            return [_with_texts(item, change) for item in value]
        case dict():
            return {key: _with_texts(item, change) for key, item in value.items()}
        case None | int() | float():  # quicker to rule out than a record
            return value
        case Record():
            return value.with_texts(change)
    return value


def known_sum(values: Iterable[Number | None]) -> Number | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
