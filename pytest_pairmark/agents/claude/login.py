"""Who pays for Claude Code.

Its order is: a cloud provider; then ANTHROPIC_AUTH_TOKEN, ANTHROPIC_API_KEY and `apiKeyHelper`, of which it
can send two at once; then a subscription. Variables in its settings override the environment.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..login import Login, Setup, key_warning, option_values

SETTINGS_FILES = (".claude/settings.json", ".claude/settings.local.json")
_MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_LOGIN_VARIABLES = ("ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_OAUTH_TOKEN")
_KEY_VARIABLES = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")
_HELPER = "the key from `apiKeyHelper`"


def login(setup: Setup) -> Login:
    """Its login, as `claude auth status` gives it once the variables of all its settings are set."""
    # By itself, that command overlooks a key in the repo's settings, which a race would send.
    env, origins, has_helper = dict(setup.env), {}, False
    for origin, settings in settings_layers(setup):
        has_helper = has_helper or bool(settings.get("apiKeyHelper"))
        for name, value in _login_variables(settings).items():
            env[name] = value
            origins[name] = origin

    try:
        status = dict(json.loads(replace(setup, env=env).ask("auth", "status").stdout))
    except (TypeError, ValueError):
        return Login("unknown", warning="`claude auth status` gave no answer: is it up to date?")
    if not status.get("loggedIn") and not has_helper:
        return Login("not logged in", problem="claude is not logged in: run `claude auth login`")

    method = str(status.get("authMethod"))
    state = f"logged in ({method})"
    provider = status.get("apiProvider") or "firstParty"
    if provider != "firstParty":
        return Login(state, f"your {provider} account")

    keys = [name for name in _KEY_VARIABLES if env.get(name)]
    if has_helper or method == "api_key_helper":
        keys.append(_HELPER)
    if keys:
        return _by_key(state, keys, origins)
    if status.get("apiKeySource") or "key" in method.lower():
        return Login(state, "an API key")
    if method in ("claude.ai", "oauth_token"):
        return Login(state, "your subscription" + _gateway(env.get("ANTHROPIC_BASE_URL", "")))
    return Login(state, doubt="that way to log in is new to pairmark")


def _by_key(state: str, keys: list[str], origins: dict[str, str]) -> Login:
    """The login where one or more keys come before a subscription."""
    if len(keys) > 1:
        doubt = f"it has both {' and '.join(keys)}"
        warning = f"Cannot tell which key is billed for claude, as {doubt}. No subscription will be used"
        return Login(state, doubt=doubt, warning=warning)
    (key,) = keys
    if key != _HELPER and key not in origins:
        return Login(state, f"the API key in {key}", warning=key_warning("claude", key))
    payer = key if key == _HELPER else f"the API key that {origins[key]} gives as {key}"
    return Login(state, payer, warning=f"claude will bill {payer}, and not a subscription")


def settings_layers(setup: Setup) -> list[tuple[str, dict[str, Any]]]:
    """Each layer of its settings with a name to show. Later ones win."""
    user = Path(setup.env.get("CLAUDE_CONFIG_DIR") or setup.home / ".claude") / "settings.json"
    layers = {"user": (str(user), user)}
    for source, name in zip(("project", "local"), SETTINGS_FILES, strict=True):
        layers[source] = (f"the repo's {name}", setup.folder / name)
    for sources in option_values(setup.args, "--setting-sources"):
        layers = {source: layer for source, layer in layers.items() if source in sources.split(",")}

    found = [(origin, _read(path)) for origin, path in layers.values()]
    for given in option_values(setup.args, "--settings"):
        is_inline = given.lstrip().startswith("{")
        found.append(("--settings", _parse(given) if is_inline else _read(setup.folder / given)))
    for folder in _MANAGED_FOLDERS:
        managed = Path(folder, "managed-settings.json")
        found.append((str(managed), _read(managed)))
    return found


def _read(path: Path) -> dict[str, Any]:
    try:
        return _parse(path.read_text("utf-8-sig", errors="replace"))
    except OSError:
        return {}


def _parse(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text))
    except (TypeError, ValueError):
        return {}  # `claude -p` passes over such settings too


def _login_variables(settings: dict[str, Any]) -> dict[str, str]:
    """Only those that choose a login: a repo's PATH or NODE_OPTIONS has no say in what `doctor` runs."""
    variables = settings.get("env")
    if not isinstance(variables, dict):
        return {}
    return {name: str(value) for name, value in variables.items() if name.startswith(_LOGIN_VARIABLES)}


def _gateway(url: str) -> str:
    """The words to add where its requests go to another host than Anthropic's."""
    try:
        host = urlsplit(url).hostname
    except ValueError:
        return ""
    return "" if host in (None, "api.anthropic.com") else f", unless the gateway {host} bills otherwise"
