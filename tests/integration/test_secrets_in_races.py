import json
import random
import string
from urllib.parse import quote

import pytest
from sample import CALC, FIX, FIX_CALC, answer, say

URL = "postgres://app:invented-4711@db.invalid/app"
LINE = "`pass_env: [DATABASE_URL]`"


def seen(text):
    return set(text.split()) & {"DATABASE_URL", "STRIPE_KEY", "OPENAI_API_KEY", "NPM_TOKEN", "OWN_KEY"}


def test_each_step_gets_only_the_secrets_that_are_meant_for_it(repo, monkeypatch):
    for name in ("DATABASE_URL", "STRIPE_KEY", "OPENAI_API_KEY", "NPM_TOKEN"):
        monkeypatch.setenv(name, URL)

    def tell(step):
        return f'env | cut -d= -f1 >> "$OUTSIDE/{step}"'

    monkeypatch.setenv("IS_SANDBOX", "1")  # the stand-in may run as root
    repo.fake_cli("claude", work=f"{tell('cli')}; {FIX}")
    command = {
        "command": f"{tell('command')}; {FIX}; echo more >> notes.txt",
        "env": {"OWN_KEY": "mine-0815"},
    }
    repo.race(
        {"claude": {"cli": "claude"}, "command": command},
        {"judge": f"{tell('judge')}; {say(answer('tie'))}"},
        checks={"test": f"{tell('check')}; grep -qx 42 answer"},
        setup=tell("setup"),
        pass_env=["STRIPE_*"],
        seal="false",
    )
    assert {
        step: seen(" ".join(repo.note(step))) for step in ("cli", "command", "judge", "setup", "check")
    } == {
        "cli": {"STRIPE_KEY"},
        "command": {"STRIPE_KEY", "OPENAI_API_KEY", "OWN_KEY"},
        "judge": {"STRIPE_KEY", "OPENAI_API_KEY"},
        "setup": {"STRIPE_KEY", "NPM_TOKEN"},
        "check": {"STRIPE_KEY"},
    }


@pytest.mark.parametrize("seed", range(2))
def test_no_planted_secret_is_in_any_shared_output(repo, monkeypatch, tmp_path, seed):
    dice = random.Random(seed)
    planted = []

    def secret(marks=""):
        parts = [
            "".join(dice.choices(string.ascii_letters + string.digits, k=dice.randint(9, 20))) for _ in "ab"
        ]
        planted.extend(parts)
        return dice.choice(marks or "-").join(parts)

    odd = '!&<"\\ /+'
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv(dice.choice(["PGPASSWORD", "SECRET_KEY_BASE", "ACME_TOKEN"]), secret(odd))
    monkeypatch.setenv("DATABASE_URL", f"postgres://app:{quote(secret(odd), safe='')}@db.invalid")
    settings = {
        ".claude/settings.json": json.dumps({"env": {"ANTHROPIC_API_KEY": secret(odd)}}),
        ".claude/.credentials.json": json.dumps({"claudeAiOauth": {"accessToken": secret()}}),
        ".codex/config.toml": f'[model_providers.a]\nexperimental_bearer_token = "{secret()}"\n',
        ".gemini/.env": f"GEMINI_API_KEY={secret()}\n",
        ".local/share/opencode/auth.json": json.dumps({"a": {"refresh": secret()}}),
    }
    repo.write({tmp_path / name: text for name, text in settings.items()})
    repo.write({"local.log": f"SMTP_PASSWORD='{secret(odd)}'\n"})
    spill = f"env | grep -E 'PGPASS|SECRET_|ACME_|DATABASE_'; cat local.log; (cd; tail {' '.join(settings)})"
    failing = f"import subprocess\n\ndef test_it():\n    raise OSError(subprocess.getoutput({spill!r}))\n"
    repo.commit({"test_it.py": failing})
    repo.conftest("import os\n\ndef pytest_pairmark_prepare():\n    print(os.environ['DATABASE_URL'])\n")
    race = repo.race(
        {"writes": f"({spill}) | tee spilt", "crashes": f"echo 1 > answer; ({spill}) >&2; exit 1"},
        {"judge": f"{spill}; exit 1"},
        *(f"--pairmark-{kind}={tmp_path}/shared.{kind}" for kind in ("html", "markdown", "csv")),
        *(f"--junitxml={tmp_path}/shared.xml", "-o", "junit_logging=all", "-v"),
        checks={"test": "python -m pytest test_it.py"},
        carry=["local.log"],
        pass_env=["*"],
        seal="false",
    )

    patch = repo.stored(race.attempts[0].patch)
    assert [part for part in planted if part not in patch] == []
    stored = [
        file
        for file in repo.run.folder.rglob("*")
        if file.suffix in (".json", ".jsonl", ".html", ".md", ".svg")
    ]
    shared = {file: file.read_text() for file in (*tmp_path.glob("shared.*"), *stored)}
    shared |= {"terminal": repo.result.stdout.str(), "diff": repo.stored(race.attempts[0].diff)}
    assert len(list(tmp_path.glob("shared.*"))) == 4
    assert [(name, part) for name, text in shared.items() for part in planted if part[:9] in text] == []


def test_a_check_that_spells_out_a_known_secret_still_runs_as_written(repo, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "invented-4711")
    race = repo.race(
        {"good": FIX}, checks={"test": "test invented-4711 = invented-47''11 && grep -qx 42 answer"}
    )
    assert race.attempts[0].solved


@pytest.mark.thorough
@pytest.mark.parametrize("file", ["tests/conftest.py", "tests/test_db.py"])
def test_a_race_doctor_and_mine_name_the_variable_that_the_tests_need(repo, monkeypatch, file):
    monkeypatch.setenv("DATABASE_URL", URL)
    repo.commit(CALC | {file: "import os\n\nURL = os.environ['DATABASE_URL']\n"})
    more = CALC["tests/test_calc.py"] + "\n\ndef test_more():\n    assert add(1, 1) == 2\n"
    repo.commit({"calc.py": "def add(a, b):\n    return a + b\n", "tests/test_calc.py": more}, "Fix the sum")
    for command in ("doctor", "mine"):
        result = repo.pairmark(command)
        assert (result.ret, LINE in result.text) == (1, True), result.text
    repo.race({"good": FIX_CALC}, checks=None)
    assert LINE in repo.result.stdout.str()


@pytest.mark.thorough
def test_mine_stops_at_an_ignored_file_that_no_build_generates(repo):
    repo.commit(CALC | {".gitignore": "local_settings.py\n", "tests/conftest.py": "import local_settings\n"})
    more = CALC["tests/test_calc.py"] + "\n\ndef test_more():\n    assert add(1, 1) == 2\n"
    repo.commit({"calc.py": "def add(a, b):\n    return a + b\n", "tests/test_calc.py": more}, "Fix the sum")
    repo.write({"local_settings.py": "PASSWORD = 'invented-4711'\n"})
    result = repo.pairmark("mine")
    assert (result.ret, '`carry: ["local_settings.py"]`' in result.text) == (1, True), result.text
    assert "carry" not in repo.read("races/mined/_defaults.yaml")
