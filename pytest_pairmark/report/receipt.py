"""The receipt: one race as a 1200 x 630 picture."""

from collections.abc import Mapping
from functools import partial

from markupsafe import Markup

from ..model import Race, Run
from ..store import write_whole
from ..text import plural, some
from . import fit, words
from .templating import template

ROWS = 4
NAME_EMS = 15


def write_receipts(run: Run) -> None:
    hues = words.hues(run)
    for race in run.races:
        if race.attempts and race.folder:
            write_whole(run.folder / race.folder / "receipt.svg", receipt(run, race, hues))


def receipt(run: Run, race: Race, hues: Mapping[str, int]) -> Markup:
    shown = race.attempts
    if len(shown) > ROWS:
        shown = sorted(shown, key=lambda attempt: attempt.agent != race.winner)[: ROWS - 1]
    short = partial(_with_short_names, race)
    values = {"run": run, "race": race, "shown": shown, "hues": hues, "panel": _panel(race)}
    return Markup(template("receipt.svg").render(values, fit=fit, short=short))


def _panel(race: Race) -> str:
    """Who judged. Scripted judges are counted first, so that no cut can hide them."""
    opinions = words.opinions(race)
    scripted = {opinion.judge for opinion in opinions if opinion.kind != "cli"}
    models = sorted({opinion.judge for opinion in opinions} - scripted)
    dissents = sum(opinion.dissent for opinion in opinions)
    parts = (
        plural(len(scripted), "scripted judge") if scripted else "",
        plural(dissents, "dissent") if dissents else "",
        f"judged by {some(models)}" if models else "",
    )
    return " · ".join(filter(None, parts))


def _with_short_names(race: Race, text: str) -> str:
    """A long name gives way, so that its label and the verdict after it are never what is cut."""
    for attempt in race.attempts:
        text = text.replace(attempt.agent, fit.wrap(attempt.agent, NAME_EMS)[0])
    return text
