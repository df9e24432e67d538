"""Go, with its modules."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from ...runners.protocol import Read
from ...sandbox.toolchains import Toolchain
from ...text import decode
from ..interface import Ecosystem

_MODULE = re.compile(r'(?m)^module\s+"?([^\s"]+)')


class Go(Ecosystem):
    name = "go"
    suffixes = (".go",)
    manifests = ("/go.mod",)
    toolchain = Toolchain(settings=".config/go/env", credentials="GOPROXY GOAUTH", path_variables="GOROOT")

    def package_name(self, manifest: str, text: str) -> str:
        return str(_MODULE.findall(text)[0])

    def required_names(self, manifests: Iterable[str], read: Read) -> set[str]:
        return set(decode(read("go.sum")).split())

    def caches(self, home: Path, env: Mapping[str, str]) -> Iterable[Path]:
        workspace = Path(env.get("GOPATH", "").partition(os.pathsep)[0] or home / "go")
        return [Path(env.get("GOMODCACHE") or workspace / "pkg/mod")]

    def copies_in_cache(self, cache: Path, names: Collection[str]) -> Iterator[Path]:
        for module in names:
            spelt = re.sub("[A-Z]", lambda letter: f"!{letter[0].lower()}", module)
            for pattern in ("{}@*", "{}/v[0-9]*@*", "cache/download/{}/@v", "cache/vcs"):
                yield from cache.glob(pattern.format(spelt))
