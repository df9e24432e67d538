"""Which secrets of the environment an entry keeps, as patterns for their names. All others are withheld."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import process
from ..errors import PairmarkError
from ..model import Agent
from .claude.login import settings_layers
from .codex.config import user_settings
from .login import Setup

Env = Mapping[str, str]

_AWS = ("AWS_*",)
_GOOGLE_CLOUD = ("GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS*", "GOOGLE_CLOUD_*", "CLOUDSDK_AUTH_*")
_AZURE = ("AZURE_CLIENT_*", "AZURE_FEDERATED_*")
_CLAUDE = ("ANTHROPIC_*", "CLAUDE_CODE_*")
_CLAUDE_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": _AWS,
    "CLAUDE_CODE_USE_VERTEX": _GOOGLE_CLOUD,
    "CLAUDE_CODE_USE_FOUNDRY": _AZURE,
}
_OPENAI = ("OPENAI_*", "CODEX_*")
_GEMINI = ("GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_*", "GOOGLE_GENAI_*", "GOOGLE_*_BASE_URL")
_AZURE_OPENAI = ("AZURE_API_KEY", "AZURE_OPENAI_*", "AZURE_AI_*")
_VENDORS = (
    "AI_GATEWAY AIDER AMP ANYSCALE BASETEN CEREBRAS CO CODESTRAL COHERE COPILOT CURSOR DASHSCOPE DEEPINFRA "
    "DEEPSEEK FACTORY FIREWORKS FIREWORKS_AI GROK GROQ HUGGINGFACE KIMI LITELLM LITELLM_PROXY LLAMA LLM "
    "LM_STUDIO MINIMAX MISTRAL MOONSHOT NEBIUS NVIDIA NVIDIA_NIM OLLAMA OPENCODE OPENROUTER PERPLEXITY "
    "PERPLEXITYAI QWEN REPLICATE SAMBANOVA TOGETHER TOGETHERAI XAI ZAI ZHIPU"
)
MODEL_PROVIDERS = (
    *(*_CLAUDE, *_OPENAI, *_GEMINI, *_AZURE_OPENAI),
    *("AWS_BEARER_TOKEN_BEDROCK", "HF_TOKEN", "OPENCODE_*", "AIDER_*"),
    *(f"{vendor}_API_*" for vendor in _VENDORS.split()),
)
# Those whose variables do not start with the provider's name.
_OPENCODE_PROVIDERS = {
    "amazon-bedrock": _AWS,
    "azure": _AZURE_OPENAI,
    "github-copilot": ("GITHUB_TOKEN",),
    "google": _GEMINI,
    "google-vertex": _GOOGLE_CLOUD,
    "google-vertex-anthropic": _GOOGLE_CLOUD,
    "huggingface": ("HF_TOKEN",),
}
_JSON_STRING = r'("(?:\\.|[^"\\])*")'


def of_command(agent: Agent) -> list[str]:
    """For a command or a hook. It may call any model, also by way of Claude Code on a cloud."""
    return [*MODEL_PROVIDERS, *_clouds(process.environment(agent.env))]


def of_cli(agent: Agent, folder: Path) -> list[str]:
    """For a CLI that starts in `folder`: those of the provider that it is set up for."""
    env = process.environment(agent.env, passing=["*"])
    return _BY_CLI[agent.cli or ""](agent, env, folder)


def cli_environment(agent: Agent, folder: Path) -> dict[str, str]:
    """The variables of a CLI that starts in `folder`."""
    return process.environment(agent.env, passing=of_cli(agent, folder))


def _claude(agent: Agent, env: Env, folder: Path) -> list[str]:
    named: list[str] = []
    for _, settings in settings_layers(Setup("claude", agent.args, env, folder)):
        env = {**env, **_table(settings.get("env"))}
        named += re.findall(r"(?:\$\{?|printenv )(\w+)", str(settings.get("apiKeyHelper", "")))
    return [*_CLAUDE, *_clouds(env), *named]


def _clouds(env: Env) -> list[str]:
    chosen = [name for name in _CLAUDE_CLOUDS if str(env.get(name, "")).lower() not in ("", "0", "false")]
    return [pattern for name in chosen for pattern in _CLAUDE_CLOUDS[name]]


def _codex(agent: Agent, env: Env, folder: Path) -> list[str]:
    settings: dict[str, Any] = {}
    with suppress(PairmarkError):  # the check of its login names that fault
        settings = user_settings(env, agent.args)
    arguments = " ".join(agent.args)
    overrides = re.findall(r"model_provider\s*=\W*([\w-]+)", arguments)
    chosen = overrides[-1] if overrides else settings.get("model_provider")
    provider = _table(_table(settings.get("model_providers")).get(chosen or ""))
    named = [provider.get("env_key"), *_table(provider.get("env_http_headers")).values()]
    named += re.findall(r"env_key\W+(\w+)", arguments)
    for headers in re.findall(r"env_http_headers(\s*=\s*\{[^}]*|\.\S+)", arguments):
        named += re.findall(r"=\W*(\w+)", headers.lstrip("= "))
    return [*_OPENAI, *(_AWS if chosen == "amazon-bedrock" else ()), *_texts(named)]


def _gemini(agent: Agent, env: Env, folder: Path) -> list[str]:
    return [*_GEMINI, *_GOOGLE_CLOUD]


def _opencode(agent: Agent, env: Env, folder: Path) -> list[str]:
    home = Path(env.get("HOME") or Path.home())
    places = [Path(env.get("XDG_CONFIG_HOME") or home / ".config", "opencode")]
    places += [place / below for place in (*reversed(folder.parents), folder) for below in ("", ".opencode")]
    files = [place / name for place in places for name in ("config.json", "opencode.json", "opencode.jsonc")]
    texts = [_text(file) for file in (Path(env.get("OPENCODE_CONFIG", "")), *files)]
    layers = [_jsonc(text) for text in (*texts, env.get("OPENCODE_CONFIG_CONTENT", "")) if text]

    named = []
    for layer in layers:
        named += re.findall(r"\{env:(\w+)\}", json.dumps(layer.get("provider")))
        for provider in _table(layer.get("provider")).values():
            named += _texts(_table(provider).get("env") or ())
    models = re.findall(r'"(?:small_)?model": "([\w.-]+)/', json.dumps(layers))
    models += re.findall(r"(?:^| )(?:-m |--model[ =])([\w.-]+)/", " ".join(agent.args))
    providers = {*models, *([agent.model.partition("/")[0]] if agent.model else [])}
    if not providers:  # it chooses among those that it has a key for
        return [*MODEL_PROVIDERS, *named]
    listed = _object(_text(Path(env.get("XDG_CACHE_HOME") or home / ".cache", "opencode/models.json")))
    for provider in sorted(providers):
        vendor = provider.partition("-")[0].upper()
        named += _OPENCODE_PROVIDERS.get(provider, [f"{vendor}_*", f"{vendor.removesuffix('AI')}_API_KEY"])
        named += _texts(_table(listed.get(provider)).get("env") or ())
    return ["OPENCODE_*", *named]


_BY_CLI: dict[str, Callable[[Agent, Env, Path], list[str]]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
}


def _text(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig", errors="replace")
    except OSError:
        return ""


def _jsonc(text: str) -> dict[str, Any]:
    """The object in JSON that may have comments and trailing commas."""
    text = re.sub(rf"(?s){_JSON_STRING}|//[^\n]*|/\*.*?\*/", r"\1", text)
    return _object(re.sub(rf"{_JSON_STRING}|,(?=\s*[}}\]])", r"\1", text))


def _object(text: str) -> dict[str, Any]:
    try:
        return _table(json.loads(text))
    except ValueError:
        return {}


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _texts(values: Iterable[object]) -> list[str]:
    return [value for value in values if isinstance(value, str)]
