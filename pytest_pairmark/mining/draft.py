"""Having an agent write a task's prompt as a bug report."""

import json
import re

from .. import agents
from ..errors import PairmarkError
from ..model import Task
from ..step.recorder import Recorder
from ..step.trees import TaskTrees
from ..text import clip, decode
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
happen instead. An engineer will get only your report and this code, and must pass the commit's tests unseen.
So go through each assertion, and state as a requirement whatever a reasonable engineer might do otherwise:
new names and their signatures, exact messages, defaults, limits, orders, edge cases, and what must work
with an argument that is missing or None. Say what must hold, never how: do not describe or quote the fix,
and do not mention the commit or its tests.
Reply with one JSON object, whose key `report` holds the text.

# Message

{message}

# Diff

{diff}
"""
_DIFF_LENGTH = 100_000


class DraftError(PairmarkError):
    """The agent failed. That is no fault of the commit, so mining stops."""


def draft(task: Task, trees: TaskTrees, recorder: Recorder, commit: Commit) -> str:
    """The agent's report. This costs money."""
    author = task.judges[0]
    diff = decode(commit.diff([*commit.code, *commit.tests]))
    request = _REQUEST.format(message=commit.message, diff=clip(diff, _DIFF_LENGTH))
    tree = trees.open(
        trees.for_reading([author]),
        recorder.file("draft.txt"),
        limit=task.timeouts.judge,
        role="judge",
        entry=author,
        stderr=recorder.file("draft.stderr"),
    )
    result = agents.consult(author, request, _SCHEMA, tree)
    trees.stop_if_halted()
    if result is None:
        why = "it is neither a CLI nor a command"
    elif result.status != "finished" or not result.summary.strip():
        why = result.detail or result.status
    else:
        return _report_in(result.summary)
    raise DraftError(f"{author.name} wrote no prompt ({why}): fix that, or leave out --draft")


def _report_in(answer: str) -> str:
    """The `report` of a JSON answer, fenced or not. Any other answer is the report itself."""
    unfenced = re.sub(r"^```\w*|```$", "", answer.strip())
    try:
        return str(json.loads(unfenced)["report"])
    except (LookupError, TypeError, ValueError):
        return answer
