"""Ruby, with Bundler."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from ...grading.kinds import FileRules
from ...sandbox.toolchains import Toolchain
from ...text import read_text
from ..conventions import Conventions
from ..files import has_any
from ..interface import Detected, Ecosystem
from . import bundler

_TEST_TASK = re.compile(r"\b(Rake|Minitest)::TestTask\b")


class RubyConventions(Conventions):
    missing_package = r"cannot load such file -- (\w+)"


class Ruby(Ecosystem):
    name = "ruby"
    suffixes = (".rb",)
    manifests = (".gemspec", "/Gemfile")
    conventions = RubyConventions()
    package_folders = ("ruby/*", "lib/ruby/gems/*")
    toolchain = Toolchain(
        registry_settings=".bundle/config .gemrc",
        upload_logins=".gem/credentials",
        credentials="BUNDLE_*",
        path_variables="RUBYLIB",
    )
    files = FileRules(
        configuration=".rspec .rubocop.yml .standard.yml .simplecov **/.bundle/config",
        mixed={"Gemfile": bundler.other_than_gems},
        installed=("/gems/",),
        helpers=("test_helper.rb", "spec_helper.rb"),
    )
    declarations = r"(/Gemfile(\.lock)?|\.gemspec)$"
    generated = ".bundle **/vendor/bundle"
    inherited_settings = ".ruby-version .rubocop.yml"
    path_dependencies = {"Gemfile": r"\bpath\b"}

    def detect(self, workdir: Path, top: Path) -> list[Detected]:
        if not _TEST_TASK.search(read_text(workdir / "Rakefile")):
            return []
        return [
            Detected(
                "ruby", "test", "bundle exec rake test" if has_any([workdir], "Gemfile") else "rake test"
            )
        ]

    def commands(self, workdir: Path, top: Path, checks: Sequence[str]) -> list[str]:
        return ["bundle"] if has_any([workdir, top], "Gemfile") else []

    find_installed = staticmethod(bundler.find_installed)
    installs = staticmethod(bundler.installs)

    def package_name(self, manifest: str, text: str) -> str:
        return str(re.findall(r"""(?:\.name\s*=\s*|Specification\.new\W+?)["']([\w.-]+)""", text)[0])

    def is_dependency_folder(self, folder: Path) -> bool:
        return any(folder.glob("ruby/*/specifications"))

    def copies_in(self, folder: Path, names: Collection[str]) -> Iterator[Path]:
        for name in names:
            copies = [*folder.glob(f"gems/{name}-[0-9]*"), *folder.glob(f"cache/{name}-[0-9]*.gem")]
            copies += folder.glob(f"bundler/gems/{name}-{'[0-9a-f]' * 12}")  # from a git source
            required = re.compile(rf"add_runtime_dependency\(?\s*%q<{re.escape(name)}>")
            specifications = map(read_text, folder.glob("specifications/*.gemspec"))
            if copies and not any(map(required.search, specifications)):
                yield from copies
