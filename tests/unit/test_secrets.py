import json
import shutil
from pathlib import Path
from urllib.parse import quote

import pytest

import pytest_pairmark
from pytest_pairmark.agents import credentials
from pytest_pairmark.mining.task_folder import is_generated
from pytest_pairmark.model import Agent
from pytest_pairmark.plan.identity import grading_code
from pytest_pairmark.process import environment
from pytest_pairmark.process.secrets import holds_secret, secrets_in_text
from pytest_pairmark.step.known_secrets import known_secrets
from pytest_pairmark.step.redactor import MASK, Redactor
from pytest_pairmark.text import clip

VALUE = "Invented4711value0815"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    "name",
    [
        *("AWS_SECRET_ACCESS_KEY", "AWS_ACCESS_KEY_ID", "GITHUB_TOKEN", "PGPASSWORD", "MYSQL_PWD", "DB_PASS"),
        *("SECRET_KEY_BASE", "STRIPE_KEY_2", "npm_config__authToken", "TF_VAR_db_password", "AZURE_PAT"),
    ],
)
def test_a_secret_is_known_by_its_name(name):
    assert holds_secret(name, VALUE)


@pytest.mark.parametrize(
    "value",
    [
        *("postgres://app:pw@db.invalid/app", "redis://:pw@db.invalid", f"ghp_{VALUE}", f"sk-ant-{VALUE}"),
        *(f"Server=db;Password={VALUE};", f"-Ddb.password={VALUE}", json.dumps({"apiKey": VALUE})),
        f"-----BEGIN PRIVATE KEY-----\n{VALUE}\n-----END PRIVATE KEY-----",
    ],
)
def test_a_secret_is_known_by_its_shape(value):
    assert holds_secret("SETTING", value)


@pytest.mark.parametrize(
    "variable",
    [
        *(
            "TOKENIZERS_PARALLELISM=false",
            "MAX_TOKENS=32000",
            "PWD=/gone/away",
            "SSH_AUTH_SOCK=/gone/agent.1",
        ),
        *("GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_CONFIG_KEY_0=user.name"),
        *("GOOGLE_APPLICATION_CREDENTIALS=/etc/key.json", "PASSWORD_STORE_DIR=store", "USE_AUTH=true"),
        *("PATH=/opt/token:/opt/sk-learn-experiments-2024/bin", "LS_COLORS=*.key=01;32:*.pass=38;5;13"),
        *("DATABASE_URL=postgres://app@localhost:5432/app", "REMOTE=ssh://git@example.com:22/a@b"),
        *("KEYBOARD=us-intl", "XAUTHORITY=/gone/x", "GIT_ASKPASS=helper", "PYTHON_KEYRING_BACKEND=a.Keyring"),
    ],
)
def test_what_only_sounds_like_a_secret_is_none(variable):
    assert not holds_secret(*variable.split("=", 1))


def test_settings_that_only_refer_to_a_secret_hold_none():
    text = 'env_key = "ACME_API_KEY"\n"apiKey": "{env:ACME}"\nTOKEN=${OTHER}\npassword = read(file)'
    assert secrets_in_text(text, is_code=True) == set()


def test_patterns_and_layers_pass_secrets_and_a_proxy_keeps_its_password(monkeypatch):
    for name in ("STRIPE_KEY", "OTHER_KEY", "HTTPS_PROXY"):
        monkeypatch.setenv(name, f"http://me:{VALUE}@proxy.invalid")
    env = environment({"OWN_KEY": VALUE}, passing=["stripe_*"])
    assert [name in env for name in ("STRIPE_KEY", "HTTPS_PROXY", "OWN_KEY", "OTHER_KEY")] == [1, 1, 1, 0]


CODEX_PROVIDER = 'model_provider = "acme"\n[model_providers.acme]\nenv_key = "ACME_KEY"'
OPENCODE_PROVIDER = '{// ours\n"provider": {"x": {"options": {"apiKey": "{env:ACME_KEY}"},}}, "model": "x/m"}'
BEDROCK = '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}'


