"""Rust, with Cargo."""

import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from ...runners.protocol import Read
from ...sandbox.toolchains import Toolchain
from ...text import decode
from ..interface import Ecosystem


class Rust(Ecosystem):
    name = "rust"
    suffixes = (".rs",)
    manifests = ("/Cargo.toml",)
    toolchain = Toolchain(
        settings=".cargo/config.toml",
        registry_logins=".cargo/credentials.toml",
        credentials="CARGO_REGISTRIES_* CARGO_HTTP_PROXY",
        downloaded_tools=".rustup",
        path_variables="RUSTUP_HOME CARGO_HTTP_CAINFO",
    )

    def package_name(self, manifest: str, text: str) -> str:
        name: str = tomllib.loads(text)["package"]["name"]
        return name

    def required_names(self, manifests: Iterable[str], read: Read) -> set[str]:
        return set(re.findall(r'name = "(.*)"\nversion = .*\nsource', decode(read("Cargo.lock"))))

    def caches(self, home: Path, env: Mapping[str, str]) -> Iterable[Path]:
        cargo = Path(env.get("CARGO_HOME") or home / ".cargo")
        return [cargo / "registry", cargo / "git"]

    def copies_in_cache(self, cache: Path, names: Collection[str]) -> Iterator[Path]:
        for name in names:
            for pattern in ("*/*/{}-[0-9]*", "db/{}-*", "checkouts/{}-*"):
                yield from cache.glob(pattern.format(name))
