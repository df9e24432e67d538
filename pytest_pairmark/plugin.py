"""The entry point. Every pytest run loads it, so until races are asked for it needs only pytest."""

import os
from collections.abc import Generator
from pathlib import Path

import pytest

from . import hookspecs
from .options import add_options
from .selection import ONE_OFF_FOLDER, folder_of, is_data, races_folders

_FOLDERS = pytest.StashKey[list[Path]]()
_PARSER = pytest.StashKey[pytest.Parser]()
_NEED_RACES = ("--pairmark-baseline", "--pairmark-save-baseline", "--pairmark-resume")


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, parser: pytest.Parser) -> Generator[None]:
    early_config.stash[_PARSER] = parser
    # The xdist controller collects nothing, so it sees races/conftest.py only if it is named here.
    if _all_asked_for(early_config):
        known = early_config.known_args_namespace
        testpaths = [str(early_config.rootpath / path) for path in early_config.getini("testpaths")]
        known.file_or_dir = [*(known.file_or_dir or testpaths or ["."]), *map(str, _folders(early_config))]
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    if "PAIRMARK_RACE" in os.environ:
        return
    wanted = [path for path in _typed_paths(config) if folder_of(path, _folders(config))]
    if _all_asked_for(config):
        wanted += _add_to_collection(config)
    if wanted:
        from .imports import import_without_rewriting

        import_without_rewriting(config)
        from .pytest_plugin import start

        start(config, _folders(config), wanted)
    elif any(str(arg).startswith(_NEED_RACES) for arg in config.invocation_params.args):
        raise pytest.UsageError("no races are selected: name the races folder, or add --pairmark")


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    if not collection_path.name.startswith("_"):
        return None
    folder = folder_of(collection_path, _folders(config))
    return True if folder and is_data(collection_path, folder) else None


def _all_asked_for(config: pytest.Config) -> bool:
    # Races cost money, so only what was typed counts: not addopts, testpaths or PYTEST_ADDOPTS.
    return "--pairmark" in config.invocation_params.args


def _typed_paths(config: pytest.Config) -> list[Path]:
    typed = list(map(str, config.invocation_params.args))
    if typed and _PARSER in config.stash and (config.getini("addopts") or "PYTEST_ADDOPTS" in os.environ):
        # A path from there may also have been typed, but as the value of an option such as -k.
        typed = config.stash[_PARSER].parse_known_args(typed).file_or_dir
    parsed = config.option if hasattr(config.option, "file_or_dir") else config.known_args_namespace
    arguments = (str(each) for each in parsed.file_or_dir or () if str(each) in typed)
    return [
        Path(os.path.normpath(config.invocation_params.dir / each.partition("::")[0])) for each in arguments
    ]


def _folders(config: pytest.Config) -> list[Path]:
    if _FOLDERS not in config.stash:
        config.stash[_FOLDERS] = races_folders(
            config.getini("pairmark_dirs"), config.rootpath, _typed_paths(config)
        )
    return config.stash[_FOLDERS]


def _add_to_collection(config: pytest.Config) -> list[Path]:
    folders = [folder for folder in _folders(config) if not folder.match(ONE_OFF_FOLDER)]
    if not folders:
        raise pytest.UsageError(
            "--pairmark: there is no races folder: run `pairmark init`, or set pairmark_dirs"
        )
    named = [Path(os.path.normpath(config.invocation_params.dir / each)) for each in config.args]
    config.args += [str(folder) for folder in folders if not folder_of(folder, named)]
    return folders
