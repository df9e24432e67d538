"""Which servers on this machine the tests need, as found by running them in an agent's seal."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ..errors import PairmarkError
from ..grading.run import run_check
from ..model import Agent, Task
from ..sandbox import backend
from ..step.hooks import Hooks
from ..workspace.template import RepoTemplate
from .lacks import Score, fewest_that_help, score
from .listening import Service, is_well_known
from .sample import Sample, spread
from .trial import TestRun, Workbench

_STAND_IN = Agent(name="tests", command="true")
_USES_A_SERVICE = r"\b(db|database|session|cursor|conn|connect|redis|cache|queue|pool|prisma|objects)\b"


def with_services(task: Task, services: Sequence[Service]) -> Task:
    ports = [each for each in services if isinstance(each, str)]
    sockets = [each for each in services if isinstance(each, Path)]
    return task.but(
        network=list(dict.fromkeys([*task.network, *ports])),
        expose=list(dict.fromkeys([*task.expose, *sockets])),
    )


def likely_users(tests: Sequence[str], template: RepoTemplate) -> list[str]:
    """A few test files that look as if they used a database or the like."""
    matching = template.git.fields("grep", "--cached", "-I", "-i", "-l", "-z", "-E", _USES_A_SERVICE, ok=1)
    return spread(sorted(set(tests) & set(matching)))


def needed_services(
    task: Task, sample: Sample, suspects: list[Service], bench: Workbench, hooks: Hooks
) -> list[Service]:
    """The suspects without which the sample does worse. Where that cannot be told, the well-known ones."""
    if not suspects or sample.run.timed_out or not backend().works:
        return list(filter(is_well_known, suspects))

    def score_with(services: list[Service]) -> Score:
        return run_sealed(*services)

    @cache
    def run_sealed(*services: Service) -> Score:
        closed = task.but(seal="true", network=[host for host in task.network if host != "any"])
        sealed = with_services(closed, services)
        try:
            workspace = bench.trial(sealed, hooks).checker.lay_base().workspace
        except PairmarkError:  # `setup` may need a socket too
            return False, 0, 0
        log, results = bench.recorder(sealed).file("base/sealed.log"), []
        for check in sample.narrowed:
            limit = min(check.timeout or task.timeouts.check, sample.run.seconds * 5 + 30)
            tree = bench.trees(sealed).open(workspace, log, limit=limit, role="agent", entry=_STAND_IN)
            results.append(run_check(check, tree))
        return score(TestRun(results))

    wanted, without = score(sample.run), score_with([])
    if without >= wanted:
        return []
    # Ports come first: a database often has a socket too, whose login may need no password.
    ports: list[Service] = [each for each in suspects if isinstance(each, str)]
    needed = fewest_that_help(ports, score_with, without)
    if ports != suspects and score_with(needed) < wanted:
        needed = fewest_that_help(suspects, score_with, score_with(needed)) or needed
    return needed or list(filter(is_well_known, ports))
