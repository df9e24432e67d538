"""Task files as people type and save them."""

import pytest

from pytest_pairmark.agents import CLIS
from pytest_pairmark.errors import PairmarkError
from pytest_pairmark.model import Overrides
from pytest_pairmark.tasks.loader import Loader

CLEAN = "prompt: |\n  Fix the café.\n  Twice.\nbase: 0123456\ntimeouts:\n  agent: 20m\nsetup:\n  - make\n"


@pytest.fixture
def load(tmp_path):
    (tmp_path / ".git").mkdir()

    def load(content, name="task.yaml", others=(), **overrides):
        for file, text in {**dict(others), name: content}.items():
            path = tmp_path / "races" / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return Loader([tmp_path / "races"], CLIS, Overrides(**overrides)).load(path)

    return load


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.rstrip(),
        f"---\n{CLEAN}...\n",
        CLEAN.replace("20m", "20 min"),
        CLEAN.replace("20m", "1200"),
        CLEAN.replace("20m", "20 Minutes"),
        CLEAN.replace("\n  - make", " make"),
        "x-time: &time 20m\n" + CLEAN.replace("20m", "*time"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, saved):
    task = load(saved)
    assert task == load(CLEAN)
    assert (task.prompt, task.base, task.timeouts.agent) == ("Fix the café.\nTwice.", "0123456", 1200)


def test_a_suffix_in_capitals_is_collected(repo):
    repo.write({"races/loud.YML": "prompt: no"})
    repo.pytest("races", "--collect-only", "-q").stdout.fnmatch_lines(["races/loud.YML::loud"])


BOMB = "x-a: &a [x,x,x,x,x,x,x,x,x]\n" + "".join(
    f"x-{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n" for old, new in zip("abcdefg", "bcdefgh", strict=True)
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("prompt: x\nagent: [claude]", r"task.yaml:2: .*did you mean `agents`\?"),
        ("prompt: x\nagents: [claude, codx]", r":2: .*did you mean `codex`\?"),
        ("prompt: x\ntimeouts:\n\tagent: 5m", ":3: .*tab"),
        ("prompt: x\nbase:\xa0main\nrepeat: 2", ":2: .*no-break space"),
        ("```yaml\nprompt: x\n```", ":1: .*Markdown fence"),
        ("prompt: x\nprompt: y", ":2: .*also on line 1"),
        ("prompt: fix this: now", ":1: .*quotes"),
        ("prompt: x\ntimeouts: {agent: 20:00}", "not a clear duration"),
        ("prompt: x\nagents: [claude, claude]", "two entries are named"),
        ("prompt: x\nagents: [{name: tie, command: x}]", "reserved"),
        ("prompt: x\nagents: [solution]", "add `solution:`"),
        ("prompt: x\nagents:", ":2: .*empty"),
        ("prompt: x\nhidden: nowhere", ":2: .*there is no folder"),
        ("prompt: x\ncarry: ../secret", "not among the repo's files"),
        ("prompt: x\nexpect: {winner: gemini}", "not an agent of this task"),
        ("prompt: x\nrepeat: 1001", "the limit is 1000"),
        ("prompt: x\n---\nprompt: y", "a second YAML document"),
        ("", "no prompt"),
        ("prompt: café".encode("latin-1"), "save the file as UTF-8"),
        pytest.param("prompt: " + "x" * 300_000, "over 256 KiB", id="large"),
        pytest.param("prompt: " + "[" * 5000, "nested more than 20 deep", id="deep"),
        pytest.param(BOMB, "aliases", id="aliases"),
    ],
)
def test_a_mistake_gives_file_line_and_mend(load, content, message):
    with pytest.raises(PairmarkError, match=message):
        load(content)


def test_a_mistake_is_a_collection_error_without_a_traceback(repo):
    repo.write({"races/task.yaml": "prompt: x\nagent: claude"})
    result = repo.pytest("races")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*races/task.yaml:2: unknown key `agent`: did you mean `agents`?"])
    result.stdout.no_fnmatch_line("*pytest_pairmark/*")


def test_text_that_yaml_takes_for_a_comment_is_pointed_out(load):
    assert "`#12` as a comment" in load("prompt: fix issue #12").notes[0]


def test_the_nearest_default_wins_and_only_timeouts_and_expect_merge(load):
    defaults = {
        "_defaults.yaml": "checks: {a: x}\ntimeouts: {agent: 1, check: 2}\nexpect: {solved: all}\nhistory: 5",
        "api/_defaults.yaml": "checks: {b: y}\ntimeouts: {check: 3}\nsolution: _fix.diff",
        "api/_fix.diff": "",
    }
    task = load("prompt: x\nexpect: {winner: tie}", "api/deep/task.yaml", defaults)
    assert (task.name, [check.name for check in task.checks], task.history) == ("api/deep/task", ["b"], 5)
    assert (task.timeouts.agent, task.timeouts.check, task.timeouts.judge) == (1, 3, 600)
    assert (task.expect.solved, task.expect.winner, task.solution.parent.name) == ("all", ["tie"], "api")


def test_the_default_judges_are_one_for_each_cli_without_files(load):
    entries = (
        "[{name: a, cli: claude, model: opus, files: {CLAUDE.md: _a.md}}, {name: b, cli: claude}, codex]"
    )
    task = load(f"prompt: x\nagents: {entries}", others={"_a.md": ""})
    assert [(j.name, j.model, j.files) for j in task.judges] == [("claude", "opus", {}), ("codex", None, {})]


def test_a_name_in_a_flag_means_the_tasks_entry_then_a_default_then_a_cli(load):
    defaults = {"_defaults.yaml": "agents: [{name: a, command: far}, {name: b, command: far}]"}
    task = load("prompt: x\nagents: [{name: a, command: near}]", others=defaults, agents=["a", "b", "gemini"])
    assert [agent.command or agent.cli for agent in task.agents] == ["near", "far", "gemini"]
