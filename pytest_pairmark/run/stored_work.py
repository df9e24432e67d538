"""Finding the stored attempts and answers that can stand in for new ones, and copying them into a run."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ..errors import PairmarkError
from ..model import Attempt, Hearing, Race, Run
from ..plan.bases import Bases
from ..plan.coordinator import PlannedRace, StoredAttempt
from ..plan.identity import file_digest
from ..race.judge_runner import FOLDER as JUDGING
from ..race.spec import folder_of_attempt
from ..step.redactor import MASK
from ..store import make_folder

# Copies of an attempt in later runs share this, and two attempts with one identity do not.
_Payment = tuple[str | None, datetime | None]


@dataclass(frozen=True)
class Match:
    """A stored attempt, and where it lies."""

    run: Run
    race: Race
    attempt: Attempt

    @property
    def payment(self) -> _Payment:
        return self.attempt.identity, self.attempt.made


@dataclass(frozen=True)
class _Wanted:
    planned: PlannedRace
    agent: str
    contestant: str
    conditions: str
    identity: str


class StoredWork:
    """`resumed` is the run that goes on. `others` are the runs to reuse, oldest first."""

    def __init__(self, resumed: Run | None, others: Sequence[Run]) -> None:
        self.others = others
        self._resumed = resumed
        self._matches: dict[str, dict[str, Match]] = defaultdict(dict)
        self._places: dict[_Payment, tuple[str, int]] = {}
        self._by_identity: dict[str | None, list[Match]] = defaultdict(list)  # the newest last
        for run in others:
            for place, race in enumerate(run.races):
                for attempt in race.attempts:
                    if attempt.reusable and _is_a_fair_sample(attempt):
                        match = Match(run, race, attempt)
                        self._by_identity[attempt.identity].append(match)
                        self._places.setdefault(match.payment, (run.id, place))

    def match(self, planned: Sequence[PlannedRace], bases: Bases) -> None:
        """Give out each stored attempt at most once: used twice, it would pass for twice the evidence."""
        wanted = [each for race in planned for each in _wanted_by(race, bases)]
        taken: set[_Payment] = set()
        if self._resumed:
            self._match_in_resumed_run(self._resumed, wanted)
            taken = {(a.identity, a.made) for race in self._resumed.races for a in race.attempts}
        closest_first: list[Callable[[_Wanted, Match], bool]] = [
            lambda want, match: (
                (match.race.task, match.attempt.agent) == (want.planned.race.task, want.agent)
            ),
            lambda want, match: match.race.task == want.planned.race.task,
            lambda want, match: True,
        ]
        for is_close in closest_first:
            for want in wanted:
                matches = self._matches[want.planned.race.id]
                for match in reversed(self._by_identity.get(want.identity, [])):
                    if want.agent in matches:
                        break
                    if match.payment not in taken and is_close(want, match) and _is_whole(match):
                        matches[want.agent] = match
                        taken.add(match.payment)

    def matches(self, planned: PlannedRace) -> dict[str, Match]:
        """By the name of the agent that each stands in for."""
        return self._matches.get(planned.race.id, {})

    def first_place(self, planned: PlannedRace) -> tuple[str, int]:
        """The run that first paid for one of this race's stored attempts, and its place in that run."""
        places = (self._places.get(match.payment) for match in self.matches(planned).values())
        return min(filter(None, places), default=("", 0))

    def copy_attempts(self, planned: PlannedRace, race: Race, run: Run) -> list[StoredAttempt]:
        """Copy a race's stored attempts into its folder, so that cleaning their old run breaks nothing."""
        copies = []
        for agent, match in self.matches(planned).items():
            attempt = _copy_attempt(match, run.folder, f"{race.folder}/{folder_of_attempt(agent)}")
            attempt = attempt.but(agent=agent, reused_from=_payer(attempt.reused_from, match.run, run))
            copies.append(StoredAttempt(attempt=attempt, base_checks=match.race.base_checks))
        return copies

    def further_tries(self, planned: PlannedRace) -> list[Attempt]:
        """The gate's tries that followed a resumed run's own attempts. They are to be graded again."""
        tries = []
        for agent, match in self.matches(planned).items():
            if match.run is self._resumed:
                tries += [each for each in match.race.retries if each.agent == agent and each.available]
        return [each.without_grade() for each in tries]

    def copy_hearings(self, planned: PlannedRace, race: Race, run: Run) -> list[Hearing]:
        """Likewise the judges' answers on those attempts."""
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

    def _match_in_resumed_run(self, run: Run, wanted: Sequence[_Wanted]) -> None:
        races = {race.name: race for race in run.races}
        for want in wanted:
            race = races.get(want.planned.race.name)
            for attempt in race.attempts if race else ():
                assert race
                if attempt.agent != want.agent:
                    continue
                if attempt.identity is None:
                    attempt = _with_identity(attempt, race, run, want)
                match = Match(run, race, attempt)
                if attempt.identity == want.identity and _is_a_fair_sample(attempt) and _is_whole(match):
                    self._matches[want.planned.race.id][want.agent] = match


