"""Hooks outside a pytest session. Only a conftest with hooks of ours is imported: the rest serve tests."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

import pytest

from .. import hookspecs
from ..errors import PairmarkError
from . import builtin
from .hooks import Hooks, explain


def has_hooks(conftest: Path) -> bool:
    return conftest.is_file() and b"pytest_pairmark" in conftest.read_bytes()


class Conftests:
    """The conftests of one repo, each imported once."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._modules: dict[Path, ModuleType] = {}
        self._hooks: dict[Path, Hooks] = {}

    def modules(self, folder: Path) -> list[ModuleType]:
        """Those at and above a folder, the nearest last."""
        above = [each for each in reversed(folder.parents) if each.is_relative_to(self._top)]
        conftests = [each / "conftest.py" for each in (*above, folder)]
        return [self._module(path) for path in conftests if has_hooks(path)]

    def hooks(self, folder: Path) -> Hooks:
        """The hooks of installed plugins, and of the conftests at and above a folder."""
        if folder not in self._hooks:
            manager = pytest.PytestPluginManager()
            manager.add_hookspecs(hookspecs)
            manager.register(builtin)
            manager.load_setuptools_entrypoints("pytest11")
            for module in self.modules(folder):
                manager.register(module)
            self._hooks[folder] = Hooks(manager.hook)
        return self._hooks[folder]

    def _module(self, path: Path) -> ModuleType:
        if path not in self._modules:
            spec = spec_from_file_location(f"pairmark_conftest_{len(self._modules)}", path)
            assert spec is not None
            module = module_from_spec(spec)
            sys.modules[spec.name] = module
            sys.path.insert(0, str(path.parent))  # as pytest does, for the modules beside it
            try:
                exec(compile(path.read_bytes(), path, "exec"), vars(module))  # leaves no __pycache__
            except Exception as error:
                raise PairmarkError(f"{path} cannot be imported: {explain(error)}") from None
            self._modules[path] = module
        return self._modules[path]
