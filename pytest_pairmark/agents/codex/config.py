"""The user's model and provider as arguments, for a judge: it ignores config.toml."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from .setup import PROFILE_FLAGS


def without_profile(args: Sequence[str]) -> list[str]:
    """The arguments less a profile, which would bring its MCP servers and hooks along with its model."""
    for index, arg in enumerate(args):
        flag, _, joined = arg.partition("=")
        if flag in PROFILE_FLAGS:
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


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = [f"{_toml(key)} = {_toml(item)}" for key, item in value.items()]
        return "{" + ", ".join(pairs) + "}"
    return json.dumps(value, ensure_ascii=False)