def _wanted_by(planned: PlannedRace, bases: Bases) -> Iterator[_Wanted]:
    identity = planned.identity
    if identity is None or planned.brief is None:
        return
    try:
        conditions = identity.conditions(planned.brief, bases.content(planned.base))
    except PairmarkError:
        return  # the race will say what is wrong with its base
    for name, contestant in identity.contestants.items():
        attempt = identity.attempt(name, conditions, planned.race.repeat)
        yield _Wanted(planned, name, contestant.identity, conditions, attempt)


def _with_identity(attempt: Attempt, race: Race, run: Run, want: _Wanted) -> Attempt:
    """An attempt that was stored before identities existed gets one, if its task and brief are unchanged."""
    planned = want.planned
    if race.fingerprint != planned.race.fingerprint or not _has_brief(race, run, planned.brief):
        return attempt
    if not race.assessed and attempt.status != "finished":
        return attempt  # it may have been interrupted, which such a run does not record
    grader = planned.identity.grader if race.assessed and planned.identity else None
    return attempt.but(
        contestant=want.contestant, conditions=want.conditions, identity=want.identity, grader=grader
    )


def _has_brief(race: Race, run: Run, brief: str | None) -> bool:
    file = run.folder / (race.brief or "")
    if not file.is_file():
        return False
    stored = file.read_bytes().decode(errors="replace")
    return stored == brief or MASK in stored


def _is_a_fair_sample(attempt: Attempt) -> bool:
    """Failures are kept just as successes are. What says nothing about the agent is not."""
    return attempt.available and not attempt.interrupted


def _is_whole(match: Match) -> bool:
    attempt, folder = match.attempt, match.run.folder
    if not (attempt.patch and attempt.diff):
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
    """Its patch is `source`.patch, and all its other files are in the folder `source`."""
    attempt = match.attempt
    source = (attempt.patch or "").removesuffix(".patch")
    make_folder(run_folder / target)
    shutil.copytree(match.run.folder / source, run_folder / target, symlinks=True, dirs_exist_ok=True)
    shutil.copyfile(match.run.folder / f"{source}.patch", run_folder / f"{target}.patch")

    def moved(text: str) -> str:
        is_its_file = text == f"{source}.patch" or text.startswith(f"{source}/")
        return target + text.removeprefix(source) if is_its_file else text

    attempt = attempt.with_texts(moved).but(kept=None, own_tests=None)
    if not attempt.files:
        return attempt.but(grader=None)  # it shows the old base's logs, and costs nothing to grade again
    return attempt


def _copy_hearing(hearing: Hearing, source_run: Path, run_folder: Path, target: str) -> Hearing:
    def copied(link: str) -> str:
        copy = f"{target}/{link.rpartition('/')[2]}"
        make_folder(run_folder / target)
        shutil.copyfile(source_run / link, run_folder / copy)
        return copy

    ballot = hearing.ballot and copied(hearing.ballot)
    return hearing.but(ballot=ballot, answers=[copied(answer) for answer in hearing.answers])
