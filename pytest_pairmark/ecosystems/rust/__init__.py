"""Rust, with Cargo."""

import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ...grading.kinds import FileRules
from ...runners.cargo import with_original_tests
from ...runners.protocol import Read
from ...sandbox.toolchains import Toolchain
from ...text import decode
from ..files import has_any, toml_sections
from ..interface import Detected, Ecosystem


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
    files = FileRules(
        configuration="rustfmt.toml .rustfmt.toml clippy.toml .clippy.toml",
        mixed={
            "Cargo.toml": toml_sections("""
                lib.doctest lib.harness lib.test workspace.default-members workspace.exclude workspace.lints
                features.default lints package.autotests profile test
            """)
        },
        is_named_by_source=re.compile(r"(^|/)src/").search,
        with_original_tests=with_original_tests,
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

    def detect(self, workdir: Path, top: Path) -> list[Detected]:
        tests = Detected("cargo", "test", "cargo test --no-fail-fast")
        return [tests] if has_any([workdir], "Cargo.toml") else []

    def commands(self, workdir: Path, top: Path, checks: Sequence[str]) -> list[str]:
        return ["cargo"] if has_any([workdir, top], "Cargo.toml") else []
