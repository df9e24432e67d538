"""The stored runs of a repo: `.pairmark/runs/<id>/`."""

from .reading import DamagedRunError, in_order, load_run, stored_races
from .runs import Store, new_id
from .writing import (
    BASELINE,
    REPORT,
    STORE,
    lock_run,
    lock_store,
    make_folder,
    save_call,
    save_race,
    save_run,
    share,
    unshare,
    write_whole,
)

__all__ = [
    "BASELINE",
    "REPORT",
    "STORE",
    "DamagedRunError",
    "Store",
    "in_order",
    "load_run",
    "lock_run",
    "lock_store",
    "make_folder",
    "new_id",
    "save_call",
    "save_race",
    "save_run",
    "share",
    "stored_races",
    "unshare",
    "write_whole",
]
