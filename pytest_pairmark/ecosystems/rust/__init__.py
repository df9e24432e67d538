"""Rust, with Cargo."""

import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ...errors import PairmarkError
from ...grading.kinds import FileRules
from ...model import Task
from ...runners.cargo import with_original_tests
from ...runners.protocol import Read
from ...sandbox.toolchains import Toolchain
from ...text import decode
from ...workspace.dependencies import Installed
from ...workspace.template import RepoTemplate
from ..files import has_any, nearest_above, toml_sections
from ..interface import Detected, Ecosystem, FirstLook
from .cargo import output_folders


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
    inherited_settings = ".rustfmt.toml clippy.toml rust-toolchain rust-toolchain.toml rustfmt.toml"
    home_settings = ".cargo/config.toml .cargo/config"
    path_dependencies = {"Cargo.toml": r"\bpath\s*="}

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

    def find_installed(self, task: Task, template: RepoTemplate, once: FirstLook) -> Installed:
        return Installed(variables=output_folders(task, template))

    def refuse_workspace_above(self, repo: Path, template: RepoTemplate) -> None:
        manifest = decode(template.read("Cargo.toml"))
        inherits = re.search(r"(?m)^[^#]*\bworkspace\s*=\s*true", manifest)
        if inherits and not re.search(r"(?m)^\s*\[workspace", manifest):
            outer = nearest_above(repo, "Cargo.toml") or "a workspace above the repo"
            raise PairmarkError(
                f"Cargo.toml inherits from {outer}, which no tree has: "
                "race the repo that holds the workspace, with `workdir` naming this crate"
            )
