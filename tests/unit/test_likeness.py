"""Patches beside a solution, and what the standings make of that."""

from types import SimpleNamespace

from pytest_pairmark.ecosystems import kinds
from pytest_pairmark.grading.likeness import likeness
from pytest_pairmark.model import AgainstSolution, AgentStanding, Attempt, FileChange, Standings
from pytest_pairmark.stats.counted import Counted
from pytest_pairmark.stats.standings import with_likeness

LONG = [f"x{number} = {number}" for number in range(20)]


def adding(files):
    """A patch that adds these files, each given by its lines."""
    return SimpleNamespace(
        files=[FileChange(path=path, added=len(lines), removed=0) for path, lines in files.items()],
        paths=list(files),
        before=lambda path: None,
        after=lambda path: "\n".join(files[path]).encode(),
    )


def test_only_source_files_are_compared():
    solution = adding({"calc.py": ["a = 1", "b = 2"], "README.md": LONG})
    patch = adding({"calc.py": ["  a = 1", "c = 3"], "site.css": ["p {", "}"], "tests/test_a.py": LONG})
    assert likeness(patch, solution, kinds) == (
        AgainstSolution(size_ratio=2, extra_files=1, copied=0.5),
        False,
    )
    assert likeness(patch, adding({"README.md": LONG}), kinds) == (None, False)


def test_only_a_long_solution_counts_as_copied():
    long, short = adding({"calc.py": LONG}), adding({"calc.py": LONG[:3]})
    assert likeness(long, long, kinds).copied_long_solution
    assert not likeness(short, short, kinds).copied_long_solution
    assert not likeness(short, long, kinds).copied_long_solution


def test_medians_are_over_the_tasks_that_all_solved():
    def race(task, **ratios):
        attempts = [
            Attempt(
                agent=agent,
                solved=ratio > 0,
                against_solution=AgainstSolution(size_ratio=ratio, extra_files=0, copied=0),
                copied_long_solution=ratio == 9,
            )
            for agent, ratio in ratios.items()
        ]
        return Counted(task, True, attempts, attempts, [])

    agents = [AgentStanding(agent=name, tasks=3, solve_rate=None, interval=None) for name in "ab"]
    races = [race("one", a=1, b=2), race("two", a=3, b=4), race("three", a=9, b=0)]
    standings = with_likeness(Standings(agents=agents), races)
    assert [each.against_solution.size_ratio for each in standings.agents] == [2, 3]
    assert (standings.solved_by_all, [each.copied_solutions for each in standings.agents]) == (2, [1, 0])
