"""A race, in order. Each step adds to `bench.journal.race`, so an error loses nothing before it."""

from collections.abc import Sequence
from itertools import combinations

from ..errors import PairmarkError
from ..model import Agent, Attempt
from ..verdict import race_winner
from ..workspace.scratch import scratch_folder
from . import preflight
from .assess import assess
from .base_checks import BaseChecks, base_checks
from .bench import Bench
from .compete import Work, compete
from .duel import duel

_FURTHER_TRIES = 2


def race(bench: Bench) -> None:
    task, journal = bench.task, bench.journal
    base = _get_ready(bench)
    brief = bench.hooks.one("brief", str, task=task)
    journal.update(brief=journal.write("brief.md", brief))
    journal.tell("phase", "agents")
    works: list[Work] = []
    with scratch_folder() as scratch:
        try:
            compete(bench, task.agents, brief, base.checks, scratch, works)
        finally:
            journal.update(attempts=[work.attempt for work in works])
            if any(work.patch.files or work.attempt.kept for work in works):
                journal.checkpoint()
        journal.tell("phase", "checks")
        journal.update(attempts=[assess(bench, work, base) for work in works])
    judge(bench)


def judge(bench: Bench) -> None:
    """Decide every duel from what is stored, so that stored patches can be judged again."""
    brief = _stored_brief(bench)
    duels = [duel(bench, a, b, brief) for a, b in combinations(bench.journal.race.attempts, 2)]
    bench.journal.update(duels=duels, winner=race_winner(duels), assessed=True)


def try_again(bench: Bench, agent: Agent) -> Attempt:
    """Further tries, alone and unjudged, until one succeeds. Return the last."""
    journal = bench.journal
    tries = [attempt for attempt in journal.race.retries if attempt.agent == agent.name and attempt.available]
    while len(tries) < _FURTHER_TRIES and all(each.available and not each.succeeded for each in tries):
        base = _get_ready(bench)
        journal.tell("phase", "retries")
        works: list[Work] = []
        with scratch_folder() as scratch:
            suffix = f"~try{len(journal.race.retries) + 1}"
            compete(bench, [agent], _stored_brief(bench), base.checks, scratch, works, suffix)
            tries.append(assess(bench, works[0], base))
        journal.update(retries=[*journal.race.retries, tries[-1]])
    return tries[-1]


def _get_ready(bench: Bench) -> BaseChecks:
    """All that is free of charge: preflight, the base and its checks."""
    journal = bench.journal
    journal.tell("phase", "preflight")
    _refuse(preflight.problems(bench.task, bench.hooks.roles()))
    journal.update(base=bench.recipe.base)
    if why := bench.seed.history_withheld:
        journal.note(f"The trees have no history: {why}.")
    journal.tell("phase", "base checks")
    base = base_checks(bench)
    journal.update(base_checks=[result.but(cases=None) for result in base.stored])
    journal.note(*base.notes)
    return base


def _refuse(problems: Sequence[str]) -> None:
    if problems:
        raise PairmarkError("\n".join(problems))


def _stored_brief(bench: Bench) -> str:
    return bench.journal.file("brief.md").read_bytes().decode()
