"""The receipt: one race as a 1200 x 630 picture."""

from collections.abc import Mapping

from markupsafe import Markup

from ..model import Race, Run
from ..store import write_whole
from . import fit, words
from .templating import template

ROWS = 4


def write_receipts(run: Run) -> None:
    hues = words.hues(run)
    for race in run.races:
        if race.attempts and race.folder:
            write_whole(run.folder / race.folder / "receipt.svg", receipt(run, race, hues))


def receipt(run: Run, race: Race, hues: Mapping[str, int]) -> Markup:
    shown = race.attempts
    if len(shown) > ROWS:
        shown = sorted(shown, key=lambda attempt: attempt.agent != race.winner)[: ROWS - 1]
    return Markup(template("receipt.svg").render(run=run, race=race, shown=shown, hues=hues, fit=fit))
