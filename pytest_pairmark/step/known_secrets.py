"""Every secret that we know of: from the environment, the CLIs' settings and logins, and carried files."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from ..agents import CLIS
from ..agents.settings_files import matching
from ..agents.setup import files_in_arguments
from ..ecosystems import GENERATED, TOOLCHAIN, ecosystem_of
from ..model import Task
from ..process import environment
from ..process.secrets import secrets_in_text, secrets_in_variable
from ..text import head

_LARGEST_FILE = 1 << 20
_MOST_FILES_IN_A_FOLDER = 500
_IN_HOME = (
    *(".aws/credentials", ".aws/sso/cache/*.json", ".config/gcloud/application_default_credentials.json"),
    *(".git-credentials", ".gitconfig", ".config/gh/hosts.yml", ".env"),
    *TOOLCHAIN.registry_settings.split(),
    *TOOLCHAIN.registry_logins.split(),
    *TOOLCHAIN.upload_logins.split(),
)
_FILE_VARIABLES = ("GOOGLE_APPLICATION_CREDENTIALS", "AWS_SHARED_CREDENTIALS_FILE")
_SETTINGS_FILE = re.compile(
    r"(?i)(^|\.)env\b|secret|credential|settings|token|passw|^id_"
    r"|\.(json|ya?ml|toml|ini|cfg|conf|pem|key|properties)$"
)
# In a .env file, a value that looks random is a secret whatever its name.
_RANDOM = r"[\w+/=.-]*?(?=[a-zA-Z]*\d)(?=\d*[a-zA-Z])[a-zA-Z\d]{16}[\w+/=.-]*"
_PUBLIC = "SHA|COMMIT|REV|VERSION|RELEASE|DIR|PATH"
_RANDOM_VARIABLE = re.compile(rf"""(?m)^(?:export )?(?!\w*(?:{_PUBLIC}))\w+ *= *["']?({_RANDOM})["']?\s*$""")
_OAUTH_TOKEN = re.compile(r'"(?:access|refresh)"\s*:\s*"([^"]{16,})"')  # in a CLI's login


def known_secrets(task: Task | None) -> set[str]:
    """The texts to mask. Without a task, those of this user alone."""
    entries = [*task.agents, *task.judges] if task else []
    found: set[str] = set()
    files: set[Path] = set()
    layers: list[Mapping[str, str | None]] = [os.environ, *(entry.env for entry in entries if entry.env)]
    for variables in layers:
        for name, value in variables.items():
            found |= _in_variable(name, value or "")
        files.update(_settings_and_logins(environment(variables)))
    for entry in entries:
        found |= secrets_in_text(" ".join([entry.command or "", *entry.args]))
        files.update(entry.copy_of(file) for file in entry.files.values() if file)
        files.update(files_in_arguments(entry.args))
    if task:
        found |= secrets_in_text("\n".join([*task.setup, *(check.run for check in task.checks or ())]))
        files.update(_of_the_checkout(task))
    for file in files:
        with suppress(OSError):
            if file.is_file():
                found |= _in_file(file, file.stat().st_mtime_ns)
    return found


_in_variable = lru_cache(maxsize=1024)(secrets_in_variable)


def _settings_and_logins(env: Mapping[str, str]) -> Iterator[Path]:
    """Those of every CLI, since a command can start or read any."""
    for cli in CLIS.values():
        yield from cli.setup(env).secret_files()
    yield from matching(Path(env.get("HOME") or Path.home()), *_IN_HOME)
    yield from (Path(env[name]) for name in _FILE_VARIABLES if env.get(name))


def _of_the_checkout(task: Task) -> Iterator[Path]:
    """The CLIs' settings in it, and what the task carries."""
    names = [".env", ".env.local"]
    for cli in CLIS.values():
        names += {*cli.settings_files, *cli.setup({}).project_files} - {cli.instruction_file}
    for folder in {task.repo, task.repo / task.workdir}:
        yield from matching(folder, *names)
    for pattern in task.carry:
        for match in [task.repo / pattern] if (task.repo / pattern).exists() else task.repo.glob(pattern):
            yield from _settings_below(match) if match.is_dir() else [match]


@lru_cache(maxsize=64)
def _settings_below(folder: Path) -> list[Path]:
    """A carried folder may be a whole build, so only what looks like settings is read."""
    files = (file for file in folder.rglob("*") if set(GENERATED.large).isdisjoint(file.parts))
    settings = (
        file for file in files if _SETTINGS_FILE.search(file.name) or _SETTINGS_FILE.search(file.parent.name)
    )
    return list(islice(settings, _MOST_FILES_IN_A_FOLDER))


@lru_cache(maxsize=1024)
def _in_file(file: Path, _modified: int) -> set[str]:
    for cli in CLIS.values():
        if (part := cli.setup({}).secret_part(file)) is not None:
            return secrets_in_text(part)
    text = head(file, _LARGEST_FILE)
    if "\0" in text:
        return set()
    is_code = ecosystem_of(file.name) is not None or file.suffix == ".php"
    found = secrets_in_text(text, is_code=is_code) | set(_OAUTH_TOKEN.findall(text))
    if re.search(r"(^|\.)env", file.name):
        found.update(_RANDOM_VARIABLE.findall(text))
    if _SETTINGS_FILE.search(f"{file.parent.name}/{file.name}") and re.fullmatch(
        r"[\w+/=.!@#-]{12,512}", text.strip()
    ):
        found.add(text.strip())  # it holds nothing but a key
    return found
