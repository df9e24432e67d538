"""The user's model and provider for Codex. A judge ignores config.toml, so they are passed again."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...errors import PairmarkError
from ..login import option_values

_KEPT = (
    "chatgpt_base_url",
    "cli_auth_credentials_store",
    "forced_chatgpt_workspace_id",
    "forced_login_method",
    "model",
    "model_catalog_json",
    "model_context_window",
    "model_provider",
    "model_providers",
    "model_reasoning_effort",
    "model_reasoning_summary",
    "model_verbosity",
    "openai_base_url",
    "oss_provider",
    "service_tier",
)
_PROFILE_FLAGS = ("-p", "--profile")


def codex_home(env: Mapping[str, str]) -> Path:
    """The folder of its settings, login and transcripts."""
    return Path(env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home(), ".codex"))


def user_settings(env: Mapping[str, str], args: Sequence[str]) -> dict[str, Any]:
    """The settings that choose the model and provider, with those of the profile in use."""
    home = codex_home(env)
    settings = _read(home / "config.toml")
    named = option_values(args, *_PROFILE_FLAGS)
    profile = named[0] if named else settings.get("profile")
    if profile:
        layer = settings.get("profiles", {}).get(profile, {}) | _read(home / f"{profile}.config.toml")
        providers = settings.get("model_providers", {}) | layer.get("model_providers", {})
        settings |= layer
        if providers:
            settings["model_providers"] = providers
    return {key: settings[key] for key in _KEPT if key in settings}


def without_profile(args: Sequence[str]) -> list[str]:
    """The arguments less a profile, which would bring its MCP servers and hooks along with its model."""
    for index, arg in enumerate(args):
        flag, _, joined = arg.partition("=")
        if flag in _PROFILE_FLAGS:
            length = 1 if joined else 2
            return [*args[:index], *args[index + length :]]
    return list(args)


def as_arguments(settings: Mapping[str, Any]) -> tuple[list[str], dict[str, str]]:
    """The `-c` options, and variables for the secrets among them, which `ps` would show to everyone."""
    args: list[str] = []
    env: dict[str, str] = {}
    for key, value in settings.items():
        if key != "model_providers":
            args += ["-c", f"{key}={_toml(value)}"]
    for name, provider in settings.get("model_providers", {}).items():
        args += ["-c", f"model_providers.{name}={_toml(_without_secrets(provider, env))}"]
    return args, env


def _without_secrets(given: Mapping[str, Any], env: dict[str, str]) -> dict[str, Any]:
    """A provider that names a variable in place of each secret. The variables are added to `env`."""

    def variable_for(secret: str) -> str:
        name = f"PAIRMARK_CODEX_SECRET_{len(env)}"
        env[name] = secret
        return name

    provider = dict(given)
    token = provider.pop("experimental_bearer_token", None)
    if token:
        provider.setdefault("env_key", variable_for(token))
    headers = {key: variable_for(text) for key, text in provider.pop("http_headers", {}).items()}
    if headers:
        provider["env_http_headers"] = headers | provider.get("env_http_headers", {})
    return provider


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig")) if path.is_file() else {}
    except (OSError, ValueError) as error:
        raise PairmarkError(f"Codex's settings in {path} cannot be read ({error}): fix that file") from None


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = [f"{_toml(key)} = {_toml(item)}" for key, item in value.items()]
        return "{" + ", ".join(pairs) + "}"
    return json.dumps(value, ensure_ascii=False)
