"""The stored runs of a repo: `.pairmark/runs/<id>/`."""

from .files import STORE, make_folder, write_whole
from .reading import DamagedRunError, in_order, load_run, stored_races
from .runs import Store, new_id
from .writing import REPORT, held, save_race, save_run

__all__ = [
    "REPORT",
    "STORE",
    "DamagedRunError",
    "Store",
    "held",
    "in_order",
    "load_run",
    "make_folder",
    "new_id",
    "save_race",
    "save_run",
    "stored_races",
    "write_whole",
]
