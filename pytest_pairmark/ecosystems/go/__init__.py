"""Go, with its modules."""

import os
import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ...errors import PairmarkError
from ...grading.kinds import FileRules
from ...runners.go import declared_tests
from ...runners.protocol import Read
from ...sandbox.toolchains import Toolchain
from ...text import decode, read_text
from ...workspace.paths import parent_of
from ...workspace.template import RepoTemplate
from ..conventions import Conventions
from ..files import has_any, nearest_above
from ..interface import Detected, Ecosystem

_MODULE = re.compile(r'(?m)^module\s+"?([^\s"]+)')


def _test_functions(path: str, is_new: bool, read: Read) -> list[tuple[str, str]]:
    """The tests of a file, each with its folder. Go cannot build a package with two tests of one name."""
    names = declared_tests(decode(read(path))) if path.endswith("_test.go") else []
    return [(parent_of(path), name) for name in names]


class _GoConventions(Conventions):
    def setup_before_manifest(self, folder: Path, read_base: Read) -> Iterable[str]:
        module = _MODULE.search(read_text(folder / "go.mod"))
        if not module or read_base("go.mod") is not None:
            return []
        path = re.sub(r"/v\d+$", "", module[1])  # imports named no major version before there were modules
        # Today's language has another meaning for loop variables, and `go test` vets it more strictly.
        steps = f"go mod init {shlex.quote(path)} && go mod edit -go=1.16 && go mod tidy -e"
        return [f"test -e go.mod || {{ {steps}; }}"]


class Go(Ecosystem):
    name = "go"
    suffixes = (".go",)
    manifests = ("/go.mod",)
    conventions = _GoConventions()
    toolchain = Toolchain(
        settings=".config/go/env",
        credentials="GOPROXY GOAUTH",
        path_variables="GOROOT",
        build_cache_variables="GOCACHE",
    )
    files = FileRules(configuration=".golangci.*", compiled_together=True, unique_names=_test_functions)
    inherited_settings = ".golangci.yml"
    path_dependencies = {"go.mod": r"=>", "go.work": r""}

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

    def detect(self, workdir: Path, top: Path) -> list[Detected]:
        checks = [Detected("go", "vet", "go vet ./..."), Detected("go", "test", "go test ./...")]
        return checks if has_any([workdir], "go.mod") else []

    def commands(self, workdir: Path, top: Path, checks: Sequence[str]) -> list[str]:
        return ["go"] if has_any([workdir, top], "go.mod") else []

    def refuse_workspace_above(self, repo: Path, template: RepoTemplate) -> None:
        if "go.mod" not in template.files or "go.work" in template.files or os.environ.get("GOWORK") == "off":
            return
        workspace = nearest_above(repo, "go.work")
        if workspace is None:
            return
        own = decode(template.read("go.mod"))
        for member in re.findall(r"(?m)^\s*(?:use\s+)?(\.[^\s)]*)", read_text(workspace)):
            folder = (workspace.parent / member).resolve()
            named = _MODULE.search(read_text(folder / "go.mod"))
            if not named or folder.is_relative_to(repo) or re.search(rf"{re.escape(named[1])}\s.*=>", own):
                continue
            imports = ("-e", f'"{named[1]}"', "-e", f'"{named[1]}/')
            if template.git("grep", "--cached", "-l", "--fixed-strings", *imports, "--", "*.go", ok=1):
                path = os.path.relpath(folder, repo)
                raise PairmarkError(
                    f"{workspace} takes {named[1]} from {path}, and no tree has that go.work: "
                    f"add `replace {named[1]} => {path}` to go.mod, or set GOWORK=off to race without it"
                )
