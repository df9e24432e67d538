"""OpenCode's settings, credentials and hosts. They follow from the providers of the models that it names."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...sandbox import Profile
from ...text import read_text
from .. import providers
from ..influences import Influence, of_files, of_settings
from ..settings_files import contents, folders, json_object, matching, named_by, plain_json, strings, table
from ..setup import Login, Setup, base_urls, option_values, values_named

# The providers whose address is in its code and not in its list of models.
_HOSTS = {
    "anthropic": providers.ANTHROPIC_HOSTS,
    "cerebras": ("api.cerebras.ai",),
    "github-copilot": ("*.githubcopilot.com",),
    "google": ("generativelanguage.googleapis.com",),
    "groq": ("api.groq.com",),
    "mistral": ("api.mistral.ai",),
    "openai": providers.OPENAI_HOSTS,
    "opencode": ("opencode.ai",),
    "openrouter": ("openrouter.ai",),
    "xai": ("api.x.ai",),
}
# The providers whose variables do not start with their name.
_KEYS = {
    "amazon-bedrock": providers.AWS_KEYS,
    "azure": providers.AZURE_OPENAI_KEYS,
    "github-copilot": ("GITHUB_TOKEN",),
    "google": providers.GOOGLE_AI_KEYS,
    "google-vertex": providers.GOOGLE_CLOUD_KEYS,
    "google-vertex-anthropic": providers.GOOGLE_CLOUD_KEYS,
    "huggingface": ("HF_TOKEN",),
}
_NAMES = ("config.json", "opencode.json", "opencode.jsonc")
_VARIABLE = re.compile(r"\{env:(\w+)\}")
# The model, the terminal's looks, and what it notes for itself.
_NO_BEARING = (
    r"\$schema|model|theme|tui|keybinds|layout|logLevel|username|share|autoshare|server|\w+_providers"
)


class OpenCodeSetup(Setup):
    variables = ("OPENCODE_*",)
    project_files = ("opencode.json*",)

    @property
    def data(self) -> Path:
        """The folder of its logins and sessions."""
        return self.place("XDG_DATA_HOME", ".local/share") / "opencode"

    @property
    def _config(self) -> Path:
        return self.place("XDG_CONFIG_HOME", ".config") / "opencode"

    @property
    def _cache(self) -> Path:
        return self.place("XDG_CACHE_HOME", ".cache") / "opencode"

    def _users_settings(self) -> list[Path]:
        return matching(self._config, "*.json", "*.jsonc") + named_by(self.env, "OPENCODE_CONFIG")

    def _layers(self, files: Iterable[Path]) -> list[str]:
        """The settings in these files and in the environment, each as plain JSON."""
        return [*map(plain_json, [*map(read_text, files), self.env.get("OPENCODE_CONFIG_CONTENT", "")])]

    def _expanded(self, layers: list[str]) -> str:
        return _VARIABLE.sub(lambda found: self.env.get(found[1], ""), "\n".join(layers))

    def _providers(self, layers: list[str]) -> set[str]:
        """The providers of the models that are named. With none, it takes any that it has a key for."""
        models = re.findall(r'"(?:small_)?model"\s*:\s*"([\w.-]+)/', self._expanded(layers))
        models += filter(None, [self.model, *option_values(self.args, "-m", "--model")])
        return {model.partition("/")[0] for model in models}

    def _listed(self) -> dict[str, Any]:
        """Its list of providers, as it last fetched it."""
        return json_object(read_text(self._cache / "models.json"))

    @property
    def _state(self) -> Path:
        return self.place("XDG_STATE_HOME", ".local/state") / "opencode"

    def named_model(self) -> str | None:
        """With none in its settings, it takes the one that the user chose last."""
        layers = self._layers(self._users_settings() + matching(self.folder, *self.project_files))
        in_settings = strings(json_object(self._expanded([each])).get("model") for each in reversed(layers))
        recent = map(table, json_object(read_text(self._state / "model.json")).get("recent") or ())
        chosen = [f"{each.get('providerID')}/{each.get('modelID')}" for each in recent]
        return next(filter(None, [self.model_of_entry("-m", "--model"), *in_settings, *chosen]), None)

    def influences(self) -> Iterator[Influence]:
        env, files = {**self.env, "HOME": str(self.home)}, self._users_settings()
        own = [f"{name}{plural}" for name in ("agent", "plugin", "skill", "tool") for plural in ("", "s")]
        yield from of_files(self._config, "AGENTS.md", *own, env=env)
        yield from of_files(self.home, ".agents/skills", ".claude/skills", env=env)
        if not (self._config / "AGENTS.md").exists():
            yield from of_files(self.home, ".claude/CLAUDE.md", env=env)
        files = [file for file in files if file.name in _NAMES or file.parent != self._config]
        for settings in map(json_object, self._layers(files)):
            yield from of_settings(settings, _NO_BEARING, *files)
            named = [
                name for name in strings(settings.get("instructions") or ()) if name.startswith(("/", "~/"))
            ]
            yield from of_files(self.home, *(name.removeprefix("~/") for name in named), env=env)

    def login(self) -> Login:
        doubt = "its provider's login may come from its settings, `opencode auth login` or a variable"
        return Login("not checked (it depends on the provider)", doubt=doubt)

    def credentials(self) -> list[str]:
        upward = [
            place / below for place in (self.folder, *self.folder.parents) for below in ("", ".opencode")
        ]
        files = [place / name for place in (self._config, *upward) for name in _NAMES]
        layers = self._layers([Path(self.env.get("OPENCODE_CONFIG", "")), *files])
        named = list(self.variables)
        for layer in layers:
            defined = table(json_object(layer).get("provider"))
            named += _VARIABLE.findall(json.dumps(defined))
            for details in defined.values():
                named += strings(table(details).get("env") or ())
        chosen = self._providers(layers)
        if not chosen:
            return [*providers.MODEL_KEYS, *named]
        listed = self._listed()
        for provider in sorted(chosen):
            vendor = provider.partition("-")[0].upper()
            named += _KEYS.get(provider, [f"{vendor}_*", f"{vendor.removesuffix('AI')}_API_KEY"])
            named += strings(table(listed.get(provider)).get("env") or ())
        return named

    def secret_files(self) -> list[Path]:
        named = Path(self.env.get("OPENCODE_CONFIG", ""))  # which may be relative
        return [*self._users_settings(), named, *matching(self.data, "*auth.json")]

    def own_profile(self) -> Profile:
        config, cache, login = self._config, self._cache, self.data / "auth.json"
        state = self._state
        files = contents([*self._users_settings(), *matching(config, "*.md", "*.lock"), state / "model.json"])
        files |= contents(matching(cache, "*.json", "version"))

        layers = self._layers(self._users_settings() + matching(self.folder, *self.project_files))
        chosen = self._providers(layers) or {*_HOSTS, *json_object(read_text(login))}
        hosts = ["models.opencode.ai", "models.dev", *base_urls(self._expanded(layers))]
        hosts += values_named(self.env, "(ANTHROPIC|OPENAI)_BASE_URL")
        listed = self._listed()
        for provider in sorted(chosen):
            hosts += strings([*_HOSTS.get(provider, ()), table(listed.get(provider)).get("api")])
        if "amazon-bedrock" in chosen:
            hosts += providers.bedrock_hosts(self.env)
            files |= providers.aws_login(self.home)
        if any(provider.startswith("google-vertex") for provider in chosen):
            hosts += providers.vertex_hosts(
                self.env.get("GOOGLE_CLOUD_LOCATION") or self.env.get("VERTEX_LOCATION")
            )
            files |= providers.google_login(self.env, self.home)
        shown = folders(config, "*") + folders(cache, "bin", "node_modules", "packages")
        return Profile(
            hosts=hosts,
            homes=[config, self.data, cache, state],
            files=files,
            folders=shown + folders(self.home, ".agents"),
            logins=[login],
        )
