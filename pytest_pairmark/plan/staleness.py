"""Whether a stored attempt still speaks for its entry, given the model that serves it and the user's setup.

An entry's digest cannot tell, because neither is written in the entry. A CLI's version alone changes nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby

from ..agents.models import is_same_model, with_estimated_cost
from ..model import Agent, Attempt, Run, UserSetup
from ..tasks.fingerprint import digest
from ..text import some
from .identity import plain_contestant

_NEVER = datetime.min.replace(tzinfo=UTC)
# An entry whose calls come back to one model this often is served by a router, and has no one model.
_STRETCHES_OF_A_ROUTER = 3


def why_stale(attempt: Attempt, today: UserSetup | None) -> str | None:
    """Why the attempt does not count under today's setup, as far as that is known for free."""
    if today is None:
        return None
    then = attempt.user_setup
    if not _has_todays_model(attempt, today):
        now = today.resolved_model or today.named_model or "the CLI's default"
        return f"its model was {attempt.asked_model or attempt.model or 'the default'}, and is now {now}"
    if then is None:
        is_older = today.changed and attempt.made and attempt.made < today.changed
        return "your own instructions or settings for the CLI were edited since" if is_older else None
    changed = sorted({name for name, _ in then.parts.items() ^ today.parts.items()})
    return f"{some(changed, 3)} changed" if changed else None


def _has_todays_model(attempt: Attempt, today: UserSetup) -> bool:
    then, served = attempt.user_setup, served_model(attempt)
    if then is None:  # the release stored only the model that served, which no alias can be compared with
        now = today.resolved_model or today.named_model or ""
        is_alias = not any(map(str.isdigit, now)) or "auto" in now
        return is_alias or served is None or is_same_model(now, served)
    asked = {attempt.asked_model, then.resolved_model} - {None}
    if today.resolved_model and asked:
        return today.resolved_model in asked
    return today.named_model == then.named_model or today.named_model in asked


def served_model(attempt: Attempt) -> str | None:
    """The one model that did an attempt's work. None if that is not known, or the CLI chose among several."""
    if not attempt.available or ", " in (attempt.model or "") or "auto" in (attempt.asked_model or ""):
        return None
    if attempt.kind == "cli" and attempt.status != "finished" and attempt.model == attempt.asked_model:
        return None  # it may never have said more than the alias
    return attempt.model


def latest_model(attempts: Iterable[Attempt]) -> str | None:
    """The model that served the newest of an entry's attempts. None where they go to and fro."""
    in_order = sorted(attempts, key=lambda attempt: attempt.made or _NEVER)
    stretches = [model for model, _ in groupby(filter(None, map(served_model, in_order)))]
    if not stretches or max(Counter(stretches).values()) >= _STRETCHES_OF_A_ROUTER:
        return None
    return stretches[-1]


def why_superseded(attempt: Attempt, latest: str | None) -> str | None:
    """Why the attempt does not count, given the model that served the entry's latest call."""
    served = served_model(attempt)
    if served is None or latest is None or is_same_model(served, latest):
        return None
    return f"its model was {served}, and the latest call was served by {latest}"


def with_todays_identities(runs: Sequence[Run]) -> list[Run]:
    """The runs, with the first release's attempts of CLIs as they would be stored today.

    One that was reused since takes the identity and the setup that its copy was given.
    """
    copies = {(each.cli, each.made, each.conditions): each for each in _attempts(runs) if each.user_setup}

    def renewed(attempt: Attempt) -> Attempt:
        if attempt.kind != "cli" or attempt.user_setup or not attempt.made:
            return attempt
        attempt = with_estimated_cost(attempt, Agent(name=attempt.agent))
        if copy := copies.get((attempt.cli, attempt.made, attempt.conditions)):
            return attempt.but(contestant=copy.contestant, identity=copy.identity, user_setup=copy.user_setup)
        return attempt.but(contestant=plain_contestant(attempt) or attempt.contestant)

    return _changed(runs, renewed)


def told_apart(runs: Sequence[Run]) -> list[Run]:
    """The runs for pooling: an entry is one contestant for each model and setup that it has raced with."""
    runs = with_todays_identities(runs)
    by_entry: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in _attempts(runs):
        if attempt.contestant:
            by_entry[attempt.contestant].append(attempt)
    renamed: dict[int, str] = {}
    for entry, attempts in by_entry.items():
        for older in _generations(attempts)[1:]:
            contestant = digest([entry, str(older[0].made)])
            renamed |= dict.fromkeys(map(id, older), contestant)
    return _changed(
        runs, lambda each: each.but(contestant=renamed[id(each)]) if id(each) in renamed else each
    )


def _generations(attempts: Sequence[Attempt]) -> list[list[Attempt]]:
    """One entry's attempts in groups that may stand in for each other, the newest group first."""
    left = sorted(attempts, key=lambda attempt: attempt.made or _NEVER, reverse=True)
    groups = []
    while left:
        alike = [each for each in left if each is left[0] or not why_stale(each, left[0].user_setup)]
        latest = latest_model(alike)
        groups.append([each for each in alike if not why_superseded(each, latest)])
        taken = set(map(id, groups[-1]))
        left = [each for each in left if id(each) not in taken]
    return groups


def _attempts(runs: Iterable[Run]) -> Iterator[Attempt]:
    return (attempt for run in runs for race in run.races for attempt in race.attempts)


def _changed(runs: Sequence[Run], change: Callable[[Attempt], Attempt]) -> list[Run]:
    """The runs with each attempt changed. A run in which none changes stays the same object."""
    changed = []
    for run in runs:
        if all(change(attempt) is attempt for attempt in _attempts([run])):
            changed.append(run)
        else:
            changed.append(
                run.but(races=[race.but(attempts=[*map(change, race.attempts)]) for race in run.races])
            )
    return changed
