"""What every agent is told. It never mentions a rival, a race or judges."""

from ..model import Task

# The opening is fixed, because a CLI takes a prompt that starts with / for one of its own commands.
_BRIEF = """\
You are working in a copy of a software project. Here is your task.

{prompt}

Working agreement:
- Work in this directory only.
- Verify your change when that helps.
- Do not commit.
- Weaken no test, lint rule or type check, unless the task says so.
- End with a short summary of what you changed.
"""


def brief_for(task: Task) -> str:
    return _BRIEF.format(prompt=task.prompt)
