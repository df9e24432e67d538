"""Models' names and prices, and which of a user's settings count."""

import json
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price

from pytest_pairmark.agents import CLIS
from pytest_pairmark.agents.models import is_same_model, list_price, with_estimated_cost
from pytest_pairmark.model import Agent, AgentResult, Attempt, Tokens
from pytest_pairmark.plan.staleness import latest_model


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("claude-sonnet-4-5", "claude-sonnet-4-5-20250929", True),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5[1m]", True),
        ("openai/gpt-5.2", "GPT-5.2-2025-12-11", True),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06", False),
        ("gpt-5.2", "gpt-5.2-pro", False),
        ("claude-opus-5-5", "claude-opus-5-6", False),
    ],
)
def test_two_names_for_one_model(one, other, same):
    assert (is_same_model(one, other), is_same_model(other, one)) == (same, same)


def test_each_model_is_priced_by_itself_and_many_short_requests_are_no_long_one():
    million = Tokens(context_tokens=1_000_000, output_tokens=0)
    by_model = {"gemini-3.1-pro-preview": million, "gemini-2.5-flash": million}
    result = AgentResult(context_tokens=2_000_000, output_tokens=0, tokens_by_model=by_model)
    expected = sum(list_price(model).input for model in by_model)
    assert with_estimated_cost(result, Agent(name="a")).cost_usd == pytest.approx(expected)
    assert expected < calc_price(Usage(input_tokens=1_000_000), "gemini-3.1-pro-preview").total_price
    unlisted = result.but(tokens_by_model=by_model | {"no-such-model": million})
    assert (with_estimated_cost(unlisted, Agent(name="a")).cost_usd, list_price("acme/x")) == (None, None)


@pytest.mark.parametrize(("models", "latest"), [("aab", "b"), ("aba", "a"), ("ababa", None)])
def test_an_entry_behind_a_router_has_no_latest_model(models, latest):
    days = [datetime(2030, 1, day, tzinfo=UTC) for day in range(1, 9)]
    assert (
        latest_model(Attempt(agent="x", model=m, made=d) for m, d in zip(models, days, strict=False))
        == latest
    )


@pytest.mark.parametrize(
    ("cli", "file", "text"),
    [
        ("claude", ".claude/settings.json", json.dumps({"model": "m", "theme": "dark", "bears": False})),
        ("codex", ".codex/config.toml", "model = 'm'\nbears = 0\n[projects.'/x']\ntrust_level = 'trusted'"),
        (
            "gemini",
            ".gemini/settings.json",
            '{"model": {"name": "m"}, "ui": {"theme": "x"}, "bears": 1} // hi',
        ),
        ("opencode", ".config/opencode/opencode.jsonc", '{"model": "m", "$schema": "x", "bears": [1],}'),
    ],
)
def test_a_setting_counts_unless_it_is_known_not_to(tmp_path, cli, file, text):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(text)
    setup = CLIS[cli].setup({"HOME": str(tmp_path)}, folder=tmp_path / "repo")
    assert (setup.named_model(), [each.name for each in setup.influences()]) == ("m", ["the setting `bears`"])


@pytest.mark.parametrize(
    ("asked", "served", "model", "rerouted"),
    [
        ("gemini-2.5-pro", ["gemini-2.5-flash-lite", "gemini-2.5-pro"], "gemini-2.5-pro", False),
        ("gemini-3-pro-preview", ["gemini-3.1-pro-preview"], "gemini-3.1-pro-preview", False),
        ("gemini-2.5-pro", ["gemini-2.5-flash"], "gemini-2.5-flash", True),
        ("auto", ["gemini-2.5-flash-lite", "gemini-2.5-pro"], "gemini-2.5-flash-lite, gemini-2.5-pro", False),
    ],
)
def test_gemini_is_rerouted_only_if_no_model_of_the_asked_size_answered(asked, served, model, rerouted):
    gemini = CLIS["gemini"](Agent(name="gemini", cli="gemini"), lambda *_, **__: None)
    used = {"input_tokens": 10, "total_tokens": 12}
    gemini.read({"type": "init", "model": asked})
    gemini.read(
        {"type": "result", "status": "success", "stats": {**used, "models": dict.fromkeys(served, used)}}
    )
    assert (gemini.progress.model, gemini.progress.rerouted) == (model, rerouted)
