"""Models by their names: when two names mean one model, and what a model costs."""

import re
from functools import cache
from typing import TypeVar

from ..model import Agent, AgentResult, Attempt, Price, Tokens

Call = TypeVar("Call", AgentResult, Attempt)

_PREFIX = re.compile(r"^(.*/)?(\w+\.)*?(anthropic|openai)\.|^.*/")  # a provider's or a region's
_SUFFIX = re.compile(r"(-v\d+:\d+)?(\[\w+\])?$")  # Bedrock's version, and the size of the context
_DATE = re.compile(r"[-@]20\d\d-?\d\d-?\d\d$")
# Far below any size at which a request costs more for each token.
_SAMPLE_TOKENS = 1000


def is_same_model(one: str, other: str) -> bool:
    """Whether two names mean one model. A name with no date matches every dated snapshot of it."""
    one, other = _bare(one), _bare(other)
    return one in (other, _DATE.sub("", other)) or other == _DATE.sub("", one)


def _bare(model: str) -> str:
    return _SUFFIX.sub("", _PREFIX.sub("", model.lower()), count=1)


def with_estimated_cost(call: Call, entry: Agent) -> Call:
    """The call, with an estimate if it has tokens and no cost: by the entry's `price`, else by list."""
    has_cost = (call.cost_usd and not call.cost_estimated) if entry.price else call.cost_usd is not None
    if has_cost or call.context_tokens is None or call.output_tokens is None:
        return call
    total = Tokens(
        context_tokens=call.context_tokens,
        cached_tokens=min(call.cached_tokens or 0, call.context_tokens),
        output_tokens=call.output_tokens,
    )
    by_model = call.tokens_by_model if isinstance(call, AgentResult) else {}
    cost = 0.0
    for model, tokens in (by_model or {call.model or entry.model or "": total}).items():
        price = entry.price or (list_price(model) if model else None)
        if price is None:
            return call
        cost += price.cost(**tokens.model_dump())
    return call.but(cost_usd=cost, cost_estimated=True)


@cache
def list_price(model: str) -> Price | None:
    """A model's price in the installed `genai-prices`, or None if it is not listed. Nothing is fetched.

    It is the price of a short request: a call's tokens are the sum of many, whose sizes are not known.
    """
    from genai_prices import Usage, calc_price  # its list is slow to import

    provider, _, name = model.partition("/") if "/" in model else ("", "", model)

    def per_million(**tokens: int) -> float:
        cost = calc_price(Usage(**tokens), name, provider_id=provider or None).total_price
        return float(cost * 1_000_000 / _SAMPLE_TOKENS)

    try:
        price = Price(
            input=per_million(input_tokens=_SAMPLE_TOKENS),
            cached=per_million(input_tokens=_SAMPLE_TOKENS, cache_read_tokens=_SAMPLE_TOKENS),
            output=per_million(output_tokens=_SAMPLE_TOKENS),
        )
    except LookupError:
        return None
    return price if price.output else None  # some models are listed without prices
