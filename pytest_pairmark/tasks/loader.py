"""From a task file to a `Task`."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import did_you_mean
from ..model import TIE, Agent, Check, Expect, Overrides, Task, Timeouts
from ..model.task import TASK_KEYS
from ..model.values import read_prompt
from ..selection import ONE_OFF_FOLDER, folder_of, git_top, is_task
from .commands import located
from .keys import AS_WRITTEN
from .layers import KeyFile, Layers, defaults_in
from .lineup import Lineup, Role

_SOLVED_WORDS = ("any", "all", "optional")


@dataclass
class Loader:
    folders: list[Path]  # the races folders
    clis: Collection[str]
    overrides: Overrides = field(default_factory=Overrides)
    _defaults: dict[Path, KeyFile | None] = field(default_factory=dict)

    def task_files(self, path: Path) -> Iterator[Path]:
        """The task files at or below a path in a races folder."""
        folder = folder_of(path, self.folders) or path.parent
        candidates = sorted(path.rglob("*")) if path.is_dir() else [path]
        return (file for file in candidates if not file.is_dir() and is_task(file, folder))

    def load(self, path: Path, hooked: Collection[Role] = (), default_repeat: int = 1) -> Task:
        folder = folder_of(path, self.folders) or path.parent
        layers = Layers([KeyFile.read(path), *self._defaults_above(path, folder)])
        lineup = Lineup(layers, path.parent, self.clis, hooked, self.overrides.variants)
        agents = lineup.agents(self.overrides.agents)
        notes = [note for layer in layers.nearest_first for note in layer.document.notes]
        keys = layers.values(*AS_WRITTEN)
        keys["setup"] = [_located(layers, "setup", command) for command in keys.get("setup", ())]
        keys.setdefault("repeat", default_repeat)
        for name in ("sandboxed", "seal", "repeat"):
            if flag := getattr(self.overrides, name):
                keys[name] = flag
        task = Task(
            name=layers.value("name") or path.relative_to(folder).with_suffix("").as_posix(),
            prompt=_prompt(layers),
            path=path,
            repo=_repo(layers, path),
            agents=agents,
            judges=lineup.judges(self.overrides.judges, agents),
            checks=_checks(layers),
            timeouts=Timeouts(**layers.merged("timeouts")),
            expect=self._expect(layers, agents, notes),
            races_folders=[folder.resolve() for folder in self.folders],
            mined="x-commit" in layers.nearest_first[0].document.data,
            notes=notes,
            **keys,
        )
        if task.hidden and task.repo.is_relative_to(task.hidden):
            raise layers.error("hidden", "`hidden` holds the whole repo: name a folder with the tests alone")
        if task.hidden and not task.hidden_files():
            raise layers.error("hidden", f"{task.hidden} is empty: put the hidden tests in it")
        return task

    def _defaults_above(self, path: Path, folder: Path) -> list[KeyFile]:
        if folder.match(ONE_OFF_FOLDER):
            shared = self._defaults_in(self.folders[0])
            return [_for_one_off(shared)] if shared and not shared.keys.repo else []
        above = (each for each in path.parents if each.is_relative_to(folder))
        return [layer for each in above if (layer := self._defaults_in(each))]

    def _defaults_in(self, folder: Path) -> KeyFile | None:
        if folder not in self._defaults:
            self._defaults[folder] = defaults_in(folder)
        return self._defaults[folder]

    def _expect(self, layers: Layers, agents: list[Agent], notes: list[str]) -> Expect:
        if not self.overrides.applies_expect:
            return Expect()
        expect = layers.merged("expect")
        names = [agent.name for agent in agents]
        words = [word.lower() for word in expect.get("solved", ())]
        if len(words) == 1 and words[0] in _SOLVED_WORDS:
            expect["solved"] = words[0]
        for key, choices in (("solved", names), ("winner", [*names, TIE])):
            wanted = expect.get(key)
            if not isinstance(wanted, list):
                continue
            absent = [name for name in wanted if name not in choices]
            if absent and self.overrides.agents is None:
                fix = did_you_mean(absent[0], [*choices, *_SOLVED_WORDS] if key == "solved" else choices)
                raise layers.error("expect", f"`{absent[0]}` is not an agent of this task: {fix}", key)
            if absent:
                notes.append(f"`expect.{key}` is dropped: it names {absent[0]}, which is not racing")
            if absent or not wanted:
                del expect[key]
        if "winner" in expect and len(agents) == 1:
            if self.overrides.agents is None:
                raise layers.error("expect", "a single agent has no duel to win: take `winner` out", "winner")
            notes.append("`expect.winner` is dropped: a single agent has no duel to win")
            del expect["winner"]
        return Expect(**expect)


def _for_one_off(layer: KeyFile) -> KeyFile:
    """The defaults that say how to race this repo, without those that say what to expect of a task."""
    shared = layer.keys.model_fields_set & {name for name, key in TASK_KEYS.items() if not key.task_only}
    kept = {name: getattr(layer.keys, name) for name in shared}
    return KeyFile(layer.document, layer.keys.model_construct(**kept))


def _prompt(layers: Layers) -> str:
    keys = layers.owner("prompt", "prompt_file").keys
    try:
        prompt = read_prompt(keys.prompt_file) if keys.prompt_file else keys.prompt
    except (OSError, ValueError) as problem:
        raise layers.error("prompt_file", f"`prompt_file`: {problem}") from None
    if not prompt:
        fix = "add `prompt:`, or start the file's name with _ if it is no task"
        raise layers.error("prompt", f"the task has no prompt: {fix}")
    return prompt.strip()


def _repo(layers: Layers, path: Path) -> Path:
    repo: Path | None = layers.value("repo") or git_top(path.parent)
    if repo is None:
        raise layers.error("repo", "this file is in no git repo: run `git init` and commit, or add `repo:`")
    return repo.resolve()


def _checks(layers: Layers) -> list[Check] | None:
    if (checks := layers.value("checks")) is None:
        return None
    return [
        Check(name=name, run=_located(layers, "checks", keys.run), junit=keys.junit, timeout=keys.timeout)
        for name, keys in checks.items()
    ]


def _located(layers: Layers, key: str, command: str) -> str:
    return located(command, layers.owner(key).document.path, layers.nearest_first[0].document.path.parent)
