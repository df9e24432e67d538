"""Two graded attempts → Duel: ask the judges where that can matter, confirm by a swap, and decide.

Each judge sees the patches as A and B, in an order of its own. Its pick gets the agent's name back here.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ..agents import SIGNATURES
from ..errors import PairmarkError
from ..judging.ballot import BlindPair
from ..judging.mask import Masker
from ..judging.quotes import verified
from ..model import (
    TIE,
    Agent,
    Answer,
    Attempt,
    Ballot,
    CheckResult,
    Duel,
    Figures,
    Hearing,
    Opinion,
    Task,
    Verdict,
)
from ..plan.identity import Contestant
from ..step import preflight
from ..step.hooks import Hooks
from ..step.recorder import Recorder
from ..step.threads import together
from ..step.trees import TaskTrees
from ..tasks.fingerprint import digest
from ..text import clip
from ..verdict import decide, with_dissent
from ..workspace.workspace import Workspace
from .calls import JudgeCall, call_judge
from .permits import Permits, Tries
from .spec import RaceSeed, as_file_name

BRIEF = "brief.md"
FOLDER = "judging"
_REASON_LENGTH = 2000
_ASK_AGAIN = "\nYou were asked this before. {} Reply with the one JSON object alone, in your own words.\n"


@dataclass(frozen=True)
class JudgeRunner:
    task: Task
    identities: dict[str, Contestant]  # of the judges, by name
    seed: RaceSeed
    trees: TaskTrees
    hooks: Hooks
    recorder: Recorder
    stored: Sequence[Hearing]  # answers that are paid for already
    permits: Permits

    def duel(
        self, a: Attempt, b: Attempt, base_checks: list[CheckResult], on_answers: Callable[[Duel], None]
    ) -> Duel:
        """Decide a duel. `on_answers` gets it undecided after each round of answers, as they cost money."""
        duel = Duel(agents=[a.agent, b.agent], attempts=[a, b])
        if _asks_judges(self.task, decide(a, b)):
            self.recorder.emit("phase", "judges")
            blind = self._blind([a, b], base_checks)
            for opinions in self._opinions([a, b], blind):
                duel = duel.but(opinions=opinions, ballot_cut=blind.cut)
                on_answers(duel)
            # Only opinions that would decide the duel by rule 3 need the swap that confirms them.
            if decide(a, b, duel.opinions).rule == 3:
                for opinions in self._swapped(blind, duel.opinions):
                    duel = duel.but(opinions=opinions)
                    on_answers(duel)
        return _decided(duel, self.hooks)

    def _blind(self, pair: list[Attempt], base_checks: list[CheckResult]) -> BlindPair:
        brief = self.recorder.file(BRIEF).read_bytes().decode()  # as it is stored, with its secrets masked

        def is_needed(words: str) -> bool:
            return bool(re.search(words, brief, re.IGNORECASE)) or self.trees.template.mentions(words)

        return BlindPair.of(
            brief, base_checks, pair, self.recorder.run_folder, Masker(pair, SIGNATURES, is_needed)
        )

    def _opinions(self, pair: list[Attempt], blind: BlindPair) -> Iterator[list[Opinion]]:
        """Ask each judge for the first time."""
        orders = [self._first_order(judge, blind) for judge in self.task.judges]
        for hearings in self._hear_all(blind, orders, "first"):
            yield [_opinion(*each, pair) for each in zip(self.task.judges, hearings, strict=True)]

    def _swapped(self, blind: BlindPair, opinions: list[Opinion]) -> Iterator[list[Opinion]]:
        """Ask each judge again, in a fresh process, with A and B the other way round."""
        for swaps in self._hear_all(blind, [opinion.order[::-1] for opinion in opinions], "swap"):
            yield [
                opinion.but(swap=swap, flipped=swap.pick not in (None, opinion.pick))
                for opinion, swap in zip(opinions, swaps, strict=True)
            ]

    def _first_order(self, judge: Agent, blind: BlindPair) -> list[str]:
        """Whom a judge sees as A and B: a random order, or the reverse if only that has a stored answer."""
        names = sorted(blind.sides)
        drawn = self.seed.random_for("order", judge.name, *names).sample(names, 2)
        for order in (drawn, drawn[::-1]):
            if self._stored(judge, blind, order):
                return order
        return drawn

    def _hear_all(self, blind: BlindPair, orders: list[list[str]], turn: str) -> Iterator[list[Hearing]]:
        """Yield every judge's hearing, and again each time that those who were cut off were asked anew."""
        judges = {judge.name: judge for judge in self.task.judges}
        order_of = dict(zip(judges, orders, strict=True))
        hearings: dict[str, Hearing] = {}
        for name, judge in judges.items():
            if known := self._without_a_call(judge, blind, order_of[name]):
                hearings[name] = known
                self._announce(judge, known, Figures())
        to_ask = [name for name in judges if name not in hearings]
        tries = Tries(self.permits)
        while True:
            latest = self._hear_together([judges[name] for name in to_ask], blind, order_of, turn)
            hearings |= latest
            yield [hearings[name] for name in judges]
            again = tries.to_repeat(latest)
            to_ask = [name for name in again if not self.permits.wait_for("judge", [name], again=True)]
            if not to_ask:
                return

    def _without_a_call(self, judge: Agent, blind: BlindPair, order: list[str]) -> Hearing | None:
        """The stored hearing, or that of a judge who may not be called. Else None, as soon as it may."""
        if stored := self._stored(judge, blind, order):
            return _with_names(stored, order)
        self.permits.refuse_spending()
        if refusal := self.permits.wait_for("judge", [judge.name]):
            return Hearing(order=order, status="unavailable", reason=refusal.message)
        return None

    def _hear_together(
        self, judges: list[Agent], blind: BlindPair, order_of: dict[str, list[str]], turn: str
    ) -> dict[str, Hearing]:
        if not judges:
            return {}
        workspace = self.trees.for_reading(self.task.judges)
        calls = [partial(self._hear, judge, blind, order_of[judge.name], workspace, turn) for judge in judges]
        hearings = together(calls, self.trees.halt)
        self.trees.stop_if_halted()
        return {judge.name: hearing for judge, hearing in zip(judges, hearings, strict=True)}

    def _hear(
        self, judge: Agent, blind: BlindPair, order: list[str], workspace: Workspace, turn: str
    ) -> Hearing:
        duel = as_file_name("~vs~".join(blind.sides))
        stem = f"{FOLDER}/{duel}/{as_file_name(judge.name)}/{turn}"
        ballot = blind.ballot(order)
        stored_ballot = self.recorder.write(f"{stem}-ballot.md", ballot.prompt)
        self.recorder.emit("judge", agent=judge.name, status="running")
        call = self._call(judge, ballot, workspace, f"{stem}-answer-1")
        calls = [call]
        if not call.answer and call.result.status == "finished":
            again = ballot.but(prompt=ballot.prompt + _ASK_AGAIN.format(call.result.detail))
            call = self._call(judge, again, workspace, f"{stem}-answer-2")
            calls.append(call)
        figures = Figures.total(each.result for each in calls)
        answers = [self.recorder.file(f"{stem}-answer-{number}.txt") for number in range(1, len(calls) + 1)]
        hearing = Hearing(
            order=order,
            status="invalid" if call.result.status == "finished" else call.result.status,
            reason=clip(call.result.detail, _REASON_LENGTH),
            cause=call.result.cause,
            retry_at=call.result.retry_at,
            extra_usage=call.result.extra_usage,
            model=call.result.model or judge.model,
            ballot=stored_ballot,
            answers=[self.recorder.link(answer) for answer in answers],
            cost_estimated=call.result.cost_estimated,
            sealed=call.sealed,
            by_hook=call.by_hook,
            reusable=not call.by_hook or judge.version is not None,
            identity=self._identity(judge, ballot),
            **figures.figures(),
        )
        if call.answer:
            hearing = self._unblinded(hearing, call.answer, blind)
        self._announce(judge, hearing, figures)
        return hearing

    def _call(self, judge: Agent, ballot: Ballot, workspace: Workspace, stem: str) -> JudgeCall:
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
        return call

    def _announce(self, judge: Agent, hearing: Hearing, paid: Figures) -> None:
        text = f"{hearing.pick or 'no decision'}: {hearing.keyed_reason}"
        status = "stopped" if self.trees.halt.is_set() else hearing.status
        self.recorder.emit(
            "judge",
            text,
            agent=judge.name,
            status=status,
            cause=hearing.cause,
            retry_at=hearing.retry_at,
            cost_estimated=hearing.cost_estimated,
            **paid.figures(),
        )

    def _unblinded(self, hearing: Hearing, answer: Answer, blind: BlindPair) -> Hearing:
        first, second = hearing.order
        scores = {
            agent: verified(given, blind.sides[agent].patch, self.trees.template.read)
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

    def _stored(self, judge: Agent, blind: BlindPair, order: list[str]) -> Hearing | None:
        """This judge's stored answer to this ballot."""
        if not self.stored:
            return None
        identity = self._identity(judge, blind.ballot(order))
        matches = [hearing for hearing in self.stored if hearing.identity == identity]
        # If both patches are equal, both orders give the same ballot. Prefer the answer to this order.
        return min(matches, key=lambda hearing: hearing.order != order, default=None)


def _asks_judges(task: Task, without_judges: Verdict) -> bool:
    """Whether judges are asked: where checks cannot decide (rule 5), or with `judging: always` (rule 2)."""
    if not task.judges:
        return False
    checks_decided = without_judges.rule == 2
    undecided = without_judges.rule == 5
    return undecided or (checks_decided and task.judging == "always")


def _decided(duel: Duel, hooks: Hooks) -> Duel:
    """The duel with its verdict, which the five rules give unless a hook overrules them."""
    a, b = duel.attempts
    by_rules = decide(a, b, duel.opinions)
    verdict = by_rules if by_rules.result == "no_contest" else hooks.one("verdict", Verdict, duel=duel)
    if verdict.winner not in (duel.agents if verdict.result == "win" else [None]):
        raise PairmarkError(
            f"pytest_pairmark_verdict gave `{verdict.result}` with the winner `{verdict.winner}`: "
            f"a win names {' or '.join(duel.agents)}, and any other result names nobody"
        )
    overruled = verdict != by_rules
    return duel.but(
        result=verdict.result,
        winner=verdict.winner,
        reason=verdict.reason,
        rule=None if overruled else verdict.rule,
        decided_by="hook" if overruled else "rules",
        opinions=with_dissent(duel.opinions, verdict),
    )


def _with_names(hearing: Hearing, order: list[str]) -> Hearing:
    """Rename the agents in a stored answer to those that are A and B now."""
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
