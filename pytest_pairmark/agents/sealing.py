"""What each CLI needs in a seal: its provider's hosts, its login, and its settings without its history."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import process
from ..model import Agent
from ..sandbox import Host, Profile
from .codex.config import user_settings
from .named_files import named_files

Env = Mapping[str, str]

_ANTHROPIC = ("api.anthropic.com", "platform.claude.com", "console.anthropic.com")
_OPENAI = ("api.openai.com", "chatgpt.com", "auth.openai.com")
_GOOGLE_LOGIN = ("oauth2.googleapis.com", "sts.googleapis.com", "iamcredentials.googleapis.com")
_GEMINI = ("generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "www.googleapis.com")
_OLLAMA, _LM_STUDIO = "localhost:11434", "localhost:1234"
# Those whose address is in OpenCode's code and not in its list of models.
_OPENCODE_PROVIDERS = {
    "anthropic": _ANTHROPIC,
    "cerebras": ("api.cerebras.ai",),
    "github-copilot": ("*.githubcopilot.com",),
    "google": ("generativelanguage.googleapis.com",),
    "groq": ("api.groq.com",),
    "mistral": ("api.mistral.ai",),
    "openai": _OPENAI,
    "opencode": ("opencode.ai",),
    "openrouter": ("openrouter.ai",),
    "xai": ("api.x.ai",),
}
_BASE_URL = re.compile(r"""base_?url\\?["']?\s*[=:]\s*\\?["']?(https?://[^\s"'\\,]+)""", re.IGNORECASE)


def profile(agent: Agent, project: Path) -> Profile:
    """What the CLI of an entry needs. The settings in `project`, the checkout, may name a provider."""
    env = process.environment(agent.env, passing=["*"])
    home = Path(env.get("HOME") or Path.home())
    own = _PROFILES[agent.cli or ""](agent, env, home, project)
    arguments = {home / "arguments": "\n".join(agent.args).encode(), **_files_in_arguments(agent)}
    variables = {**env, "HOME": str(home)}
    named = named_files({**own.files, **arguments}, variables, project)
    by_project = named_files(_contents(project, *_PROJECT_SETTINGS[agent.cli or ""]), variables, project)
    outside = [path for path in by_project.read if not path.is_relative_to(project)]  # a tree has the rest
    needs = [*_files_in_arguments(agent), *named.read, *outside]
    return replace(
        own,
        files={**dict.fromkeys(named.written, b""), **own.files},
        needs=[path for path in needs if path not in (*own.files, *own.logins)],
    )


def _claude(agent: Agent, env: Env, home: Path, project: Path) -> Profile:
    config = Path(env.get("CLAUDE_CONFIG_DIR") or home / ".claude")
    files = _contents(config, "settings*.json", "*.md", "*.sh")
    state = (config if env.get("CLAUDE_CONFIG_DIR") else home) / ".claude.json"
    if account := _json(state):
        # These two tell of the user's checkouts and earlier sessions.
        kept = {key: value for key, value in account.items() if key not in ("projects", "githubRepoPaths")}
        files[state] = json.dumps(kept).encode()

    for settings in (config / "settings.json", project / ".claude/settings.json"):
        env = {**env, **_texts(_json(settings).get("env"))}
    hosts = [*_ANTHROPIC, *_named(env, r"ANTHROPIC_\w*BASE_URL")]
    if env.get("CLAUDE_CODE_USE_BEDROCK"):
        hosts += _bedrock(env)
        files |= _aws_login(home)
    if env.get("CLAUDE_CODE_USE_VERTEX"):
        hosts += _vertex(env.get("CLOUD_ML_REGION"))
        files |= _google_login(env, home)
    if resource := env.get("ANTHROPIC_FOUNDRY_RESOURCE"):
        hosts += [f"{resource}.services.ai.azure.com", "login.microsoftonline.com"]
    return Profile(
        hosts=_valid(hosts),
        telemetry=["*.datadoghq.com", "browser-intake-us5-datadoghq.com", "downloads.claude.ai"],
        homes=[config],
        files=files,
        folders=_folders(
            config, "agents", "commands", "hooks", "output-styles", "plugins", "rules", "scripts", "skills"
        ),
        logins=[config / ".credentials.json"],
    )


def _codex(agent: Agent, env: Env, home: Path, project: Path) -> Profile:
    config = Path(env.get("CODEX_HOME") or home / ".codex")
    settings = user_settings(env, agent.args)
    arguments = " ".join(agent.args)
    hosts = [*_OPENAI, *_named(env, "OPENAI_BASE_URL|CODEX_OSS_BASE_URL"), *_BASE_URL.findall(arguments)]
    hosts += [settings.get("openai_base_url"), settings.get("chatgpt_base_url")]
    chosen = {settings.get("model_provider"), *re.findall(r"model_provider\s*=\W*([\w-]+)", arguments)}
    for name, provider in settings.get("model_providers", {}).items():
        if name in chosen:
            hosts.append(provider.get("base_url"))
    if "--oss" in agent.args or chosen & {"ollama", "lmstudio"}:
        hosts += [_OLLAMA, _LM_STUDIO]
    return Profile(
        hosts=_valid(hosts),
        telemetry=["ab.chatgpt.com"],
        homes=[config],
        files=_contents(config, "*config.toml", "AGENTS*.md", "hooks.json", "models*.json", ".env"),
        folders=[*_folders(config, "agents", "plugins", "rules", "skills"), *_folders(home, ".agents")],
        logins=[config / "auth.json"],
    )


def _gemini(agent: Agent, env: Env, home: Path, project: Path) -> Profile:
    config = Path(env.get("GEMINI_CLI_HOME") or home, ".gemini")
    names = ("settings.json", "google_accounts.json", "gemini-credentials.json", "installation_id", ".env")
    files = _contents(config, *names, "GEMINI.md")
    if (instructions := config / "GEMINI.md") in files:
        # What it has remembered of earlier sessions is under this heading.
        files[instructions] = re.sub(
            rb"(?ms)^## Gemini Added Memories.*?(?=^## |\Z)", b"", files[instructions]
        )

    dotenv = os.fsdecode(files.get(config / ".env", b""))
    env = {**dict(re.findall(r"""(?m)^(?:export )?(\w+)=["']?([^\s"']*)""", dotenv)), **env}
    hosts = [*_GEMINI, *_GOOGLE_LOGIN, *_named(env, r"GOOGLE_\w+_BASE_URL|CODE_ASSIST_ENDPOINT")]
    if env.get("GOOGLE_CLOUD_LOCATION") or env.get("GOOGLE_GENAI_USE_VERTEXAI"):
        hosts += _vertex(env.get("GOOGLE_CLOUD_LOCATION"))
        files |= _google_login(env, home)
    return Profile(
        hosts=_valid(hosts),
        telemetry=["play.googleapis.com"],
        homes=[config],
        files=files,
        folders=[
            *_folders(config, "agents", "commands", "extensions", "policies", "skills"),
            *_folders(home, ".agents"),
        ],
        logins=[config / "oauth_creds.json"],
    )


def _opencode(agent: Agent, env: Env, home: Path, project: Path) -> Profile:
    config = Path(env.get("XDG_CONFIG_HOME") or home / ".config", "opencode")
    data = Path(env.get("XDG_DATA_HOME") or home / ".local/share", "opencode")
    cache = Path(env.get("XDG_CACHE_HOME") or home / ".cache", "opencode")
    state = Path(env.get("XDG_STATE_HOME") or home / ".local/state", "opencode")
    own = _contents(config, "*.json", "*.jsonc") | _file_in(env, "OPENCODE_CONFIG")
    files = own | _contents(config, "*.md", "*.lock") | _contents(cache, "*.json", "version")
    files |= _contents(state, "model.json")

    texts = [os.fsdecode(content) for content in (own | _contents(project, "opencode.json*")).values()]
    settings = "\n".join([*texts, env.get("OPENCODE_CONFIG_CONTENT", "")])
    settings = re.sub(r"\{env:(\w+)\}", lambda found: env.get(found[1], ""), settings)
    providers = set(re.findall(r'"(?:small_)?model"\s*:\s*"([\w.-]+)/', settings))
    if agent.model:
        providers.add(agent.model.partition("/")[0])
    if not providers:  # it chooses among those that it has a key for
        providers = {*_OPENCODE_PROVIDERS, *_json(data / "auth.json")}

    hosts = ["models.opencode.ai", "models.dev", *_BASE_URL.findall(settings)]
    hosts += _named(env, "(ANTHROPIC|OPENAI)_BASE_URL")
    listed = _json(cache / "models.json")
    for provider in sorted(providers):
        hosts += [*_OPENCODE_PROVIDERS.get(provider, ()), _texts(listed.get(provider)).get("api")]
    if "amazon-bedrock" in providers:
        hosts += _bedrock(env)
        files |= _aws_login(home)
    if any(provider.startswith("google-vertex") for provider in providers):
        hosts += _vertex(env.get("GOOGLE_CLOUD_LOCATION") or env.get("VERTEX_LOCATION"))
        files |= _google_login(env, home)
    return Profile(
        hosts=_valid(hosts),
        homes=[config, data, cache, state],
        files=files,
        folders=[
            *_folders(config, "*"),
            *_folders(cache, "bin", "node_modules", "packages"),
            *_folders(home, ".agents"),
        ],
        logins=[data / "auth.json"],
    )


_PROFILES: dict[str, Callable[[Agent, Env, Path, Path], Profile]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
}


_PROJECT_SETTINGS = {
    "claude": (".claude/settings*.json", ".mcp.json", "CLAUDE.md"),
    "codex": (".codex/config.toml", ".codex/hooks.json"),
    "gemini": (".gemini/settings.json", "GEMINI.md"),
    "opencode": ("opencode.json*",),
}


def _files_in_arguments(agent: Agent) -> dict[Path, bytes]:
    """The files that an entry's `args` name, such as that of `--mcp-config`, with their contents."""
    values = [argument.rpartition("=")[2].strip("\"'") for argument in agent.args]
    paths = [Path(value) for value in values if value.startswith("/") and os.access(value, os.R_OK)]
    return {path: path.read_bytes() for path in paths if path.is_file()}


def _bedrock(env: Env) -> list[str]:
    region = env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION") or "us-east-1"
    services = ("bedrock", "bedrock-runtime", "sts", "oidc", "portal.sso")
    return [f"{service}.{region}.amazonaws.com" for service in services]


def _aws_login(home: Path) -> dict[Path, bytes]:
    return _contents(home / ".aws", "config", "credentials", "sso/cache/*.json")


def _vertex(region: str | None) -> list[str]:
    regional = [f"{region}-aiplatform.googleapis.com"] if region else []
    return ["aiplatform.googleapis.com", *regional, *_GOOGLE_LOGIN]


def _google_login(env: Env, home: Path) -> dict[Path, bytes]:
    default = _contents(home / ".config/gcloud", "application_default_credentials.json")
    return _file_in(env, "GOOGLE_APPLICATION_CREDENTIALS") or default


def _named(env: Env, pattern: str) -> list[str]:
    """The values of the variables whose names match."""
    return [value for name, value in env.items() if re.fullmatch(pattern, name)]


def _valid(addresses: Iterable[object]) -> list[str]:
    """Those that name a host. The CLI itself will complain of the rest."""
    hosts = []
    for address in addresses:
        if isinstance(address, str):
            with suppress(ValueError):
                hosts.append(str(Host.parse(address)))
    return hosts


def _contents(folder: Path, *patterns: str) -> dict[Path, bytes]:
    """The readable files that match, with their contents."""
    paths = [path for pattern in patterns for path in folder.glob(pattern)]
    return {path: path.read_bytes() for path in paths if os.access(path, os.R_OK) and path.is_file()}


def _file_in(env: Env, variable: str) -> dict[Path, bytes]:
    """The file that a variable names, with its content."""
    path = Path(env.get(variable, ""))
    readable = path.is_absolute() and os.access(path, os.R_OK) and path.is_file()
    return {path: path.read_bytes()} if readable else {}


def _folders(folder: Path, *patterns: str) -> list[Path]:
    """The folders that match, and those that links in them lead to: skills are often linked in."""
    found = [path for pattern in patterns for path in folder.glob(pattern) if path.is_dir()]
    linked = [path for each in found for path in each.iterdir() if path.is_symlink() and path.exists()]
    return [*found, *linked]


def _json(path: Path) -> dict[str, Any]:
    """The object in a JSON file. Empty if there is none."""
    try:
        document = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return document if isinstance(document, dict) else {}


def _texts(table: object) -> dict[str, str]:
    return {key: str(value) for key, value in table.items()} if isinstance(table, dict) else {}
