"""Odd characters and the spellings of single values in a task file."""

import os

import pytest

from pytest_pairmark.errors import PairmarkError
from pytest_pairmark.tasks.layers import KeyFile


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "task.yaml").write_text(content, encoding="utf-8")
        return KeyFile.read(tmp_path / "task.yaml").keys

    return read


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("prompt:\xa0Fix it", 1),
        ("prompt:\xa0Fix it\nname: x", 1),
        ("prompt:\u202f|\n  Fix it", 1),
        ("prompt: x\nchecks:\n  test:\xa0pytest", 3),
        ("prompt: x\nsetup:\n  -\xa0make", 3),
        ("prompt: x\ntimeouts:\n\xa0\xa0agent: 5m", 3),
        ("prompt: x\nagents:\n  - cli:\u3000claude", 3),
    ],
)
def test_a_no_break_space_in_the_syntax_is_named(read, content, line):
    with pytest.raises(PairmarkError, match=f":{line}: .*no-break space"):
        read(content)


def test_a_no_break_space_in_or_around_a_value_does_no_harm(read):
    keys = read("prompt:\n  Note:\xa0fix it\nname: Note:\xa0one\nbase: \xa0main\xa0\nmarks: [a,\xa0b]")
    assert (keys.prompt, keys.name, keys.base) == ("Note:\xa0fix it", "Note:\xa0one", "main")
    assert keys.marks == ["a", "b"]


@pytest.mark.parametrize("name", ["fix \U0001f469\u200d\U0001f3a8", "\u2764\ufe0f", "new \U0001fae8"])
def test_a_task_name_may_hold_emoji(read, name):
    assert read(f"name: {name}").name == name


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('name: "a\\nb"', r"a control character \(U\+000A\)"),
        ('name: "a\\u202eb"', r"right-to-left override \(U\+202E\)"),
        ("name: a::b", "`::`"),
        ("agents: [{name: \U0001f680, command: x}]", r"because of rocket \(U\+1F680\)"),
        ("agents: ['claude:']", "because of `:`"),
        ("marks: ['claude:opus']", "because of `:`"),
        ("seal: auto.", "not `auto.`"),
        ("cross_tests: maybe", "true or false, not `maybe`"),
        ("network: any.", "not a host"),
        ("network: \uff41\uff4e\uff59", "not a host"),
        ("network: true", "write any for all hosts"),
        ("network: none", r"\[\] for no more"),
        ("network: example.org:80000", "not a host"),
        ("network: example.org/simple", "no path"),
        ("expose: nowhere", "there is no"),
        ("agents: [{cli: codex, price: {input: '1,25', output: 10}}]", "write it as 1.25"),
        ("agents: [{cli: codex, price: {input: 1}}]", "`agents.price.output` is missing"),
    ],
)
def test_a_refused_value_gets_its_cause(read, content, message):
    with pytest.raises(PairmarkError, match=message):
        read(content)


def test_values_as_people_write_them(read):
    keys = read(
        "seal: Yes\nnetwork: https://Example.org/, 127.0.0.1:8000\n"
        "agents: [{cli: codex, version: 1.10, price: {input: $1.25, output: 10}}]"
    )
    assert (keys.seal, keys.network) == ("true", ["example.org", "127.0.0.1:8000"])
    assert (keys.agents[0].version, keys.agents[0].price.input) == ("1.10", 1.25)


def test_an_agent_may_be_named_by_cli_and_model(read):
    keys = read("agents: claude:opus, opencode:ollama/qwen:7b\nexpect: {winner: claude:opus}")
    assert [entry.name for entry in keys.agents] == ["claude:opus", "opencode:ollama/qwen:7b"]
    assert keys.expect.winner == ["claude:opus"]


@pytest.mark.parametrize(
    ("make", "message"),
    [(os.mkfifo, "not a file"), (lambda path: path.symlink_to("gone"), "cannot be read")],
)
def test_what_is_no_readable_file_is_refused(tmp_path, make, message):
    make(tmp_path / "task.yaml")
    with pytest.raises(PairmarkError, match=message):
        KeyFile.read(tmp_path / "task.yaml")


def test_a_hidden_test_that_cannot_be_read_is_named(read, tmp_path, monkeypatch):
    (tmp_path / "_hidden").mkdir()
    (tmp_path / "_hidden" / "test_a.py").touch()
    monkeypatch.setattr(os, "access", lambda path, mode: path.name != "test_a.py")  # root may read anything
    with pytest.raises(PairmarkError, match=r":1: `hidden`: .*test_a.py cannot be read"):
        read("hidden: _hidden")
