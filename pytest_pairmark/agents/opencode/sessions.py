"""What the sub-agents of one call of OpenCode used, from the database of its sessions."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from ..call_folder import is_plain_file
from ..progress import Usage

_DESCENDANTS = """
    WITH RECURSIVE descendants(id) AS (
        SELECT id FROM session WHERE parent_id = ?
        UNION SELECT session.id FROM session JOIN descendants ON session.parent_id = descendants.id
    )
    SELECT
        count(*),
        total(tokens_input + tokens_cache_read + tokens_cache_write),
        total(tokens_cache_read),
        total(tokens_output + tokens_reasoning),
        total(cost)
    FROM session JOIN descendants USING (id)
"""
_MOST_STEPS = 50_000_000  # of SQLite's own; an agent could have put an endless view there


def sub_agents_usage(folder: Path, session: str) -> Usage | None:
    """What all sessions below `session` used. The format is internal: None if none of them was found."""
    for path in folder.glob("opencode*.db"):
        files = folder.glob(f"{path.name}*")  # with its journal
        if not all(is_plain_file(file, below=folder) for file in files):
            continue
        with suppress(sqlite3.Error, OverflowError), closing(_open(path)) as database:
            count, context, cached, output, cost = database.execute(_DESCENDANTS, [session]).fetchone()
            if count:
                return Usage(int(context), int(cached), int(output), cost)
    return None


def _open(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
    database.set_progress_handler(lambda: 1, _MOST_STEPS)
    return database
