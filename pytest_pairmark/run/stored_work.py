"""Finding paid work that can stand in for new work, and bringing it into a run.

Resuming, reusing and judging again all come here. Resuming reuses a run's own races and attempts.
Judging again reuses another run's races without their verdicts, and so calls no agent.
"""

import shutil
from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from ..errors import PairmarkError
from ..model import Attempt, Hearing, Race, Run
from ..plan.bases import Bases
from ..plan.coordinator import PlannedRace, ReusedAttempt
from ..plan.identity import Contestant, file_digest
from ..plan.staleness import with_todays_identities
from ..race.judge import FOLDER as JUDGING
from ..race.spec import folder_of_attempt
from ..step.redactor import MASK
from ..store import make_folder, share
from ..store.upgrade import with_identity
from .stale_work import StaleWork

# How closely a stored attempt belongs to a planned one. The closest are given out first.
_OWN_RUN, _NO_OTHERS, _ANOTHERS = _DISTANCES = range(3)


@dataclass(frozen=True)
class Match:
    """A stored attempt, and where it lies."""

    run: Run
    race: Race
    attempt: Attempt

    @property
    def payment(self) -> Hashable:
        """What all copies of one paid attempt share, and two attempts with one identity do not."""
        return self.attempt.identity, self.attempt.made or (self.race.name, self.attempt.agent)


@dataclass(frozen=True)
class _Wanted:
    """An attempt that the plan calls for."""

    planned: PlannedRace
    agent: str
    digests: dict[str, str]  # by the field of `Attempt` that is to hold each
    contestant: Contestant


