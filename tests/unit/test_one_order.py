"""Whatever was raced before, a comparison keeps its order, and agrees with the standings."""

import random
from datetime import timedelta
from itertools import count
from types import SimpleNamespace

import pytest
from made_up_races import STARTED, race, run

from pytest_pairmark.model import Race, RunOptions
from pytest_pairmark.plan.bases import BaseRequest
from pytest_pairmark.plan.coordinator import PlannedRace
from pytest_pairmark.plan.identity import Contestant, TaskIdentity
from pytest_pairmark.run.stopping import UntilDecided, order_for_deciding
from pytest_pairmark.run.stored_work import StoredWork
from pytest_pairmark.stats.decision.order import task_order
from pytest_pairmark.stats.pool import pool
from pytest_pairmark.stats.standings import standings_of
from pytest_pairmark.stats.task_names import is_outdated

OPTIONS = RunOptions(margin=0.25)  # so that a few tasks give an answer
BASE = BaseRequest(repo=".", revision=None, omitted=[], private=[])
BASES = SimpleNamespace(content=lambda request: "files")
CONTESTANTS = {name: Contestant(name=name, identity=name, in_this_task="", description="") for name in "ab"}


def planned(task, prompt, checks="checks"):
    parts = {"prompt": prompt, "checks": checks}
    return PlannedRace(
        race=Race(id=task, task=task, task_fingerprint=f"{prompt} {checks}", task_parts=parts),
        base=BASE,
        accounts={name: name for name in CONTESTANTS},
        judges=0,
        uncosted=[],
        identity=TaskIdentity(contestants=CONTESTANTS, judges={}, given="", grader=checks, judged_by=""),
        brief=prompt,
    )


class Project:
    """Task files and stored runs in memory. Only the agents and the checks are made up."""

    def __init__(self, folder, dice, tasks=30):
        (folder / "patch").touch()
        self.folder, self.dice, self.numbers = folder, dice, count(tasks)
        self.tasks = {f"t{number}": {"prompt": f"p{number}"} for number in range(tasks)}
        self.skills = {"a": 0.7, "b": dice.choice([0.5, 0.7, 0.7, 0.9])}
        self.runs = []

    def plan(self):
        return [planned(task, **keys) for task, keys in sorted(self.tasks.items())]

    def pay(self, each, agent):
        conditions = each.identity.conditions(each.brief, "files")
        return {
            "solved": self.dice.random() < self.skills[agent],
            "cost_usd": self.dice.uniform(1, 2),
            "contestant": agent,
            "conditions": conditions,
            "identity": each.identity.attempt(agent, conditions, 1),
            "made": STARTED + timedelta(seconds=next(self.numbers)),
            "reusable": True,
            "patch": "patch",
            "diff": "patch",
        }

    def ended(self, each, attempts):
        graded = {agent: fields | {"grader": each.identity.grader} for agent, fields in attempts.items()}
        return race(
            each.race.task, graded, **each.race.model_dump(include={"task_fingerprint", "task_parts"})
        )

    def store(self, races):
        self.runs.append(run(len(self.runs), races, folder=self.folder, ledger=[]))

    def batch(self, tasks, agents="ab"):
        chosen = [each for each in self.plan() if each.race.task in tasks]
        self.store([self.ended(each, {agent: self.pay(each, agent) for agent in agents}) for each in chosen])

    def compare(self):
        """Return the prompts in the order in which they count, and the decision."""
        stored = StoredWork(None, None, self.runs)
        stored.match(self.plan(), BASES)
        in_order = order_for_deciding(self.plan(), seed=0)
        rule, races = UntilDecided(in_order, OPTIONS, stored), []
        for each in in_order:
            if rule.decided:
                break
            attempts = {
                agent: dict(match.attempt) | {"reused_from": match.attempt.reused_from or match.run.id}
                for agent, match in stored.matches(each).items()
            }
            races.append(
                self.ended(each, {name: attempts.get(name) or self.pay(each, name) for name in "ab"})
            )
            rule.learn(races[-1])
        self.store(races)
        return [each.brief for each in in_order], rule.tally.decision()

    def standings(self):
        today = {each.race.task: each.race for each in self.plan()}

        def is_wanted(task, old):
            return task not in today or not is_outdated(old, today[task])

        races = pool(self.runs, (), list(today.values()), is_wanted)
        return standings_of([each.counted for each in races], OPTIONS.margin).decision

    def do_something(self):
        dice = self.dice
        some = dice.sample(sorted(self.tasks), dice.randint(1, 12))
        last = self.runs[-1].races if self.runs else []
        match dice.choice(["batch", "-k", "one agent", "--lf", "rename", "prompt", "checks", "compare"]):
            case "batch":
                self.batch(self.tasks)
            case "-k":
                self.batch(some)
            case "one agent":
                self.batch(some, dice.choice("ab"))
            case "--lf":
                self.batch([each.task for each in last if not each.attempts[0].solved])
            case "rename":
                self.tasks |= {f"moved/{next(self.numbers)}": self.tasks.pop(task) for task in some}
            case "prompt" | "checks" as key:
                for task in some[:3]:
                    self.tasks[task][key] = f"edit {next(self.numbers)}"
            case "compare":
                self.compare()


def test_no_history_changes_the_order_or_makes_the_standings_name_another(tmp_path):
    both_named = 0
    for seed in range(20):
        project = Project(tmp_path, random.Random(seed))
        at_first = [each.brief for each in order_for_deciding(project.plan(), seed=0)]
        for _ in range(project.dice.randint(1, 7)):
            project.do_something()
        order, decision = project.compare()
        assert [each for each in order if each in at_first] == [each for each in at_first if each in order]
        named = {decision.agent, project.standings().agent}
        assert len(named - {None}) <= 1, f"seed {seed}"
        both_named += None not in named
    assert both_named >= 10


@pytest.mark.parametrize("renamed", [False, True])
def test_the_first_stored_attempt_counts(tmp_path, renamed):
    project = Project(tmp_path, random.Random(0), tasks=1)
    project.skills = {"a": 0, "b": 1}
    project.batch(["t0"])
    if renamed:
        project.tasks = {"moved": project.tasks["t0"]}
    project.skills = {"a": 1, "b": 0}
    project.batch(project.tasks)
    assert project.standings().best_guess == project.compare()[1].best_guess == "b"


def test_a_selection_keeps_the_order_and_another_seed_gives_another():
    races = [planned(f"t{number:02}", f"p{number}").race for number in range(20)]
    order = task_order(races, 0)
    assert sorted(order) != order != task_order(races, 1)
    assert task_order(races[::-2], 0) == [task for task in order if int(task[1:]) % 2]


def test_tasks_with_one_prompt_do_not_all_come_in_a_row():
    races = [planned(f"{kind}{number}", kind).race for kind in "xy" for number in range(20)]
    assert {task[0] for task in task_order(races, 0)[:10]} == {"x", "y"}