@pytest.mark.parametrize(
    ("entry", "files", "kept"),
    [
        ({"cli": "claude"}, {}, "ANTHROPIC_API_KEY"),
        ({"cli": "claude"}, {".claude/settings.json": BEDROCK}, "ANTHROPIC_API_KEY AWS_SESSION_TOKEN"),
        (
            {"cli": "claude"},
            {".claude/settings.json": '{"apiKeyHelper": "echo $ACME_KEY"}'},
            "ANTHROPIC_API_KEY ACME_KEY",
        ),
        ({"cli": "codex"}, {".codex/config.toml": CODEX_PROVIDER}, "OPENAI_API_KEY ACME_KEY"),
        (
            {"cli": "codex", "args": ["-c", 'model_providers.a.env_key="ACME_KEY"']},
            {},
            "OPENAI_API_KEY ACME_KEY",
        ),
        ({"cli": "gemini"}, {}, "GEMINI_API_KEY"),
        ({"cli": "opencode", "model": "openai/m"}, {}, "OPENAI_API_KEY"),
        ({"cli": "opencode"}, {"opencode.jsonc": OPENCODE_PROVIDER}, "ACME_KEY"),
        ({"cli": "opencode"}, {}, "ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY"),
    ],
)
def test_a_cli_keeps_its_own_providers_credentials(home, monkeypatch, entry, files, kept):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "AWS_SESSION_TOKEN", "ACME_KEY"):
        monkeypatch.setenv(name, VALUE)
    for name, text in files.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)
    env = credentials.cli_environment(Agent(name="a", **entry), home)
    assert {name for name, value in env.items() if value == VALUE} == set(kept.split())


def test_escaped_forms_and_the_password_of_a_url_are_masked(monkeypatch):
    password = 'p@ss/"w0rd" <é>'
    monkeypatch.setenv("DATABASE_URL", f"postgres://app:{quote(password, safe='')}@db.invalid")
    monkeypatch.setenv("SMTP_PASSWORD", password)
    for form in (password, json.dumps(password)[1:-1], quote(password), quote(password, safe="")):
        assert Redactor().text(f"a {form} b") == f"a {MASK} b"


def test_a_secret_that_was_cut_short_is_masked(monkeypatch):
    monkeypatch.setenv("ACME_KEY", f"0{VALUE}")
    shortened = [clip(f"0{VALUE}", 12), VALUE[-9:], f"'0{VALUE[:9]}...{VALUE[-9:]}'"]
    assert list(map(Redactor().text, shortened)) == [f"{MASK}…", MASK, f"'{MASK}...{MASK}'"]


def test_a_password_that_is_a_word_is_masked_only_where_it_is_one(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://app:postgres@db.invalid")
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    for harmless in ("import postgres", "pass_env: [POSTGRES_PASSWORD]"):
        assert Redactor().text(harmless) == harmless
    assert Redactor().text("postgres://app:postgres@db.invalid") == f"postgres://{MASK}db.invalid"


def test_a_stream_is_masked_across_chunks_and_keeps_other_bytes(monkeypatch):
    monkeypatch.setenv("ACME_KEY", VALUE)
    data = b"\xff\r\n\xc3\xa9 " + VALUE.encode()
    masked = b"".join(Redactor().stream(bytes([byte]) for byte in data))
    assert masked == data.replace(VALUE.encode(), MASK.encode())


@pytest.mark.parametrize(
    ("manifest", "text"),
    [
        ("pyproject.toml", "[tool.hatch.build.hooks.vcs]\nversion-file = 'src/a/_version.py'"),
        ("pyproject.toml", "[tool.setuptools_scm]\nwrite_to = 'src/a/_version.py'"),
        ("pyproject.toml", "[tool.pdm.version]\nwrite_to = 'a/_version.py'"),
        ("setup.py", "setup(use_scm_version={'write_to': 'src/a/_version.py'})"),
    ],
)
def test_only_a_file_that_the_build_names_counts_as_generated(tmp_path, manifest, text):
    assert not is_generated(tmp_path, "src/a/_version.py")
    (tmp_path / manifest).write_text(text)
    assert is_generated(tmp_path, "src/a/_version.py")
    assert not is_generated(tmp_path, "src/a/local_settings.py")


@pytest.mark.parametrize(
    ("file", "regrades"),
    [("grading/solved.py", True), ("runners/reporters/jest.cjs", True), ("__init__.py", False)],
)
def test_the_grader_is_known_by_its_source_and_not_by_the_version(tmp_path, file, regrades):
    package = Path(pytest_pairmark.__file__).parent
    changed = shutil.copytree(package, tmp_path / "package", ignore=shutil.ignore_patterns("__pycache__"))
    (changed / file).write_text("changed")
    assert (grading_code(changed) != grading_code(package)) == regrades


@pytest.mark.parametrize(
    ("file", "line"), [(".pypirc", "password = {}"), (".gem/credentials", ":rubygems_api_key: {}")]
)
def test_a_login_for_publishing_is_a_known_secret(tmp_path, monkeypatch, file, line):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text(line.format("invented0123456789"))
    assert "invented0123456789" in known_secrets(None)
