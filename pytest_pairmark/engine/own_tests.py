"""Trying the tests that each patch adds on the base and on its rivals."""

from collections.abc import Sequence

from ..model import OwnTests, Task
from .base_checks import BaseChecks
from .check_runner import CheckRunner
from .spec import Submission


def own_tests(
    task: Task, submissions: Sequence[Submission], base: BaseChecks, checker: CheckRunner
) -> dict[str, OwnTests]:
    """By agent, for those whose patch adds or changes tests."""
    return {}
