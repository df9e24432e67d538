"""The receipts: one race, or the decision of a batch, as a picture."""

import re
from collections.abc import Collection, Mapping
from functools import partial

from markupsafe import Markup

from ...model import Attempt, Race, Run
from ...store import write_whole
from ...text import plural, some
from .. import words
from ..batch import Batch
from ..templating import template
from . import fit

RECEIPT = "receipt.svg"
_ROWS = 4  # with more contestants, some that did not solve the task share the last row
_NAME_EMS = 21


def write_receipts(run: Run) -> dict[str, Markup]:
    """Write one in each race's folder, and a batch's in the run's. Return the races', by their ids."""
    batch = Batch.of(run)
    if picture := batch_receipt(run, batch):
        write_whole(run.folder / RECEIPT, picture)
    written = {}
    for race in run.races:
        picture = race_receipt(run, race, batch.hues)
        if picture and race.folder:
            write_whole(run.folder / race.folder / RECEIPT, picture)
            written[race.id] = picture
    return written


def race_receipt(run: Run, race: Race, hues: Mapping[str, int]) -> Markup | None:
    """The SVG of a race in which an agent ran."""
    if not race.attempts:
        return None
    shown, rest = _rows(race)
    names = fit.distinct([attempt.agent for attempt in race.attempts], _NAME_EMS)
    picture = template("race_receipt.svg").render(
        run=run,
        race=race,
        shown=shown,
        rest=rest,
        hues=hues,
        judges=_judges(race),
        short=partial(_with_short_names, names),
    )
    return Markup(picture)


def batch_receipt(run: Run, batch: Batch) -> Markup | None:
    """The SVG of a run of several races in which an agent ran."""
    if len(run.races) < 2 or not batch.ranking:
        return None
    names = fit.distinct(batch.labels.keys(), _NAME_EMS)
    short = partial(_with_short_names, names)
    return Markup(template("batch_receipt.svg").render(run=run, batch=batch, short=short))


def _rows(race: Race) -> tuple[Collection[Attempt], Collection[Attempt]]:
    """The attempts that get a row, and those that share one. The winner and every solver get their own."""
    if len(race.attempts) <= _ROWS:
        return race.attempts, []
    ordered = sorted(race.attempts, key=lambda each: (each.agent != race.winner, not each.solved))
    leading = sum(bool(each.solved) or each.agent == race.winner for each in ordered)
    rows = max(leading, _ROWS - 1)
    if rows == len(ordered) - 1:  # one attempt alone needs no shared row
        rows += 1
    return ordered[:rows], ordered[rows:]


def _judges(race: Race) -> str:
    """Who judged. Scripted judges are counted first, so that no cut can hide them."""
    opinions = words.opinions(race)
    scripted = {opinion.judge for opinion in opinions if opinion.kind != "cli"}
    models = sorted({opinion.judge for opinion in opinions} - scripted)
    dissents = sum(opinion.dissent for opinion in opinions)
    parts = []
    if scripted:
        parts.append(plural(len(scripted), "scripted judge"))
    if dissents:
        parts.append(plural(dissents, "dissent"))
    if models:
        parts.append(f"judged by {some(models)}")
    return " · ".join(parts)


def _with_short_names(short_names: Mapping[str, str], text: str) -> str:
    """The text with long names shortened, so that a label or a verdict after one is never what is cut."""
    longest_first = sorted(short_names, key=len, reverse=True)  # one name may begin with another
    any_name = "|".join(map(re.escape, longest_first))
    return re.sub(any_name, lambda found: short_names[found[0]], text)
