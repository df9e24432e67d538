"""Who races and who judges: the task's entries, or the names given by a flag."""

from base64 import b64decode
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Literal

from ..errors import did_you_mean, flag
from ..model import TIE, Agent, FileVariant
from ..workspace.scratch import new_folder
from .commands import located
from .document import TaskFileError
from .keys import AgentKeys
from .layers import KeyFile, Layers

SOLUTION = "solution"
DEFAULT_AGENTS = ("claude", "codex")
Role = Literal["agents", "judges"]


class LineupError(TaskFileError):
    """An option names an agent or a judge that the task cannot have."""


@dataclass(frozen=True)
class Lineup:
    layers: Layers
    task_dir: Path
    clis: Collection[str]
    hooked: Collection[Role]  # the roles for which a conftest or a plugin has a hook
    variants: Mapping[str, FileVariant]

    def agents(self, names: list[str] | None) -> list[Agent]:
        chosen = self._chosen("agents", names)
        if chosen == []:
            raise self.layers.error("agents", "a race needs an agent: list one")
        return chosen or [Agent(name=cli, cli=cli) for cli in DEFAULT_AGENTS]

    def judges(self, names: list[str] | None, agents: list[Agent]) -> list[Agent]:
        if (chosen := self._chosen("judges", names)) is not None:
            return chosen
        by_cli: dict[str, Agent] = {}
        for agent in agents:
            if agent.cli:
                by_cli.setdefault(agent.cli, agent.but(name=agent.cli, files={}))
        return list(by_cli.values())

    def _chosen(self, role: Role, names: list[str] | None) -> list[Agent] | None:
        if names is not None:
            return [self._named(role, name) for name in names]
        layer = self.layers.owner(role)
        if (entries := getattr(layer.keys, role)) is None:
            return None
        chosen: list[Agent] = []
        for index, entry in enumerate(entries):
            try:
                agent = self._entry(role, entry, layer)
                if agent.name.lower() in (other.name.lower() for other in chosen):
                    raise ValueError(f"two entries are named `{agent.name}`: give each a `name` of its own")
            except ValueError as problem:
                raise layer.document.error((role, index), str(problem)) from None
            chosen.append(agent)
        return chosen

    def _named(self, role: Role, name: str) -> Agent:
        """A name in a flag means the task's entry, else one in the defaults, else a CLI or CLI:MODEL."""
        if role == "agents" and name in self.variants:
            return _with_file(self._named(role, self.variants[name].agent), name, self.variants[name])
        own_file = self.layers.nearest_first[0]
        known = self._entries_by_name(role)
        entry, layer = known.get(name, (AgentKeys.model_construct(name=name), own_file))
        try:
            return self._entry(role, entry, layer, others=list(known))
        except ValueError as problem:
            raise LineupError(own_file.document.path, 1, f"{flag(role)}: {problem}") from None

    def _entries_by_name(self, role: Role) -> dict[str, tuple[AgentKeys, KeyFile]]:
        """The nearest entry of each name, and its file. An agent that is a CLI can also judge."""
        known: dict[str, tuple[AgentKeys, KeyFile]] = {}
        for layer in self.layers.nearest_first:
            for entry in getattr(layer.keys, role) or ():
                known.setdefault(entry.name or entry.cli, (entry, layer))
        for layer in self.layers.nearest_first if role == "judges" else ():
            for entry in layer.keys.agents or ():
                if cli := self._cli(entry):
                    known.setdefault(entry.name or cli, (entry.model_copy(update={"files": None}), layer))
        return known

    def _entry(self, role: Role, entry: AgentKeys, layer: KeyFile, others: Collection[str] = ()) -> Agent:
        entry = _spelt_out(entry)
        name = entry.name or entry.cli or ""
        cli = self._cli(entry)
        if name == SOLUTION and role == "agents" and entry.model_fields_set == {"name"}:
            if not (patch := self.layers.value("solution")):
                raise ValueError("`solution` races the task's known patch, and it has none: add `solution:`")
            return Agent(name=name, patch=patch)
        if name.lower() in (TIE, SOLUTION):
            raise ValueError(f"the name `{name}` is reserved: choose another")
        if role == "judges" and (entry.patch or entry.files):
            raise ValueError("a judge has no `patch` or `files`: take that out")
        if not (entry.command or entry.patch or cli in self.clis):
            self._refuse_unserved(role, cli or name, others)
        fields = {key: value for key, value in entry if value is not None} | {"name": name, "cli": cli}
        if entry.price:
            fields["price"] = entry.price.model_dump()
        if entry.command:
            fields["command"] = located(entry.command, layer.document.path, self.task_dir)
        return Agent.model_validate(fields)

    def _cli(self, entry: AgentKeys) -> str | None:
        by_name = entry.name in self.clis and not (entry.command or entry.patch)
        return entry.cli or (entry.name if by_name else None)

    def _refuse_unserved(self, role: Role, word: str, others: Collection[str]) -> None:
        misspelt = word.lower() in self.clis or get_close_matches(word, self.clis, cutoff=0.9)
        if role not in self.hooked or misspelt:
            choices = dict.fromkeys([*(name for name in others if name != word), *self.clis])
            hook = f"pytest_pairmark_{role[:-1]}"
            raise ValueError(
                f"`{word}` is no known CLI: {did_you_mean(word, choices)} "
                f"(Any other entry needs `cli`, `command` or a {hook} hook.)"
            )


def _spelt_out(entry: AgentKeys) -> AgentKeys:
    """`claude:opus` is short for an entry with that CLI and that model."""
    cli, colon, model = (entry.name or "").partition(":")
    if not colon or entry.cli or entry.command or entry.patch:
        return entry
    if not (cli and model):
        raise ValueError(f"`{entry.name}` is not CLI:MODEL: write it as claude:opus")
    return entry.model_copy(update={"cli": cli, "model": model})


def _with_file(agent: Agent, name: str, variant: FileVariant) -> Agent:
    file = None if variant.content is None else _file_holding(variant.content)
    imports = {path: _file_holding(content) for path, content in variant.imports.items()}
    return agent.but(name=name, files=agent.files | {variant.path: file}, imports=imports)


@cache
def _file_holding(content: str) -> Path:
    file = new_folder() / "variant"
    file.write_bytes(b64decode(content))
    return file
