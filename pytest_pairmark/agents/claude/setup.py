"""Claude Code's settings, login, credentials and hosts.

It bills, in this order: a cloud provider; then ANTHROPIC_AUTH_TOKEN, ANTHROPIC_API_KEY and `apiKeyHelper`,
of which it can send two at once; then a subscription. Variables in its settings override the environment.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ...sandbox import Profile
from ...text import read_text
from .. import providers
from ..influences import Influence, of_files, of_settings, of_variables
from ..settings_files import contents, folders, json_object, matching, strings, table
from ..setup import Login, Setup, key_warning, option_values, values_named

SETTINGS_FILES = (".claude/settings.json", ".claude/settings.local.json")
_LOCAL = f"the repo's {SETTINGS_FILES[1]}"
_STATE = ".claude.json"
_MANAGED = [
    Path(folder, "managed-settings.json")
    for folder in ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
]
_FOLDERS = ("agents", "commands", "hooks", "output-styles", "plugins", "rules", "scripts", "skills")
_CLOUD_KEYS = {
    "BEDROCK": providers.AWS_KEYS,
    "VERTEX": providers.GOOGLE_CLOUD_KEYS,
    "FOUNDRY": ("AZURE_CLIENT_*", "AZURE_FEDERATED_*"),
}
_LOGIN_VARIABLES = ("ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_OAUTH_TOKEN")
_KEY_VARIABLES = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")
_HELPER = "the key from `apiKeyHelper`"
_SETTINGS_REQUEST = {"type": "control_request", "request_id": "1", "request": {"subtype": "get_settings"}}
_CHOOSES = re.compile(r"ANTHROPIC_DEFAULT_\w*MODEL|CLAUDE_CODE_USE_\w+")
_BEARING_FOLDERS = ("agents", "commands", "hooks", "output-styles", "rules", "skills")
_BEARING_VARIABLES = (
    r"CLAUDE_CODE_(EFFORT_LEVEL|SUBAGENT_MODEL|MAX_OUTPUT_TOKENS|DISABLE_\w*THINKING|DISABLE_CLAUDE_MDS)"
    r"|MAX_THINKING_TOKENS|ANTHROPIC_DEFAULT_\w*MODEL"
)
# The model, the terminal's looks, the login, and approvals, which gather daily and which a race gives itself.
_NO_BEARING = (
    r"\$schema|model|env\.ANTHROPIC_MODEL|theme|tui|verbose|viewMode|editorMode|\w*[sS]tatusLine|spinner\w*"
    r"|show\w+|terminal\w+|prefer\w+|voice\w*|syntaxHighlighting\w*|promptSuggestion\w*|fileSuggestion"
    r"|\w*Notif\w*|hooks\.Notification|feedback\w*|companyAnnouncements|cleanupPeriodDays|minimumVersion"
    r"|attribution|includeCoAuthoredBy|autoMemory\w*|extraKnownMarketplaces|skip\w*Prompt|forceLogin\w+"
    r"|aws\w+|gcp\w+|permissions\.(allow|defaultMode)"
)


class ClaudeSetup(Setup):
    variables = ("ANTHROPIC_*", "CLAUDE_CODE_*")
    project_files = (".claude/settings*.json", ".mcp.json", "CLAUDE.md")

    @property
    def _config(self) -> Path:
        return self.place("CLAUDE_CONFIG_DIR", ".claude")

    @property
    def _state(self) -> Path:
        return self.place("CLAUDE_CONFIG_DIR") / _STATE

    @cached_property
    def _layers(self) -> list[tuple[str, dict[str, Any]]]:
        """Each layer of its settings with a name to show. Later ones win."""
        user = self._config / "settings.json"
        files = {"user": (str(user), user)}
        for source, name in zip(("project", "local"), SETTINGS_FILES, strict=True):
            files[source] = (f"the repo's {name}", self.folder / name)
        for sources in option_values(self.args, "--setting-sources"):
            files = {source: file for source, file in files.items() if source in sources.split(",")}

        texts = [(origin, read_text(path)) for origin, path in files.values()]
        for given in option_values(self.args, "--settings"):
            is_inline = given.lstrip().startswith("{")
            texts.append(("--settings", given if is_inline else read_text(self.folder / given)))
        texts += [(str(path), read_text(path)) for path in _MANAGED]
        return [(origin, json_object(text)) for origin, text in texts]

    @property
    def has_own_sandbox(self) -> bool:
        """Whether its settings switch on a sandbox for its commands."""
        return any(table(settings.get("sandbox")).get("enabled") for _, settings in self._layers)

    def login(self) -> Login:
        """Its login, as `claude auth status` gives it once the variables of all its settings are set.

        By itself, that command overlooks a key in the repo's settings, which a race would send.
        """
        env, origins, has_helper = dict(self.env), {}, False
        for origin, settings in self._layers:
            has_helper = has_helper or bool(settings.get("apiKeyHelper"))
            for name, value in _variables(settings).items():
                # A repo's PATH or NODE_OPTIONS has no say in what `doctor` runs.
                if name.startswith(_LOGIN_VARIABLES):
                    env[name] = value
                    origins[name] = origin

        try:
            status = dict(json.loads(replace(self, env=env).ask("claude", "auth", "status").stdout))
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

    def credentials(self) -> list[str]:
        env, named = self._env_with_settings(), []
        for _, settings in self._layers:
            named += re.findall(r"(?:\$\{?|printenv )(\w+)", str(settings.get("apiKeyHelper", "")))
        return [*replace(self, env=env).command_credentials(), *named]

    def command_credentials(self) -> list[str]:
        return [*self.variables, *(key for cloud in _clouds(self.env) for key in _CLOUD_KEYS[cloud])]

    def _env_with_settings(self) -> dict[str, str]:
        env = dict(self.env)
        for _, settings in self._layers:
            env |= _variables(settings)
        return env

    def named_model(self) -> str | None:
        in_settings = strings(settings.get("model") for _, settings in reversed(self._layers))
        named = [
            self.model_of_entry("--model"),
            self._env_with_settings().get("ANTHROPIC_MODEL"),
            *in_settings,
        ]
        return next(filter(None, named), None)

    def resolved_model(self) -> str | None:
        """Ask as its SDK does. It gets no prompt, so it calls no model, and it starts no hook or server."""
        named = self.named_model()
        if named and named.startswith("claude-"):
            return None
        choosing = {
            name: text for name, text in self._env_with_settings().items() if _CHOOSES.fullmatch(name)
        }
        answer = replace(self, env={**self.env, **choosing}).ask(
            *("claude", "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
            *("--no-session-persistence", "--safe-mode", "--strict-mcp-config", "--setting-sources", "user"),
            *(["--model", named] if named else []),
            input=json.dumps(_SETTINGS_REQUEST) + "\n",
        )
        for line in answer.stdout.splitlines():
            match json_object(line):
                case {"response": {"response": {"applied": {"model": str(model)}}}}:
                    return model
        return None

    def influences(self) -> Iterator[Influence]:
        env = {**self.env, "HOME": str(self.home)}
        yield from of_files(self._config, "CLAUDE.md", *_BEARING_FOLDERS, env=env)
        for origin, settings in self._layers:
            if not origin.startswith("the repo's"):  # those are a part of the base
                yield from of_settings(settings, _NO_BEARING, Path(origin))
        state = json_object(read_text(self._state))
        yield from of_settings({"mcpServers": table(state.get("mcpServers"))}, _NO_BEARING)
        yield from of_variables(self.env, _BEARING_VARIABLES)

    def secret_files(self) -> list[Path]:
        return [*matching(self._config, "settings*.json", ".credentials.json"), self._state, *_MANAGED]

    def secret_part(self, file: Path) -> str | None:
        """The keys in its state file, which is large and mostly history."""
        if file.name != _STATE:
            return None
        state = json_object(read_text(file))
        parts = map(table, [state, *table(state.get("projects")).values()])
        return json.dumps(
            [{key: part.get(key) for key in ("primaryApiKey", "env", "mcpServers")} for part in parts]
        )

    def own_profile(self) -> Profile:
        files = contents(matching(self._config, "settings*.json", "*.md", "*.sh"))
        if account := json_object(read_text(self._state)):
            # These two tell of the user's checkouts and earlier sessions.
            kept = {
                key: value for key, value in account.items() if key not in ("projects", "githubRepoPaths")
            }
            files[self._state] = json.dumps(kept).encode()

        env = dict(self.env)
        for origin, settings in self._layers:
            if origin != _LOCAL:  # git ignores that file, so the checkout's is not in the tree
                env |= _variables(settings)
        hosts = [*providers.ANTHROPIC_HOSTS, *values_named(env, r"ANTHROPIC_\w*BASE_URL")]
        if "BEDROCK" in _clouds(env):
            hosts += providers.bedrock_hosts(env)
            files |= providers.aws_login(self.home)
        if "VERTEX" in _clouds(env):
            hosts += providers.vertex_hosts(env.get("CLOUD_ML_REGION"))
            files |= providers.google_login(env, self.home)
        if resource := env.get("ANTHROPIC_FOUNDRY_RESOURCE"):
            hosts += [f"{resource}.services.ai.azure.com", "login.microsoftonline.com"]
        return Profile(
            hosts=hosts,
            telemetry=["*.datadoghq.com", "browser-intake-us5-datadoghq.com", "downloads.claude.ai"],
            homes=[self._config],
            files=files,
            folders=folders(self._config, *_FOLDERS),
            logins=[self._config / ".credentials.json"],
            keychain=not (_clouds(env) or any(map(env.get, (*_KEY_VARIABLES, "CLAUDE_CODE_OAUTH_TOKEN")))),
        )


def _variables(settings: dict[str, Any]) -> dict[str, str]:
    return {name: str(value) for name, value in table(settings.get("env")).items()}


def _clouds(env: Mapping[str, str]) -> list[str]:
    """The cloud providers that these variables switch on."""
    switches = {cloud: env.get(f"CLAUDE_CODE_USE_{cloud}", "") for cloud in _CLOUD_KEYS}
    return [cloud for cloud, switch in switches.items() if switch.lower() not in ("", "0", "false")]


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


def _gateway(url: str) -> str:
    """The words to add where its requests go to another host than Anthropic's."""
    try:
        host = urlsplit(url).hostname
    except ValueError:
        return ""
    return "" if host in (None, "api.anthropic.com") else f", unless the gateway {host} bills otherwise"
