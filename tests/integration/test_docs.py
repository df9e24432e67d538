"""The manual's examples work, and it names all that users can type."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml
from sample import FIX, WRONG, answer, flags, say

import pytest_pairmark
from pytest_pairmark import hookspecs
from pytest_pairmark.cli import COMMANDS
from pytest_pairmark.tasks.keys import AgentKeys, CheckKeys, ExpectKeys, TaskKeys, TimeoutKeys

TOP = Path(__file__).parents[2]
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]


def page(name):
    return (TOP / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page(name))


def test_ci_runs_the_readmes_test_command():
    assert blocks("README.md", "sh")[1] in page(".ci/run")


def test_the_published_schema_is_current_and_fits_the_sample_tasks():
    schema = json.loads(page("docs/task.schema.json"))
    for model in (TaskKeys, AgentKeys, CheckKeys, ExpectKeys, TimeoutKeys):
        published = schema["$defs"].get(model.__name__, schema)["properties"]
        described = {key: field.description for key, field in model.model_fields.items()}
        assert {key: value.get("description") for key, value in published.items()} == described
    for task in TOP.glob("races/*.yaml"):
        jsonschema.validate(yaml.safe_load(task.read_bytes()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"prompt": "x", "agent": "claude"}, schema)


@pytest.mark.parametrize("name", ["README.md", "docs/tasks.md", "docs/agents.md"])
def test_an_example_task_is_collected_and_fits_the_schema(repo, name):
    (task,) = blocks(name, "yaml")
    data = ["_hidden/login/test.js", "_variants/terse.md", "_patches/commas.diff"]
    repo.write({"races/task.yaml": task} | {f"races/{path}": "x" for path in data})
    repo.pytest("races", "--collect-only", "-q").stdout.fnmatch_lines(["1 test collected*"])
    jsonschema.validate(yaml.safe_load(task), json.loads(page("docs/task.schema.json")))


@pytest.mark.thorough
def test_the_example_hooks(repo):
    repo.conftest("\n".join(blocks("docs/hooks.md", "python")))
    race = repo.race(
        {"slow": f"sleep 2; {FIX}", "fast": FIX, "wide": f"{FIX}; mkdir migrations; touch migrations/1"}
    )
    assert (race.winner, race.outcome, flags(race.attempt("wide"))) == ("fast", "passed", {"migration"})
    assert repo.stored(race.brief).endswith("- Add no dependency.\n")


def test_the_example_adapter(repo):
    ruling, report = say({"text": json.dumps(answer("tie"))}), say({"text": "Done.", "tokens": 7})
    repo.write({repo.programs / "acme": f'#!/bin/sh\nif [ "$2" ]; then {ruling}; else {FIX}; {report}; fi'})
    repo.conftest(*blocks("docs/agents.md", "python"))
    race = repo.race([{"cli": "acme"}, {"name": "other", "command": WRONG}], None)
    assert (race.winner, race.attempt("acme").output_tokens, race.duels[0].opinions[0].pick) == (
        "acme",
        7,
        "tie",
    )


@pytest.mark.thorough
def test_the_github_job_goes_red_when_todays_instructions_are_worse(repo):
    defaults, workflow = blocks("docs/ci.md", "yaml")
    (step,) = (
        step for step in yaml.safe_load(workflow)["jobs"]["races"]["steps"] if step.get("name") == "Race"
    )
    task = f"prompt: x\nbase: {repo.commit()}\nchecks: grep 42 answer\nsandboxed: true\nseal: false"
    repo.commit({"CLAUDE.md": "42", "races/_defaults.yaml": defaults, "races/task.yaml": task})
    repo.fake_cli("claude", "cp CLAUDE.md answer")
    repo.write({repo.programs / "pairmark": f'#!/bin/sh\nexec {sys.executable} -m pytest_pairmark "$@"'})
    repo.pytest("races", "--pairmark-save-baseline=races/_baseline.json")
    repo.commit({"CLAUDE.md": "43"})
    env = os.environ | {"RUNNER_TEMP": repo.outside, "GITHUB_STEP_SUMMARY": repo.outside / "summary"}
    assert subprocess.run(step["run"], shell=True, env=env).returncode == 1
    assert "regress" in "".join(repo.note("summary"))
    assert (repo.outside / "report.html").exists()


def test_every_public_name_is_in_the_manual(pytester):
    flags = set(re.findall(r"--pairmark[\w-]*", pytester.runpytest("--help").stdout.str()))
    hooks = [
        name.removeprefix("pytest_pairmark_") + "(" for name in vars(hookspecs) if name.startswith("pytest_")
    ]
    expected = {
        "commands": [*flags, *COMMANDS],
        "hooks": [*hooks, *pytest_pairmark.__all__],
        "tasks": TaskKeys.model_fields,
    }
    assert [
        name for at, names in expected.items() for name in names if f"`{name}" not in page(f"docs/{at}.md")
    ] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page(path)):
        target = path.parent / file if file else path
        assert target.exists()
        if anchor:
            assert anchor in [
                re.sub(r"[^\w -]", "", title.lower())
                .replace(" ", "-")
                .replace("'", "")  # as GitHub makes anchors
                for title in re.findall(r"(?m)^#+ (.*)", page(target))
            ]
