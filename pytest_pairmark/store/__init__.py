"""The stored runs of a repo: `.pairmark/runs/<id>/`."""

from .files import STORE, make_folder, write_whole
from .reading import DamagedRunError, in_order, load_run, stored_races
from .runs import Store, new_id
from .writing import BASELINE, REPORT, held, reusing, save_call, save_race, save_run

__all__ = [
    "BASELINE",
    "REPORT",
    "STORE",
    "DamagedRunError",
    "Store",
    "held",
    "in_order",
    "load_run",
    "make_folder",
    "new_id",
    "reusing",
    "save_call",
    "save_race",
    "save_run",
    "stored_races",
    "write_whole",
]
