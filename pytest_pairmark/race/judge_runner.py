"""The judges of a race: each sees A and B in its own order, and its pick is unblinded here."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from ..agents import SIGNATURES
from ..judging.ballot import Papers
from ..judging.mask import Masker
from ..judging.quotes import verified
from ..model import TIE, Agent, Answer, Attempt, Ballot, Figures, Hearing, Opinion, Task
from ..plan.identity import Contestant
from ..step import preflight
from ..step.hooks import Hooks
from ..step.recorder import Recorder
from ..step.threads import together
from ..step.trees import TaskTrees
from ..tasks.fingerprint import digest
from ..text import clip
from ..workspace.workspace import Workspace
from .judge_call import JudgeCall, call_judge
from .spec import Dice, as_file_name

FOLDER = "judging"
_REASON_LENGTH = 2000
_ASK_AGAIN = "\nYou were asked this before. {} Reply with the one JSON object alone, in your own words.\n"


@dataclass(frozen=True)
class JudgeRunner:
    task: Task
    identities: dict[str, Contestant]  # of the judges, by name
    dice: Dice
    trees: TaskTrees
    hooks: Hooks
    recorder: Recorder
    stored: Sequence[Hearing]  # answers that are paid for already
    before_paying: Callable[[], None]  # raises if no judge may be called

    def papers(self, pair: list[Attempt], brief: str) -> Papers:
        """All that the judges may know of two attempts."""

        def is_needed(words: str) -> bool:
            return bool(re.search(words, brief, re.IGNORECASE)) or self.trees.template.mentions(words)

        recorder = self.recorder
        return Papers.of(
            brief, recorder.race.base_checks, pair, recorder.run_folder, Masker(pair, SIGNATURES, is_needed)
        )

    def opinions(self, pair: list[Attempt], papers: Papers) -> list[Opinion]:
        """Each judge's first look."""
        orders = [self._first_order(judge, papers) for judge in self.task.judges]
        hearings = self._hear_all(papers, orders, "first")
        return [_opinion(*each, pair) for each in zip(self.task.judges, hearings, strict=True)]

    def swapped(self, papers: Papers, opinions: list[Opinion]) -> list[Opinion]:
        """Each judge again, in a fresh process, with A and B the other way round."""
        swaps = self._hear_all(papers, [opinion.order[::-1] for opinion in opinions], "swap")
        return [
            opinion.but(swap=swap, flipped=swap.pick not in (None, opinion.pick))
            for opinion, swap in zip(opinions, swaps, strict=True)
        ]

    def _first_order(self, judge: Agent, papers: Papers) -> list[str]:
        """Drawn at random, unless only the other order is answered already. That one was drawn too."""
        names = sorted(papers.sides)
        drawn = self.dice.for_purpose("order", judge.name, *names).sample(names, 2)
        for order in (drawn, drawn[::-1]):
            if self._stored(judge, papers, order):
                return order
        return drawn

    def _hear_all(self, papers: Papers, orders: list[list[str]], turn: str) -> list[Hearing]:
        judges = self.task.judges
        stored = [self._stored(judge, papers, order) for judge, order in zip(judges, orders, strict=True)]
        workspace = None
        if not all(stored):
            self.before_paying()
            workspace = self.trees.for_reading(judges)

        def hear(judge: Agent, order: list[str], known: Hearing | None) -> Hearing:
            if known:
                hearing = _with_names(known, order)
                self._announce(judge, hearing, Figures())
                return hearing
            assert workspace
            return self._hear(judge, papers, order, workspace, turn)

        calls = [partial(hear, *each) for each in zip(judges, orders, stored, strict=True)]
        hearings = together(calls, self.trees.halt)
        self.trees.stop_if_halted()
        return hearings

    def _hear(
        self, judge: Agent, papers: Papers, order: list[str], workspace: Workspace, turn: str
    ) -> Hearing:
        duel = as_file_name("~vs~".join(papers.sides))
        stem = f"{FOLDER}/{duel}/{as_file_name(judge.name)}/{turn}"
        ballot = papers.ballot(order)
        stored_ballot = self.recorder.write(f"{stem}-ballot.md", ballot.prompt)
        self.recorder.emit("judge", agent=judge.name, status="running")
        call, sealed = self._call(judge, ballot, workspace, f"{stem}-answer-1")
        calls = [call]
        if not call.answer and call.result.status == "finished":
            again = ballot.but(prompt=ballot.prompt + _ASK_AGAIN.format(call.result.detail))
            call, sealed = self._call(judge, again, workspace, f"{stem}-answer-2")
            calls.append(call)
        figures = Figures.total(each.result for each in calls)
        answers = [self.recorder.file(f"{stem}-answer-{number}.txt") for number in range(1, len(calls) + 1)]
        hearing = Hearing(
            order=order,
            status="invalid" if call.result.status == "finished" else call.result.status,
            reason=clip(call.result.detail, _REASON_LENGTH),
            model=call.result.model or judge.model,
            ballot=stored_ballot,
            answers=[self.recorder.link(answer) for answer in answers],
            cost_estimated=call.result.cost_estimated,
            sealed=sealed,
            by_hook=call.by_hook,
            reusable=not call.by_hook or judge.version is not None,
            identity=self._identity(judge, ballot),
            **figures.figures(),
        )
        if call.answer:
            hearing = self._unblinded(hearing, call.answer, papers)
        self._announce(judge, hearing, figures)
        return hearing

    def _call(self, judge: Agent, ballot: Ballot, workspace: Workspace, stem: str) -> tuple[JudgeCall, bool]:
        """The call, and whether it was sealed."""
        tree = self.trees.open(
            workspace,
            self.recorder.file(f"{stem}.txt"),
            limit=self.task.timeouts.judge,
            role="judge",
            entry=judge,
            stderr=self.recorder.file(f"{stem}.stderr"),
        )
        call = call_judge(judge, ballot, tree, self.hooks)
        if call.hook_output is not None:
            self.recorder.write(f"{stem}.txt", call.hook_output)
        notes = [*call.result.notes, *(refusal.text for refusal in tree.step.sandbox.withheld)]
        self.recorder.note(*(f"judge {judge.name}: {note}" for note in notes))
        return call, tree.step.sandbox.sealed

    def _announce(self, judge: Agent, hearing: Hearing, paid: Figures) -> None:
        text = f"{hearing.pick or 'no decision'}: {hearing.keyed_reason}"
        status = "stopped" if self.trees.halt.is_set() else hearing.status
        self.recorder.emit(
            "judge",
            text,
            agent=judge.name,
            status=status,
            cost_estimated=hearing.cost_estimated,
            **paid.figures(),
        )

    def _unblinded(self, hearing: Hearing, answer: Answer, papers: Papers) -> Hearing:
        first, second = hearing.order
        scores = {
            agent: verified(given, papers.sides[agent].patch, self.trees.template.read)
            for agent, given in ((first, answer.a), (second, answer.b))
        }
        return hearing.but(
            status="answered",
            pick={"A": first, "B": second, TIE: TIE}[answer.winner],
            reason=clip(answer.reason, _REASON_LENGTH),
            confidence=answer.confidence,
            scores=scores,
        )

    def _identity(self, judge: Agent, ballot: Ballot) -> str:
        entry = self.identities[judge.name]
        return digest([entry.identity, entry.in_this_task, ballot.prompt, self.trees.base.content])

    def _stored(self, judge: Agent, papers: Papers, order: list[str]) -> Hearing | None:
        """This judge's stored answer to this ballot."""
        if not self.stored:
            return None
        identity = self._identity(judge, papers.ballot(order))
        matches = [hearing for hearing in self.stored if hearing.identity == identity]
        # Equal patches make equal ballots, whose answers may still differ. Each keeps its own.
        return min(matches, key=lambda hearing: hearing.order != order, default=None)


def _with_names(hearing: Hearing, order: list[str]) -> Hearing:
    """A stored answer, for the agents that are A and B now."""
    names = dict(zip(hearing.order, order, strict=True))
    return hearing.but(
        order=order,
        pick=hearing.pick and names.get(hearing.pick, hearing.pick),
        scores={names[agent]: scores for agent, scores in hearing.scores.items()},
    )


def _opinion(judge: Agent, hearing: Hearing, pair: list[Attempt]) -> Opinion:
    health = None if hearing.by_hook else preflight.health(judge)
    return Opinion(
        **{name: getattr(hearing, name) for name in Hearing.model_fields},
        judge=judge.name,
        kind="hook" if hearing.by_hook else judge.kind,
        cli=judge.cli,
        version=health.version if health else None,
        own=[attempt.agent for attempt in pair if judge.cli and attempt.cli == judge.cli],
    )