class StoredWork:
    """The run that is resumed or the one that is judged again, and `others` to reuse, oldest first."""

    def __init__(self, resumed: Run | None, rejudged: Run | None, others: Sequence[Run] = ()) -> None:
        self.others = with_todays_identities(others)
        self.stale = StaleWork([*self.others, *filter(None, [resumed])])
        self._resumed = resumed
        self._rejudged = rejudged
        source = resumed or rejudged
        self._races = {race.name: race for race in source.races} if source else {}
        self._matches: dict[str, dict[str, Match]] = defaultdict(dict)

    def match(self, planned: Sequence[PlannedRace], bases: Bases) -> None:
        """Give out each stored attempt at most once: used twice, it would pass for twice the evidence."""
        wanted = [each for race in planned for each in _wanted_by(race, bases)]
        by_identity: dict[str | None, list[Match]] = defaultdict(list)
        for match in _renewed([*self._reusable_in_other_runs(), *self._own_attempts(wanted)], wanted):
            by_identity[match.attempt.identity].append(match)
        for stored in by_identity.values():
            stored[:] = _first_paid_first(stored)
        planned_now = {(want.planned.race.task, want.agent, want.digests["identity"]) for want in wanted}
        taken: set[Hashable] = set()
        for distance in _DISTANCES:
            for want in wanted:
                matches = self._matches[want.planned.race.id]
                for match in by_identity[want.digests["identity"]]:
                    if want.agent in matches:
                        break
                    is_close = self._distance(want, match, planned_now) == distance
                    if is_close and match.payment not in taken and self._counts(match, want):
                        matches[want.agent] = match
                        taken.add(match.payment)
                        self.stale.note_reuse(match.attempt, want.contestant)
        for want in wanted:
            if want.agent not in self.matches(want.planned):
                same = [
                    each.attempt for each in by_identity[want.digests["identity"]] if each.attempt.available
                ]
                self.stale.note_loss(want.planned, want.contestant, want.digests["conditions"], same)

    def learn(self, planned: PlannedRace, race: Race, to_come: Iterable[PlannedRace]) -> Race:
        """Take in a race that has ended. If it shows a new model, note that, and reuse no more of the old."""
        changes = self.stale.learn(planned, race)
        for each in to_come if changes else ():
            for agent, match in list(self.matches(each).items()):
                assert each.identity
                if self.stale.why(match.attempt, each.identity.contestants[agent]):
                    del self._matches[each.race.id][agent]
        return race.but(notes=[*race.notes, *changes])

    def _counts(self, match: Match, want: _Wanted) -> bool:
        return not self.stale.why(match.attempt, want.contestant) and _is_usable(match)

    def whole_race(self, planned: PlannedRace, lineup: Sequence[str]) -> Race | None:
        """The stored race that stands in for this one. If it is not `assessed`, it is to be judged."""
        race = self._races.get(planned.race.name)
        if race is None:
            return None
        if self._rejudged:
            race = _without_verdict(race, self._rejudged.id).but(judged_by=planned.race.judged_by)
        elif not self._is_up_to_date(race, planned, lineup):
            return None
        return race.but(id=planned.race.id, expect=planned.race.expect, repeats=planned.race.repeats)

    def matches(self, planned: PlannedRace) -> dict[str, Match]:
        """By the name of the agent that each stands in for."""
        return self._matches.get(planned.race.id, {})

    def copy_attempts(self, planned: PlannedRace, race: Race, run: Run) -> list[ReusedAttempt]:
        """Link a race's stored attempts into its folder, so that cleaning their old run breaks nothing."""
        copies, matches = [], self.matches(planned)
        for agent, match in matches.items():
            assert planned.identity
            attempt = _copy_attempt(match, run.folder, f"{race.folder}/{folder_of_attempt(agent)}")
            attempt = attempt.but(agent=agent, reused_from=_payer(attempt.reused_from, match.run, run))
            attempt = attempt.but(
                user_setup=attempt.user_setup or planned.identity.contestants[agent].user_setup
            )
            same_rivals = (
                match.race.assessed
                and match.race.fingerprint == race.fingerprint
                and all(
                    each.race is match.race and each.attempt.agent == name for name, each in matches.items()
                )
            )
            copies.append(
                ReusedAttempt(attempt=attempt, base_checks=match.race.base_checks, same_rivals=same_rivals)
            )
        return copies

    def further_tries(self, planned: PlannedRace) -> list[Attempt]:
        """The gate's tries that followed a resumed run's own attempts. They are to be graded again."""
        tries = []
        for agent, match in self.matches(planned).items():
            if match.run is self._resumed:
                tries += [each for each in match.race.retries if each.agent == agent and each.available]
        return [each.without_grade() for each in tries]

    def copy_hearings(self, planned: PlannedRace, race: Race, run: Run) -> list[Hearing]:
        """Copy the judges' answers on a race's stored attempts into its folder."""
        sources = {id(match.race): match for match in self.matches(planned).values()}
        copies: list[Hearing] = []
        for source in sources.values():
            same_judges = source.run is self._resumed and source.race.judged_by == race.judged_by
            for hearing in _hearings(source.race):
                if hearing.status != "answered" or not (hearing.reusable or same_judges):
                    continue
                target = f"{race.folder}/{JUDGING}/reused-{len(copies) + 1}"
                with suppress(FileNotFoundError):
                    copy = _copy_hearing(hearing, source.run.folder, run.folder, target)
                    copies.append(copy.but(reused_from=_payer(hearing.reused_from, source.run, run)))
        return copies

    def _reusable_in_other_runs(self) -> Iterator[Match]:
        """Oldest first. Those that the resumed run holds a copy of are left out, as it counts them."""
        own = {(each.identity, each.made) for race in self._races.values() for each in race.attempts}
        for run in self.others:
            for race in run.races:
                for match in (Match(run, race, each) for each in race.attempts if each.reusable):
                    if match.payment not in own:
                        yield match

    def _own_attempts(self, wanted: Sequence[_Wanted]) -> Iterator[Match]:
        """The resumed run's attempts in the races that are planned again."""
        for want in wanted:
            race = self._races.get(want.planned.race.name)
            if self._resumed and race and any(each.agent == want.agent for each in race.attempts):
                attempt = race.attempt(want.agent)
                if attempt.identity is None and _is_same_task(race, self._resumed, want.planned):
                    attempt = with_identity(attempt, race, want.digests)
                yield Match(self._resumed, race, attempt)

    def _distance(self, want: _Wanted, match: Match, planned_now: Container[Hashable]) -> int | None:
        """None for an attempt of the resumed run in another place than its own."""
        same_agent = match.attempt.agent == want.agent
        if match.run is self._resumed:
            return _OWN_RUN if same_agent and match.race.name == want.planned.race.name else None
        # An attempt under a name that is gone is as good as one under today's, so a renaming skips no first.
        is_own = same_agent and match.race.task == want.planned.race.task
        has_owner = (match.race.task, match.attempt.agent, match.attempt.identity) in planned_now
        return _NO_OTHERS if is_own or not (has_owner or _is_of_a_twin(match, want)) else _ANOTHERS

    def _is_up_to_date(self, race: Race, planned: PlannedRace, lineup: Sequence[str]) -> bool:
        """Whether a race has ended, and nothing that it depends on has changed."""
        if not race.assessed or race.result == "no_contest" or race.fingerprint != planned.race.fingerprint:
            return False
        if planned.identity is None:
            return not planned.problem
        own = {agent: each.attempt for agent, each in self.matches(planned).items() if each.race is race}
        graded = all(agent in own and own[agent].grader == planned.identity.grader for agent in lineup)
        return graded and race.judged_by in ("", planned.identity.judged_by)


def _is_of_a_twin(match: Match, want: _Wanted) -> bool:
    """Whether an attempt was made for another task file, which is still there though it is not selected."""
    file = match.race.task_file
    home = match.run.folder.parent.parent.parent  # holds .pairmark/runs/ID
    return file is not None and file != want.planned.race.task_file and (home / file).exists()


