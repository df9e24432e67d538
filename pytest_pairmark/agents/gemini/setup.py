"""Gemini CLI's settings, login, credentials and hosts.

It bills the kind of login that its settings select. Only where they select none do variables choose.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ...sandbox import Profile
from ...text import read_text
from .. import providers
from ..influences import Influence, of_files, of_settings, of_variables
from ..settings_files import contents, folders, json_object, matching, plain_json, strings, table
from ..setup import Login, Setup, key_warning, values_named

_HOSTS = ("generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "www.googleapis.com")
_FILES = ("settings.json", "google_accounts.json", "gemini-credentials.json", "installation_id", ".env")
_FOLDERS = ("agents", "commands", "extensions", "policies", "skills")
_MEMORIES = re.compile(rb"(?ms)^## Gemini Added Memories.*?(?=^## |\Z)")  # of earlier sessions
_SYSTEM_FOLDERS = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli")
_STATE = "not checked (it has no command for that)"
_KEY = "GEMINI_API_KEY"
_PROJECT_VARIABLES = ("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID")  # a licence comes with a project
_NEEDS_A_LICENCE = (
    "gemini serves a Google login only with a Code Assist licence, and GOOGLE_CLOUD_PROJECT names no project "
    "for one. Free, Pro and Ultra accounts have moved to Antigravity CLI: use a paid API key or Vertex AI"
)
_PAYERS = {
    "oauth-personal": "your Google account",
    "vertex-ai": "your Vertex AI account",
    "compute-default-credentials": "this machine's Google Cloud account",
    "cloud-shell": "this machine's Google Cloud account",
}
# Its settings may hold comments, so they are searched and not parsed.
_SELECTED = re.compile(r'^(?!\s*(?://|/?\*)).*?"selectedType"\s*:\s*"([^"]+)"', re.MULTILINE)
# The model, the terminal's looks, the login, and approvals, which a race gives itself.
_NO_BEARING = (
    r"\$schema|model\.name|ui|ide|output|privacy|security\.(auth|folderTrust)|tools\.allowed"
    r"|general\.(vimMode|preferredEditor|\w*Notification\w*|sessionRetention|defaultApprovalMode|checkpointing)"
)
_ASSIGNMENT = re.compile(r"""^\s*(?:export\s+)?(\w+)\s*=[ \t]*["']?([^\s"'#]*)""", re.MULTILINE)


class GeminiSetup(Setup):
    variables = providers.GOOGLE_AI_KEYS
    project_files = (".gemini/settings.json", "GEMINI.md")
    aliases = ("auto", "auto-gemini-2.5", "auto-gemini-3", "pro", "flash", "flash-lite")

    @property
    def _config(self) -> Path:
        return self.place("GEMINI_CLI_HOME") / ".gemini"

    def _env_with(self, dotenv: str) -> dict[str, str]:
        return {**dict(_ASSIGNMENT.findall(dotenv)), **self.env}

    def login(self) -> Login:
        """Its login, from its settings, the nearest `.env` file and the environment."""
        places = (self.folder, *self.folder.parents, self._config.parent)
        dotenvs = (read_text(place / name) for place in places for name in (".gemini/.env", ".env"))
        env = self._env_with(next(filter(None, dotenvs), ""))
        enforced = _selected_by_the_system(self.env)
        kind = enforced or _selected(self._config / "settings.json") or _chosen_by_variables(env)

        if not enforced and _selected(self.folder / ".gemini/settings.json") not in (None, kind):
            return Login(
                _STATE, doubt="the repo's settings select another login, which holds only if trusted"
            )
        if kind == "oauth-personal" and not any(map(env.get, _PROJECT_VARIABLES)):
            return Login(_STATE, _PAYERS[kind], warning=_NEEDS_A_LICENCE)
        if kind in _PAYERS:
            return Login(_STATE, _PAYERS[kind])
        if kind != "gemini-api-key":
            return Login(_STATE, doubt=f"its login is `{kind}`" if kind else "no login is selected")
        if self.env.get(_KEY):
            return Login(_STATE, f"the API key in {_KEY}", warning=key_warning("gemini", _KEY))
        if env.get(_KEY):
            payer = f"the API key that a .env file gives as {_KEY}"
            return Login(_STATE, payer, warning=f"gemini will bill {payer}, and not a subscription")
        return Login(_STATE, "the API key that it has stored")

    def credentials(self) -> list[str]:
        return [*self.variables, *providers.GOOGLE_CLOUD_KEYS]

    def named_model(self) -> str:
        files = (self.folder / ".gemini/settings.json", self._config / "settings.json")
        in_settings = strings(table(_read(file).get("model")).get("name") for file in files)
        variable = self._env_with(read_text(self._config / ".env")).get("GEMINI_MODEL")
        return next(filter(None, [self.model_of_entry("-m", "--model"), variable, *in_settings]), "auto")

    def influences(self) -> Iterator[Influence]:
        env, file = {**self.env, "HOME": str(self.home)}, self._config / "settings.json"
        settings = _read(file)
        named = table(settings.get("context")).get("fileName") or "GEMINI.md"
        yield from of_files(self._config, *strings(named if isinstance(named, list) else [named]), env=env)
        yield from of_files(self._config, "agents", "extensions", "skills", env=env)
        yield from of_files(self.home, ".agents/skills", env=env)
        yield from of_settings(settings, _NO_BEARING, file)
        yield from of_variables(self.env, "GEMINI_SYSTEM_MD")

    def secret_files(self) -> list[Path]:
        return matching(self._config, "*.json", ".env")

    def own_profile(self) -> Profile:
        files = contents(matching(self._config, *_FILES))
        for path, instructions in contents([self._config / "GEMINI.md"]).items():
            files[path] = _MEMORIES.sub(b"", instructions)
        env = self._env_with(read_text(self._config / ".env"))
        hosts = [*_HOSTS, *providers.GOOGLE_LOGIN_HOSTS]
        hosts += values_named(env, r"GOOGLE_\w+_BASE_URL|CODE_ASSIST_ENDPOINT")
        if env.get("GOOGLE_CLOUD_LOCATION") or env.get("GOOGLE_GENAI_USE_VERTEXAI"):
            hosts += providers.vertex_hosts(env.get("GOOGLE_CLOUD_LOCATION"))
            files |= providers.google_login(env, self.home)
        return Profile(
            hosts=hosts,
            telemetry=["play.googleapis.com"],
            homes=[self._config],
            files=files,
            folders=folders(self._config, *_FOLDERS) + folders(self.home, ".agents"),
            logins=[self._config / "oauth_creds.json"],
        )


def _read(settings: Path) -> dict[str, Any]:
    return json_object(plain_json(read_text(settings)))


def _selected_by_the_system(env: Mapping[str, str]) -> str | None:
    named = env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
    if named:
        return _selected(Path(named))
    linux, macos = (_selected(Path(folder, "settings.json")) for folder in _SYSTEM_FOLDERS)
    return linux or macos


def _selected(settings: Path) -> str | None:
    found = _SELECTED.search(read_text(settings))
    return found[1] if found else None


def _chosen_by_variables(env: Mapping[str, str]) -> str | None:
    if env.get("GOOGLE_GENAI_USE_GCA") == "true":
        return "oauth-personal"
    if env.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        return "vertex-ai"
    if env.get("GOOGLE_GEMINI_BASE_URL"):
        return "gateway"
    if env.get(_KEY):
        return "gemini-api-key"
    if "true" in (env.get("CLOUD_SHELL"), env.get("GEMINI_CLI_USE_COMPUTE_ADC")):
        return "compute-default-credentials"
    return None
