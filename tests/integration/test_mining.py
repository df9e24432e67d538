"""`pairmark mine` and `pairmark validate`."""

import pytest
import yaml
from sample import COMMENT, FIX, WRONG, say

from pytest_pairmark.runners import select_tests

SHELL_TESTS = "checks:\n  test: for t in tests/*.sh; do sh $t || exit 1; done\n"


def mined(repo):
    files = sorted((repo.path / "races/mined").glob("[!_]*.yaml"))
    return {path.stem[:-8]: yaml.safe_load(path.read_bytes()) for path in files}


def feature(repo, name, message=None, **more):
    files = {f"{name}.sh": f"echo {name}", f"tests/{name}.sh": f"sh {name}.sh | grep {name}", **more}
    return repo.commit(files, message or f"Print the word {name}")


@pytest.fixture
def history(repo):
    repo.commit({"races/_defaults.yaml": SHELL_TESTS, "tests/old.sh": "true"})
    return repo


def test_mined_tasks_tell_the_solution_from_a_comment(history):
    repo, parent = history, history.git("rev-parse", "HEAD").strip()
    (repo.path / "tests/old.sh").unlink()
    feature(repo, "one", Makefile="all:")
    repo.commit({"notes.txt": "no code"})
    repo.commit({"one.sh": "echo one # tidy", "tests/more.sh": "true"}, "Tidy up")
    feature(repo, "two", **{"tests/flaky.sh": 'rm "$OUTSIDE/coin" || ! touch "$OUTSIDE/coin"'})
    result = repo.pairmark("mine", "-n1")
    result.stdout.fnmatch_lines(
        ["*word two: dropped: *", "*Tidy up: dropped: the checks pass without its code", "Kept 1 of 3*"]
    )
    (task,) = mined(repo).values()
    assert (task["base"], task["allow"]) == (parent, ["Makefile", "tests/old.sh"])
    assert len(list((repo.path / "races/mined").glob("_*/*"))) == 2  # nothing is left of the others
    assert repo.pairmark("validate").ret == 0

    repo.write({"races/_defaults.yaml": SHELL_TESTS + f'agents:\n- name: idle\n  command: "{COMMENT}"'})
    repo.pytest("races", "--pairmark-agents=solution,idle").assert_outcomes(passed=1)
    (race,) = repo.run.races
    assert ([a.solved for a in race.attempts], race.winner, race.duels[0].rule) == (
        [True, False],
        "solution",
        2,
    )


@pytest.mark.thorough
def test_mining_again_adds_no_duplicate_and_keeps_edits(history):
    since = feature(history, "zero")
    for name in ("one", "two", "three"):
        feature(history, name)
    history.pairmark("mine", "--limit=1")
    (file,) = (history.path / "races/mined").glob("print*.yaml")
    edited = file.read_text().replace("Print the", "Show the")
    file.unlink()
    history.write({"races/mined/renamed-by-hand.yaml": edited})
    history.pairmark("mine", "--since", since)
    assert list(mined(history)) == ["print-the-word-one", "print-the-word-two", "renamed"]
    assert history.read("races/mined/renamed-by-hand.yaml") == edited


@pytest.mark.thorough
def test_unrelated_failing_tests_are_excused(repo):
    unrelated = "class TestOld:\n    def test_network(self):\n        assert False\n"
    repo.commit({"calc.py": "", "tests/test_old.py": unrelated, "tests/test_gone.py": "import gone"})
    test = "import calc\n\ndef test_neg():\n    assert calc.negate(1) == -1\n"
    repo.commit(
        {"calc.py": "def negate(number):\n    return -number\n", "tests/test_new.py": test},
        "Support turning the sign",
    )
    assert repo.pairmark("mine", "--runs=1").ret == 0
    (task,) = mined(repo).values()
    repo.pytest("races", "--pairmark-agents=solution").assert_outcomes(passed=1)
    (race,) = repo.run.races
    excused = ["tests/test_gone.py", "tests/test_old.py::TestOld::test_network"]
    assert (race.base_checks[0].excused_tests, race.attempts[0].solved) == (excused, True)
    assert "`negate(number)` in `calc.py`" in task["prompt"]
    repo.pytest("-p", "no:pairmark", "--collect-only").stdout.no_fnmatch_line("*_hidden*")


