"""The judges of one duel: each sees A and B in its own order, and its pick is unblinded here."""

import re
import time
from dataclasses import dataclass
from functools import partial

from ..errors import is_full_disk
from ..judging.answer import InvalidAnswerError, read_answer
from ..judging.ballot import Papers
from ..judging.mask import Masker
from ..judging.quotes import verified
from ..model import TIE, Agent, AgentResult, Answer, Attempt, Ballot, Figures, Hearing, Opinion
from ..text import clip
from ..workspace.workspace import Workspace
from .bench import Bench
from .hooks import explain
from .preflight import health
from .threads import OverdueError, in_time, together

FOLDER = "judging"
_REASON_LENGTH = 2000
_ASK_AGAIN = "\nYou were asked this before. {} Reply with the one JSON object alone, in your own words.\n"


@dataclass(frozen=True)
class _Call:
    result: AgentResult
    answer: Answer | None
    file: str
    scripted_by_hook: bool


class Panel:
    def __init__(self, bench: Bench, pair: list[Attempt], brief: str) -> None:
        self._bench, self._pair = bench, pair

        def is_needed(words: str) -> bool:
            return bool(re.search(words, brief, re.IGNORECASE)) or bench.seed.mentions(words)

        base_checks = bench.journal.race.base_checks
        self.papers = Papers.of(brief, base_checks, pair, bench.host.folder, Masker(pair, is_needed))

    def opinions(self) -> list[Opinion]:
        slot = self._bench.tree_to_read(self._bench.task.judges)
        return self._all([partial(self._opinion, judge, slot) for judge in self._bench.task.judges])

    def swapped(self, opinions: list[Opinion]) -> list[Opinion]:
        """Each judge again, in a fresh process, with A and B the other way round."""
        slot = self._bench.tree_to_read(self._bench.task.judges)

        def confirm(judge: Agent, opinion: Opinion) -> Opinion:
            swap, _ = self._hearing(judge, opinion.order[::-1], slot, "swap")
            return opinion.but(swap=swap, flipped=swap.pick not in (None, opinion.pick))

        return self._all(
            [partial(confirm, *each) for each in zip(self._bench.task.judges, opinions, strict=True)]
        )

    def _all(self, calls: list[partial[Opinion]]) -> list[Opinion]:
        opinions = together(calls, self._bench.halt)
        self._bench.stop_if_halted()
        return opinions

    def _opinion(self, judge: Agent, slot: Workspace) -> Opinion:
        names = [attempt.agent for attempt in self._pair]
        order = self._bench.dice("order", judge.name, *sorted(names)).sample(sorted(names), 2)
        hearing, by_hook = self._hearing(judge, order, slot, "first")
        state = None if by_hook else health(judge)
        return Opinion(
            **dict(hearing),
            judge=judge.name,
            kind="hook" if by_hook else judge.kind,
            cli=judge.cli,
            version=state.version if state else None,
            own=[attempt.agent for attempt in self._pair if judge.cli and attempt.cli == judge.cli],
        )

    def _hearing(self, judge: Agent, order: list[str], slot: Workspace, turn: str) -> tuple[Hearing, bool]:
        journal = self._bench.journal
        stem = f"{FOLDER}/{' vs '.join(attempt.agent for attempt in self._pair)}/{judge.name}/{turn}".replace(
            " ", "~"
        )
        ballot = self.papers.ballot(order)
        stored = journal.write(f"{stem}-ballot.md", ballot.prompt)
        journal.tell("judge", agent=judge.name, status="running")
        calls = [self._call(judge, ballot, slot, f"{stem}-answer-1")]
        if not calls[0].answer and calls[0].result.status == "finished":
            again = ballot.but(prompt=ballot.prompt + _ASK_AGAIN.format(calls[0].result.detail))
            calls.append(self._call(judge, again, slot, f"{stem}-answer-2"))
        last, figures = calls[-1], Figures.total(call.result for call in calls).figures()
        hearing = Hearing(
            order=order,
            status="invalid" if last.result.status == "finished" else last.result.status,
            reason=clip(last.result.detail, _REASON_LENGTH),
            model=last.result.model or judge.model,
            ballot=stored,
            answers=[call.file for call in calls],
            **figures,
        )
        if last.answer:
            hearing = self._unblinded(hearing, last.answer)
        text = f"{hearing.pick or 'no decision'}: {hearing.reason}"
        journal.tell("judge", text, agent=judge.name, status=hearing.status, **figures)
        return hearing, last.scripted_by_hook

    def _call(self, judge: Agent, ballot: Ballot, slot: Workspace, stem: str) -> _Call:
        bench, started = self._bench, time.monotonic()
        stderr = bench.journal.file(f"{stem}.stderr")
        tree = bench.tree(slot, f"{stem}.txt", bench.task.timeouts.judge, stderr=stderr)
        answer, status, detail, given = None, None, "", None
        try:
            given = in_time(
                lambda: bench.hooks.call("judge", judge=judge, ballot=ballot, tree=tree), tree.step
            )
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
        result = tree.step.result or AgentResult(seconds=time.monotonic() - started)
        if tree.step.result is None and given is not None:
            bench.journal.write(
                f"{stem}.txt",
                answer.model_dump_json() if answer and not isinstance(given, str) else str(given),
            )
        result = result.but(
            status=status or result.status, detail=detail or result.detail or result.status.replace("_", " ")
        )
        return _Call(result, answer, bench.journal.link(tree.step.stdout), tree.step.result is None)

    def _unblinded(self, hearing: Hearing, answer: Answer) -> Hearing:
        first, second = hearing.order
        scores = {
            agent: verified(given, self.papers.sides[agent].patch, self._bench.seed.read)
            for agent, given in ((first, answer.a), (second, answer.b))
        }
        return hearing.but(
            status="answered",
            pick={"A": first, "B": second, TIE: TIE}[answer.winner],
            reason=clip(answer.reason, _REASON_LENGTH),
            confidence=answer.confidence,
            scores=scores,
        )
