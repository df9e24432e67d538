"""The keys of a task file. Their descriptions are what editors show from the JSON Schema."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model, model_validator

from ..errors import did_you_mean
from ..model import values as v
from ..model.task import TASK_KEYS
from ..text import one_line

MAX_AGENTS = 12
DETECT = "detect"  # as `checks`, it sets those of the defaults aside


class UnknownKeyError(ValueError):
    def __init__(self, key: str, known: list[str]) -> None:
        super().__init__(f"unknown key `{one_line(key, 60)}`: {did_you_mean(key[:60], known)}")
        self.key = key


class _Keys(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        # A key that starts with x- is a place for anchors.
        data = {key: value for key, value in data.items() if not key.startswith("x-")}
        for key in data:
            if key not in cls.model_fields:
                raise UnknownKeyError(key, list(cls.model_fields))
        return data


class PriceKeys(_Keys):
    input: v.Dollars = Field(description="US dollars for a million tokens read.")
    cached: v.Dollars | None = Field(None, description="For tokens read from the cache. Default: as input.")
    output: v.Dollars = Field(description="US dollars for a million tokens written.")


class AgentKeys(_Keys):
    name: v.AgentName | None = Field(
        None, description="Unique in its list, or CLI:MODEL. Default: the CLI's name."
    )
    cli: v.Name | None = Field(
        None, description="claude, codex, gemini, opencode, or one that a hook serves."
    )
    model: v.Text | None = None
    effort: v.Text | None = None
    args: v.Arguments | None = Field(None, description="More arguments for the CLI.")
    env: dict[v.Variable, v.Setting | None] | None = Field(None, description="null withholds a variable.")
    files: dict[v.RepoPath, v.File | None] | None = Field(
        None, description="Files laid in its tree, by repo path; null removes one. In no patch or ballot."
    )
    command: v.Text | None = Field(
        None, description="A shell command that gets the brief or ballot on stdin."
    )
    patch: v.File | None = Field(None, description="A stored patch as a contestant.")
    version: v.Text | None = Field(None, description="Any text that tells two otherwise equal entries apart.")
    price: PriceKeys | None = Field(None, description="For an estimate, where the CLI reports no cost.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [f"`{key}`" for key in ("cli", "command", "patch") if getattr(self, key)]
        if len(kinds) > 1:
            raise ValueError(f"an entry cannot have both {' and '.join(kinds[:2])}: keep one")
        if not (self.name or self.cli):
            raise ValueError("this entry has no name: add `name:`")
        return self


class CheckKeys(_Keys):
    run: v.Text = Field(description="A shell command that passes by exiting 0.")
    junit: v.Text | None = Field(
        None, description="Where it writes JUnit XML, from the workdir; a glob works."
    )
    timeout: v.Seconds | None = None


class TimeoutKeys(_Keys):
    agent: v.Seconds | None = Field(None, description="Default: 20m.")
    check: v.Seconds | None = Field(None, description="For each check and setup command. Default: 10m.")
    judge: v.Seconds | None = Field(None, description="Default: 10m.")


class ExpectKeys(_Keys):
    solved: v.AgentNames | None = Field(None, description="any, all, optional, or a list of agents.")
    winner: v.AgentNames | None = Field(None, description="Agents, or tie. Default: anything.")
    rate: v.Share | None = Field(
        None, description="The share of repeats that must meet the rest of `expect`."
    )


def _entries(value: Any) -> Any:
    """A list of mappings. A bare word is short for `{name: word}`."""
    if value is None:
        raise ValueError("it is empty: list entries, write [] for none, or take the key out for the default")
    return [{"name": entry} if isinstance(entry, str) else entry for entry in v.comma_listed(value)]


def _checks(value: Any) -> Any:
    """A mapping of mappings. One command, or a list of them, gets names."""
    if value is None:
        raise ValueError("it is empty: list checks, write {} for none, or take the key out to detect them")
    if value == DETECT:
        return None
    if isinstance(value, str):
        value = {"check": value}
    if isinstance(value, list):
        if not all(isinstance(run, str) for run in value):
            raise ValueError("write one `name: command` a line, without the dashes")
        value = {f"check-{number}": run for number, run in enumerate(value, 1)}
    return {name: {"run": check} if isinstance(check, str) else check for name, check in value.items()}


Entries = Annotated[
    list[AgentKeys] | None,
    Field(max_length=MAX_AGENTS),
    BeforeValidator(_entries, str | AgentKeys | list[str | AgentKeys]),
]
Checks = Annotated[
    dict[v.Label, CheckKeys] | None, BeforeValidator(_checks, v.Commands | dict[str, v.Text | CheckKeys])
]


class FileKeys(_Keys):
    """The keys that the loader works out itself. `TaskKeys` adds those that a `Task` takes as written."""

    prompt: v.Text | None = Field(None, description="What the agents are asked to do.")
    prompt_file: v.File | None = Field(None, description="A file that holds the prompt.")
    name: v.Label | None = Field(None, description="Unique. Default: the path below the races folder.")
    repo: v.Folder | None = Field(None, description="Default: the git repo that holds this file.")
    agents: Entries = Field(None, description="Default: claude and codex.")
    judges: Entries = Field(None, description="Default: one for each CLI among the agents.")
    checks: Checks = Field(None, description="Commands by name. Default: detected.")
    timeouts: TimeoutKeys | None = None
    expect: ExpectKeys | None = None

    @model_validator(mode="after")
    def _one_prompt(self) -> Self:
        if self.prompt and self.prompt_file:
            raise ValueError("it has both `prompt` and `prompt_file`: keep one")
        return self


AS_WRITTEN: dict[str, Any] = {
    name: (key.written | None, Field(None, description=key.description))
    for name, key in TASK_KEYS.items()
    if key.written
}
TaskKeys = create_model(
    "TaskKeys",
    __base__=FileKeys,
    __doc__="A pytest-pairmark task, or the `_defaults.yaml` of a folder of tasks.",
    **AS_WRITTEN,
)


def json_schema() -> dict[str, Any]:
    """The content of docs/task.schema.json."""
    schema = TaskKeys.model_json_schema()
    for keys in (schema, *schema["$defs"].values()):
        keys["patternProperties"] = {"^x-": {}}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": "pytest-pairmark task",
    }
