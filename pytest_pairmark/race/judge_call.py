"""One call of a judge: through the hooks, and within its time limit. A judge's fault never ends a race."""

import time
from dataclasses import dataclass

from ..errors import is_full_disk
from ..judging.answer import InvalidAnswerError, read_answer
from ..model import Agent, AgentResult, Answer, Ballot, Status
from ..step.hooks import Hooks, explain
from ..step.threads import OverdueError, in_time
from ..workspace.tree import Tree
from .agent_call import priced


@dataclass(frozen=True)
class JudgeCall:
    result: AgentResult  # its `detail` says why there is no answer
    answer: Answer | None
    by_hook: bool
    hook_output: str | None  # what a hook returned, which is in no stream


def call_judge(judge: Agent, ballot: Ballot, tree: Tree, hooks: Hooks) -> JudgeCall:
    started = time.monotonic()
    given = answer = None
    status: Status | None = None
    detail = ""
    try:
        given = in_time(lambda: hooks.call("judge", judge=judge, ballot=ballot, tree=tree), tree.step)
        if given is not None:
            answer = read_answer(given, ballot)
        elif tree.step.result is None:
            status, detail = "unavailable", f"no pytest_pairmark_judge hook serves `{judge.name}`"
    except InvalidAnswerError as invalid:
        detail = f"The answer could not be used: {invalid}."
    except OverdueError:
        status, detail = "timed_out", "it ran out of time"
    except Exception as error:
        if is_full_disk(error):
            raise
        status, detail = "crashed", explain(error)
    by_hook = tree.step.result is None
    result = tree.step.result or AgentResult(seconds=time.monotonic() - started)
    result = result.but(
        status=status or result.status, detail=detail or result.detail or result.status.replace("_", " ")
    )
    return JudgeCall(priced(result, judge), answer, by_hook, _as_text(given, answer) if by_hook else None)


def _as_text(given: object, answer: Answer | None) -> str | None:
    if given is None:
        return None
    return answer.model_dump_json() if answer and not isinstance(given, str) else str(given)