@pytest.mark.parametrize(
    ("script", "command"),
    [
        (
            "mocha --require test/env --reporter spec test/ test/more/",
            "npx --no -- mocha test/a.js --require test/env --reporter spec",
        ),
        ("xo && NODE_ENV=test c8 node --test test/*.js", "NODE_ENV=test node --test test/a.js"),
        ("vitest run", "npx --no -- vitest run test/a.js --coverage.enabled=false"),
    ],
)
def test_a_javascript_test_script_is_narrowed_to_the_commits_files(script, command):
    package = f'{{"scripts": {{"test": "{script}"}}}}'.encode()
    selected = select_tests("npm run test", ["test/a.js"], {"package.json": package}.get)
    assert selected == command


def test_a_workspace_is_narrowed_to_the_package_of_the_commits_tests():
    packages = {
        "package.json": b'{"scripts": {"pretest": "build", "test": "pnpm -r test"}}',
        "packages/core/package.json": b'{"scripts": {"test": "vitest run"}}',
    }
    command = select_tests("pnpm run test", ["packages/core/a.test.ts"], packages.get)
    vitest = "npx --no -- vitest run a.test.ts --coverage.enabled=false"
    assert command == f"pnpm run pretest && (cd packages/core && {vitest})"


@pytest.mark.thorough
def test_a_prompt_holds_no_solution_or_hash_and_states_exact_messages(repo):
    before = repo.commit({"calc.py": "def half(n):\n    return n\n"})
    code = 'def half(n):\n    if n < 0:\n        raise ValueError(f"too small: {n}")\n'
    code += "    return divmod(n, 2)[0]\n"
    test = "from pytest import raises\nfrom calc import half\n"
    test += "def test():\n    with raises(ValueError, match='too small'):\n        half(-1)\n"
    message = f"Halve numbers properly (#12)\n\nBroken in {before}. Use return divmod(n, 2)[0]\n\n"
    message += "Signed-off-by: Test <test@example.com>"
    repo.commit({"calc.py": code, "test_calc.py": test}, message)
    repo.pairmark("mine", "--runs=1")
    (task,) = mined(repo).values()
    assert task["prompt"] == (
        "Halve numbers properly\n\nBroken in (a commit).\n\n"
        'The change is expected to provide:\n- the exact text "too small: <n>"\n'
        "- an error of the type `ValueError`\n"
    )
    assert "marks" not in task


@pytest.mark.thorough
def test_an_agent_drafts_the_prompt_only_when_asked(history):
    commit = feature(history, "one", "wip")
    history.write({"races/_author": "#!/bin/sh\n" + say({"report": f"Nothing prints one, says {commit}."})})
    history.write({"races/_defaults.yaml": SHELL_TESTS + "judges: [{name: author, command: ./_author}]"})
    history.pairmark("mine", "--out=races/plain")
    assert "marks:\n- review" in next((history.path / "races/plain").glob("wip*")).read_text()
    next((history.path / "races/plain").glob("wip*")).unlink()
    history.pairmark("mine", "--draft=author")
    assert mined(history)["wip"]["prompt"].startswith("Nothing prints one, says (a commit).")


@pytest.mark.thorough
def test_validate_says_what_is_wrong_with_each_task_and_calls_no_agent(repo):
    for name, work in (("right", FIX), ("wrong", WRONG)):
        repo.write({"answer": work[5:7] + "\n"})
        repo.write({f"races/_{name}.diff": repo.git("diff", "answer")})
    repo.git("checkout", "answer")
    repo.conftest("def pytest_pairmark_agent():\n    raise SystemExit('this costs money')")
    flaky = {"test": 'grep 42 answer && { rm "$OUTSIDE/coin" || ! touch "$OUTSIDE/coin"; }'}
    repo.task(file="1", solution="_right.diff")
    repo.task(file="2", solution="_wrong.diff")
    repo.task(file="3", solution="_right.diff", checks={"test": "true"})
    repo.task(file="4", solution="_right.diff", checks=flaky, seal=False)  # its coin is outside the tree
    repo.task(file="5", solution="_right.diff", setup="false")
    repo.task(file="6", soluton="_right.diff")
    result = repo.pairmark("validate")
    reasons = [
        "does not solve it",
        "pass on the base",
        "is flaky",
        "setup `false` exited 1",
        "did you mean `solution`",
    ]
    result.stdout.fnmatch_lines(["ok*1.yaml", *(f"*{reason}*" for reason in reasons), "1 of 6 tasks valid."])
    assert (result.ret, repo.pairmark("validate", "races/1.yaml").ret) == (1, 0)
    assert not (repo.path / ".pairmark").exists()
