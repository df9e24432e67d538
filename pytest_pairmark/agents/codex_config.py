"""The user's model and provider for Codex. A judge ignores config.toml, so they are passed again."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import PairmarkError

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


def user_settings(env: Mapping[str, str], args: Sequence[str]) -> dict[str, Any]:
    home = Path(env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home(), ".codex"))
    settings = _read(home / "config.toml")
    if profile := _profile(args)[0] or settings.get("profile"):
        layer = settings.get("profiles", {}).get(profile, {}) | _read(home / f"{profile}.config.toml")
        providers = settings.get("model_providers", {}) | layer.get("model_providers", {})
        settings |= layer | ({"model_providers": providers} if providers else {})
    return {key: settings[key] for key in _KEPT if key in settings}


def without_profile(args: Sequence[str]) -> list[str]:
    """A profile would bring its MCP servers and hooks along with its model."""
    return _profile(args)[1]


def as_arguments(settings: Mapping[str, Any]) -> tuple[list[str], dict[str, str]]:
    """The `-c` options, and variables for the secrets among them, which `ps` would show to everyone."""
    env: dict[str, str] = {}

    def variable(secret: str) -> str:
        env[name := f"PAIRMARK_CODEX_SECRET_{len(env)}"] = secret
        return name

    values = {key: value for key, value in settings.items() if key != "model_providers"}
    for name, given in settings.get("model_providers", {}).items():
        values[f"model_providers.{name}"] = provider = dict(given)
        if token := provider.pop("experimental_bearer_token", None):
            provider.setdefault("env_key", variable(token))
        if headers := {key: variable(text) for key, text in provider.pop("http_headers", {}).items()}:
            provider["env_http_headers"] = headers | provider.get("env_http_headers", {})
    return [part for key, value in values.items() for part in ("-c", f"{key}={_toml(value)}")], env


def _profile(args: Sequence[str]) -> tuple[str | None, list[str]]:
    """The profile that the arguments name, and the other arguments."""
    for index, arg in enumerate(args):
        flag, _, joined = arg.partition("=")
        if flag in _PROFILE_FLAGS and (joined or args[index + 1 :]):
            return joined or args[index + 1], [*args[:index], *args[index + (1 if joined else 2) :]]
    return None, list(args)


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig")) if path.is_file() else {}
    except (OSError, ValueError) as error:
        raise PairmarkError(f"Codex's settings in {path} cannot be read ({error}): fix that file") from None


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
