"""Codex's settings, login, credentials and hosts.

It bills, in this order: the provider in its settings; then CODEX_API_KEY; then its stored login. A repo's
settings cannot choose the provider.
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from ...errors import PairmarkError
from ...sandbox import Profile
from .. import providers
from ..influences import Influence, of_files, of_settings
from ..settings_files import contents, folders, json_object, matching, strings, table
from ..setup import Login, Setup, base_urls, key_warning, option_values, values_named

PROFILE_FLAGS = ("-p", "--profile")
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
# The model, the terminal's looks, the login, what it notes for itself, and what a race sets anyway.
_NO_BEARING = (
    r"model|model_providers|profiles?|projects|notice|tui|desktop|history|notify|analytics|feedback|file_opener"
    r"|hide_\w+|show_\w+|suppress_\w+|check_for_update\w*|disable_paste_burst|forced_\w+|windows\w*|log_dir"
    r"|approval_policy|approvals_reviewer|sandbox_mode|marketplaces|hooks\.state"
)


class CodexSetup(Setup):
    variables = ("OPENAI_*", "CODEX_*")
    project_files = (".codex/config.toml", ".codex/hooks.json")

    @property
    def config(self) -> Path:
        """The folder of its settings, login and transcripts."""
        return self.place("CODEX_HOME", ".codex")

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The settings that choose the model and provider."""
        return {key: self._all_settings[key] for key in _KEPT if key in self._all_settings}

    @cached_property
    def _all_settings(self) -> dict[str, Any]:
        """Its settings, with those of the profile in use."""
        settings = _read(self.config / "config.toml")
        named = option_values(self.args, *PROFILE_FLAGS)
        profile = named[0] if named else settings.get("profile")
        if profile:
            layer = settings.get("profiles", {}).get(profile, {}) | _read(
                self.config / f"{profile}.config.toml"
            )
            defined = settings.get("model_providers", {}) | layer.get("model_providers", {})
            settings |= layer
            if defined:
                settings["model_providers"] = defined
        return settings

    def named_model(self) -> str | None:
        overrides = option_values(self.args, "-c", "--config")
        given = [found[1] for each in overrides if (found := re.match(r"model\s*=[\s\"']*([^\s\"']+)", each))]
        return self.model_of_entry("-m", "--model") or [self.settings.get("model"), *given][-1]

    def resolved_model(self) -> str | None:
        """Its default, which is the first model that its catalog lists. It has no aliases."""
        if self.named_model() or "--oss" in self.args:
            return None
        catalog = json_object(self.ask("codex", "debug", "models").stdout).get("models") or []
        listed = [model for model in map(table, catalog) if model.get("visibility") == "list"]
        return min(listed, key=lambda model: model.get("priority", 0)).get("slug") if listed else None

    def influences(self) -> Iterator[Influence]:
        names = ("AGENTS.md", "AGENTS.override.md", "hooks.json", "agents", "skills")
        yield from of_files(self.config, *names, env=self.env)
        yield from of_files(self.home, ".agents/skills", env=self.env)
        settings = self._all_settings
        yield from of_settings(settings, _NO_BEARING, *matching(self.config, "*config.toml"))
        for key, file in settings.items():
            if key.endswith("instructions_file") and isinstance(file, str):
                yield from of_files(self.config, str(Path(file).expanduser()), env=self.env)

    def _provider(self) -> tuple[str, dict[str, Any]]:
        """The name of the provider in use, and its table in the settings."""
        overrides = re.findall(r"model_provider\s*=\W*([\w.-]+)", " ".join(self.args))
        name = overrides[-1] if overrides else str(self.settings.get("model_provider", "openai"))
        return name, table(table(self.settings.get("model_providers")).get(name))

    def login(self) -> Login:
        """Its login, from its settings, the entry's arguments and `codex login status`."""
        provider, details = self._provider()
        if "--oss" in self.args:
            return Login("uses a local model", "nobody")
        has_own_key = "env_key" in details or "experimental_bearer_token" in details
        borrows_the_login = details.get("requires_openai_auth") and not has_own_key
        if provider != "openai" and not borrows_the_login:
            return Login(f"uses the provider {provider}", f"the provider {provider}")

        if self.env.get("CODEX_API_KEY"):
            warning = key_warning("codex", "CODEX_API_KEY")
            return Login("has a key", "the API key in CODEX_API_KEY", warning=warning)
        answer = self.ask("codex", "login", "status")
        if answer.returncode:
            # It says so even where it can work, so this stops no race.
            return Login("not logged in", warning="codex says that it is not logged in: run `codex login`")
        if "api key" in answer.stderr.lower():
            return Login("logged in", "an API key")
        if "chatgpt" in answer.stderr.lower():
            return Login("logged in", "your subscription")
        return Login("logged in", doubt="that way to log in is new to pairmark")

    def credentials(self) -> list[str]:
        try:
            provider, details = self._provider()
        except PairmarkError:  # the check of its login names that fault
            provider, details = "openai", {}
        arguments = " ".join(self.args)
        named = strings([details.get("env_key"), *table(details.get("env_http_headers")).values()])
        named += re.findall(r"env_key\W+(\w+)", arguments)
        for headers in re.findall(r"env_http_headers(\s*=\s*\{[^}]*|\.\S+)", arguments):
            named += re.findall(r"=\W*(\w+)", headers.lstrip("= "))
        return [*self.variables, *(providers.AWS_KEYS if provider == "amazon-bedrock" else ()), *named]

    def secret_files(self) -> list[Path]:
        return matching(self.config, "*config.toml", "auth.json", ".credentials.json", ".env")

    def own_profile(self) -> Profile:
        provider, details = self._provider()
        hosts = [*providers.OPENAI_HOSTS, *values_named(self.env, "OPENAI_BASE_URL|CODEX_OSS_BASE_URL")]
        hosts += strings(
            [details.get("base_url"), *map(self.settings.get, ("openai_base_url", "chatgpt_base_url"))]
        )
        hosts += base_urls(" ".join(self.args))
        if "--oss" in self.args or provider in ("ollama", "lmstudio"):
            hosts += ["localhost:11434", "localhost:1234"]  # where those two listen
        names = ("*config.toml", "AGENTS*.md", "hooks.json", "models*.json", ".env")
        return Profile(
            hosts=hosts,
            telemetry=["ab.chatgpt.com"],
            homes=[self.config],
            files=contents(matching(self.config, *names)),
            folders=folders(self.config, "agents", "plugins", "rules", "skills")
            + folders(self.home, ".agents"),
            logins=[self.config / "auth.json"],
        )


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig")) if path.is_file() else {}
    except (OSError, ValueError) as error:
        raise PairmarkError(f"Codex's settings in {path} cannot be read ({error}): fix that file") from None
