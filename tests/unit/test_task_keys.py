"""A task key says what it affects, and the digests follow."""

from pathlib import Path

import pytest

from pytest_pairmark.model import Task
from pytest_pairmark.model.task import TASK_KEYS, Affects
from pytest_pairmark.tasks.fingerprint import keys_affecting, race_fingerprint, task_fingerprint
from pytest_pairmark.tasks.keys import TaskKeys

TASK = Task(name="task", prompt="Fix it.", path=Path("task.yaml"), repo=Path())


def test_every_key_of_a_file_says_what_it_affects():
    assert set(TaskKeys.model_fields) == {*TASK_KEYS, "prompt_file"}


def test_a_later_key_counts_only_where_it_is_set():
    assert "pass_env" not in keys_affecting(TASK, Affects.ATTEMPT)
    assert keys_affecting(TASK.but(pass_env=["A"]), Affects.ATTEMPT)["pass_env"] == ["A"]


@pytest.mark.parametrize(
    ("change", "new_race", "new_task"),
    [
        ({"marks": ["slow"]}, False, False),
        ({"cross_tests": False}, True, False),
        ({"base": "v1"}, True, True),
    ],
)
def test_the_fingerprints_follow_what_a_key_affects(change, new_race, new_task):
    changed = TASK.but(**change)
    assert (race_fingerprint(changed) != race_fingerprint(TASK)) == new_race
    assert (task_fingerprint(changed) != task_fingerprint(TASK)) == new_task
