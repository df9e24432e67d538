"""Having an agent write a task's prompt as a bug report."""

import json
import re
from contextlib import suppress

from .. import agents
from ..engine.check_runner import CheckRunner
from ..errors import PairmarkError
from ..model import Agent
from ..text import clip
from .commits import Commit

_SCHEMA = {
    "type": "object",
    "properties": {"report": {"type": "string"}},
    "required": ["report"],
    "additionalProperties": False,
}
_REQUEST = """\
Below is a commit. Your working directory holds the code before it; change nothing.
Write the bug report or feature request that could have led to it: what a user sees now, and what should
happen instead. Name every new function, option and exact message that its tests need. Do not describe or
quote the fix, and do not mention the commit or its tests.
Reply with one JSON object, whose key `report` holds the text.

# Message

{message}

# Diff

{diff}
"""
_DIFF_LENGTH = 100_000


def draft(checker: CheckRunner, author: Agent, commit: Commit) -> str:
    diff = clip(commit.diff([*commit.code, *commit.tests]).decode(errors="replace"), _DIFF_LENGTH)
    tree = checker.trees.open(
        checker.trees.for_reading([author]),
        checker.recorder.file("draft.txt"),
        limit=checker.task.timeouts.judge,
        role="judge",
        entry=author,
        stderr=checker.recorder.file("draft.stderr"),
    )
    result = agents.consult(author, _REQUEST.format(message=commit.message, diff=diff), _SCHEMA, tree)
    if result is None or result.status != "finished" or not result.summary.strip():
        why = (result.detail or result.status) if result else "it is neither a CLI nor a command"
        raise PairmarkError(f"{author.name} wrote no prompt ({why}): fix that, or leave out --draft")
    with suppress(LookupError, TypeError, ValueError):
        return str(json.loads(re.sub(r"^```\w*|```$", "", result.summary.strip()))["report"])
    return result.summary
