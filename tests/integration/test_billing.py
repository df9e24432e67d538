"""Who pays follows each CLI's own order of credentials, with the settings that a tree would have."""

import json
import os

import pytest
from sample import FIX_CALC, say

from pytest_pairmark.agents.health import examine
from pytest_pairmark.agents.repo_settings import settings_for
from pytest_pairmark.model import Agent, Task

SETTINGS = ".claude/settings.json"
LOCAL = ".claude/settings.local.json"
WITH_KEY = json.dumps({"env": {"ANTHROPIC_API_KEY": "invented-in-the-repo"}})
WITH_HELPER = json.dumps({"apiKeyHelper": "echo invented"})
PLAN = {"loggedIn": True, "authMethod": "claude.ai", "apiProvider": "firstParty"}


@pytest.fixture
def examined(programs, tmp_path, monkeypatch):
    """The health of a stand-in that gives `status` as its login. Paths that start with ~ are in HOME."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "CLAUDE_", "GEMINI_", "GOOGLE_", "CLOUD_SHELL")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))

    def run(cli, env, files, status="", args=()):
        login = f"{say(status)}; {say(status)} >&2"
        (programs / cli).write_text(
            f'#!/bin/sh\nif [ "$1" = --version ]; then echo 1.2.3; else {login}; fi\n'
        )
        settings = {}
        for path, text in files.items():
            if path.startswith("~/"):
                (tmp_path / path[2:]).parent.mkdir(exist_ok=True)
                (tmp_path / path[2:]).write_text(text)
            else:
                settings[path] = text.encode()
        return examine(Agent(name=cli, cli=cli, env=env, args=list(args)), settings)

    return run


@pytest.mark.parametrize(
    ("env", "files", "status", "said", "warns"),
    [
        ({}, {}, PLAN, "billed to your subscription", False),
        (
            {"ANTHROPIC_BASE_URL": "https://a:secret@llm.example"},
            {},
            PLAN,
            "gateway llm.example bills",
            False,
        ),
        ({"ANTHROPIC_API_KEY": "k"}, {}, PLAN | {"apiProvider": "vertex"}, "your vertex account", False),
        ({"ANTHROPIC_AUTH_TOKEN": "t"}, {}, PLAN, "the API key in ANTHROPIC_AUTH_TOKEN", True),
        ({"ANTHROPIC_API_KEY": "k"}, {SETTINGS: WITH_KEY}, PLAN, f"the repo's {SETTINGS} gives", True),
        ({}, {f"~/{SETTINGS}": WITH_KEY}, PLAN, "settings.json gives as ANTHROPIC_API_KEY", True),
        ({}, {LOCAL: WITH_HELPER}, PLAN, "billed to the key from `apiKeyHelper`", True),
        ({"ANTHROPIC_API_KEY": "k"}, {SETTINGS: WITH_HELPER}, PLAN, "cannot tell who is billed", True),
        ({}, {}, PLAN | {"apiKeySource": "/login managed key"}, "billed to an API key", False),
        ({}, {SETTINGS: "{broken"}, PLAN | {"authMethod": "novel"}, "cannot tell who is billed", False),
    ],
)
def test_claude(examined, env, files, status, said, warns):
    health = examined("claude", env, files, status)
    assert said in health.summary
    assert (bool(health.notices), health.problems) == (warns, [])
    assert not any(word in repr(health) for word in ("invented", "secret"))


PROVIDER = 'model_provider = "acme"\n[model_providers.acme]\n'
KEY = {"CODEX_API_KEY": "k"}


@pytest.mark.parametrize(
    ("env", "config", "args", "payer"),
    [
        ({}, "", [], "your subscription"),
        (KEY, "", [], "the API key in CODEX_API_KEY"),
        (KEY, PROVIDER + 'env_key = "ACME"', [], "the provider acme"),
        (KEY, PROVIDER + "requires_openai_auth = true", [], "the API key in CODEX_API_KEY"),
        (KEY, "", ["-c", 'model_provider="other"'], "the provider other"),
        (KEY, '[profiles.p]\nmodel_provider = "acme"', ["--profile=p"], "the provider acme"),
    ],
)
def test_codex(examined, env, config, args, payer):
    health = examined("codex", env, {"~/.codex/config.toml": config}, "Logged in using ChatGPT", args)
    assert (health.billing, bool(health.notices)) == (payer, "CODEX_API_KEY" in payer)


def selects(kind):
    return f'{{\n// "selectedType": "old"\n"security": {{"auth": {{"selectedType": "{kind}"}}}}}}'


USER = "~/.gemini/settings.json"


@pytest.mark.parametrize(
    ("env", "files", "payer"),
    [
        ({"GEMINI_API_KEY": "k"}, {}, "the API key in GEMINI_API_KEY"),
        ({"GEMINI_API_KEY": "k"}, {USER: selects("oauth-personal")}, "your Google account"),
        ({"GEMINI_API_KEY": "k", "GOOGLE_GENAI_USE_VERTEXAI": "true"}, {}, "your Vertex AI account"),
        ({}, {".env": "export GEMINI_API_KEY='k'"}, "the API key that a .env file gives as GEMINI_API_KEY"),
        ({}, {USER: selects("oauth-personal"), ".gemini/settings.json": selects("vertex-ai")}, "unknown"),
        ({}, {}, "unknown"),
    ],
)
def test_gemini(examined, env, files, payer):
    health = examined("gemini", env, files)
    assert (health.billing, bool(health.notices)) == (payer, "GEMINI_API_KEY" in payer or "Google" in payer)


@pytest.mark.parametrize("env", [{}, {"GOOGLE_CLOUD_PROJECT": "licensed"}])
def test_gemini_serves_a_google_login_only_with_a_licence(examined, env):
    health = examined("gemini", env, {USER: selects("oauth-personal")})
    assert any("Code Assist" in notice for notice in health.notices) is not bool(env)


def test_opencode_does_not_guess(examined):
    assert "cannot tell who is billed" in examined("opencode", {"ANTHROPIC_API_KEY": "k"}, {}).summary


def test_the_settings_are_those_that_a_tree_gets(repo):
    old = repo.commit({SETTINGS: "old", ".gitignore": "*.local.json\n"})
    repo.write({SETTINGS: "edited", LOCAL: "ignored", f"pkg/{SETTINGS}": "new", "variant": "laid"})

    def settings(files=(), **keys):
        task = Task(name="t", prompt="p", path=repo.path / "t.yaml", repo=repo.path, **keys)
        return settings_for(Agent(name="a", cli="claude", files=dict(files)), task)

    assert settings() == {SETTINGS: b"edited"}
    assert settings(workdir="pkg") == {SETTINGS: b"edited", f"pkg/{SETTINGS}": b"new"}
    assert settings(base=old, carry=[LOCAL]) == {SETTINGS: b"old", LOCAL: b"ignored"}
    assert settings({SETTINGS: None, LOCAL: repo.path / "variant"}) == {LOCAL: b"laid"}
    assert settings(base="no-such-commit") == {}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("settings", "env", "key", "header"),
    [
        (WITH_KEY, {"CLAUDE_CODE_OAUTH_TOKEN": "invented"}, "invented-in-the-repo", f"the repo's {SETTINGS}"),
        (WITH_HELPER, {}, "invented", "`apiKeyHelper`"),
    ],
    ids=["key", "helper"],
)
def test_the_header_names_the_key_that_the_real_claude_sends(repo, isolated, settings, env, key, header):
    repo.commit({SETTINGS: settings})
    repo.task(["claude"], checks=None)
    requests = isolated({"claude": [FIX_CALC]}, "pytest", "races", env={"ANTHROPIC_API_KEY": None, **env})
    assert {request["headers"]["x-api-key"] for request in requests if "reply" in request} == {key}
    assert header in repo.printed
