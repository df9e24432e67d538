"""Who pays for Gemini CLI.

The kind of login that its settings select comes first. Only where they select none do variables choose.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from ..login import Login, Setup, key_warning

SETTINGS_FILES = (".gemini/settings.json", ".gemini/.env", ".env")
_SYSTEM_FOLDERS = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli")
_STATE = "not checked (it has no command for that)"
_KEY = "GEMINI_API_KEY"
_PAYERS = {
    "oauth-personal": "your Google account",
    "vertex-ai": "your Vertex AI account",
    "compute-default-credentials": "this machine's Google Cloud account",
    "cloud-shell": "this machine's Google Cloud account",
}
# Its settings may hold comments, so they are searched and not parsed.
_SELECTED = re.compile(r'^(?!\s*(?://|/?\*)).*?"selectedType"\s*:\s*"([^"]+)"', re.MULTILINE)
_ASSIGNMENT = re.compile(r"""^\s*(?:export\s+)?(\w+)\s*=[ \t]*["']?([^\s"'#]*)""", re.MULTILINE)


def login(setup: Setup) -> Login:
    """Its login, from its settings, its `.env` file and the environment."""
    home = Path(setup.env.get("GEMINI_CLI_HOME") or setup.home)
    env_file = _env_file(setup.folder, home)
    env = {**dict(_ASSIGNMENT.findall(_text(env_file))), **setup.env}
    enforced = _selected_by_the_system(setup.env)
    kind = enforced or _selected(home / ".gemini/settings.json") or _chosen_by_variables(env)

    if not enforced and _selected(setup.folder / ".gemini/settings.json") not in (None, kind):
        return Login(_STATE, doubt="the repo's settings select another login, which holds only if trusted")
    if kind in _PAYERS:
        return Login(_STATE, _PAYERS[kind])
    if kind != "gemini-api-key":
        return Login(_STATE, doubt=f"its login is `{kind}`" if kind else "no login is selected")
    if setup.env.get(_KEY):
        return Login(_STATE, f"the API key in {_KEY}", warning=key_warning("gemini", _KEY))
    if env_file and env.get(_KEY):
        payer = f"the API key that a .env file gives as {_KEY}"
        return Login(_STATE, payer, warning=f"gemini will bill {payer}, and not a subscription")
    return Login(_STATE, "the API key that it has stored")


def _selected_by_the_system(env: Mapping[str, str]) -> str | None:
    named = env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
    if named:
        return _selected(Path(named))
    linux, macos = (_selected(Path(folder, "settings.json")) for folder in _SYSTEM_FOLDERS)
    return linux or macos


def _selected(settings: Path) -> str | None:
    found = _SELECTED.search(_text(settings))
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


def _env_file(folder: Path, home: Path) -> Path | None:
    """The one file of variables that it loads: the nearest."""
    for place in (folder, *folder.parents, home):
        for name in (".gemini/.env", ".env"):
            if _text(place / name):
                return place / name
    return None


def _text(path: Path | None) -> str:
    try:
        return path.read_text(errors="replace") if path else ""
    except OSError:
        return ""