def _first_paid_first(oldest_first: Sequence[Match]) -> list[Match]:
    """The first attempt counts, as later ones may have been made because it failed.

    Of the copies of one attempt the newest comes first, for its grade.
    """
    return sorted(oldest_first, key=lambda match: -match.attempt.made_at)[::-1]


def _without_verdict(race: Race, payer: str) -> Race:
    return race.but(
        attempts=[attempt.but(reused_from=attempt.reused_from or payer) for attempt in race.attempts],
        retries=[attempt.but(reused_from=attempt.reused_from or payer) for attempt in race.retries],
        duels=[],
        winner=None,
        assessed=False,
    )


def _wanted_by(planned: PlannedRace, bases: Bases) -> Iterator[_Wanted]:
    identity = planned.identity
    if identity is None or planned.brief is None:
        return
    try:
        conditions = identity.conditions(planned.brief, bases.content(planned.base))
    except PairmarkError:
        return  # the race will say what is wrong with its base
    for name, contestant in identity.contestants.items():
        digests = {"contestant": contestant.identity, "conditions": conditions, "grader": identity.grader}
        digests["identity"] = identity.attempt(name, conditions, planned.race.repeat)
        yield _Wanted(planned, name, digests, contestant)


def _renewed(matches: Sequence[Match], wanted: Sequence[_Wanted]) -> Iterator[Match]:
    """The matches under today's identities. The first release's have their CLI's version in them."""
    versions = {each.attempt.version for each in matches if each.attempt.cli and not each.attempt.user_setup}
    todays: dict[str | None, _Wanted] = {}
    for want, version in product(wanted, versions):
        released = want.contestant.as_released(version)
        todays[released.attempt(want.digests["conditions"], want.planned.race.repeat)] = want
    for match in matches:
        if same := todays.get(match.attempt.identity):
            attempt = match.attempt.but(
                contestant=same.contestant.identity, identity=same.digests["identity"]
            )
            yield replace(match, attempt=attempt)
        else:
            yield match


def _is_same_task(race: Race, run: Run, planned: PlannedRace) -> bool:
    """Whether a stored race has the fingerprint and the brief of a planned one."""
    file = run.folder / (race.brief or "")
    if race.fingerprint != planned.race.fingerprint or not file.is_file():
        return False
    brief = file.read_bytes().decode(errors="replace")  # with any byte order mark, as it was given
    return brief == planned.brief or MASK in brief


def _is_usable(match: Match) -> bool:
    """Whether an attempt says something of its agent, as a failure does too, and its files are whole."""
    attempt, folder = match.attempt, match.run.folder
    if not attempt.available or attempt.interrupted or not (attempt.patch and attempt.diff):
        return False
    needed = filter(None, [attempt.patch, attempt.diff, attempt.start_patch])
    if not all((folder / link).is_file() for link in needed):
        return False
    return attempt.patch_digest in (None, file_digest(folder / attempt.patch))


def _payer(reused_from: str | None, source: Run, target: Run) -> str | None:
    return reused_from if source.id == target.id else reused_from or source.id


def _hearings(race: Race) -> Iterator[Hearing]:
    for call in race.calls:
        if isinstance(call, Hearing) and call.identity:
            yield Hearing(**{name: getattr(call, name) for name in Hearing.model_fields})


def _copy_attempt(match: Match, run_folder: Path, target: str) -> Attempt:
    """Link an attempt's folder to `target`, and its patch to `target`.patch. Return it with those paths."""
    attempt = match.attempt
    source = (attempt.patch or "").removesuffix(".patch")
    make_folder(run_folder / target)
    shutil.copytree(
        match.run.folder / source, run_folder / target, symlinks=True, copy_function=share, dirs_exist_ok=True
    )
    share(match.run.folder / f"{source}.patch", run_folder / f"{target}.patch")

    def moved(text: str) -> str:
        is_its_file = text == f"{source}.patch" or text.startswith(f"{source}/")
        return target + text.removeprefix(source) if is_its_file else text

    attempt = attempt.with_texts(moved).but(kept=None)
    if not attempt.files:
        return attempt.but(grader=None)  # it shows the old base's logs, and costs nothing to grade again
    return attempt


def _copy_hearing(hearing: Hearing, source_run: Path, run_folder: Path, target: str) -> Hearing:
    def copied(link: str) -> str:
        copy = f"{target}/{link.rpartition('/')[2]}"
        make_folder(run_folder / target)
        share(source_run / link, run_folder / copy)
        return copy

    ballot = hearing.ballot and copied(hearing.ballot)
    return hearing.but(ballot=ballot, answers=[copied(answer) for answer in hearing.answers])
