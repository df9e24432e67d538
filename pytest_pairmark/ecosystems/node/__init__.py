"""JavaScript and TypeScript, with npm, pnpm, Yarn and Bun."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from ...grading.kinds import FileRules
from ...model import Task
from ...runners.protocol import Read
from ...sandbox.toolchains import Toolchain
from ...text import read_text
from ...workspace.dependencies import Installed
from ...workspace.originals import Original
from ...workspace.paths import name_of
from ...workspace.relocate import PathHolders
from ...workspace.template import RepoTemplate
from ..files import has_any
from ..interface import Detected, Ecosystem, FirstLook
from . import workspace, yarn
from .conventions import NodeConventions
from .package import fields_of, installs, package_in, package_manager, required_by, with_dependencies_kept
from .recipe import find_recipe

_SCRIPTS = ("typecheck", "lint", "test", "build")
# What build tools keep of the code that they have seen.
_BUILD_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")


class Node(Ecosystem):
    name = "node"
    suffixes = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
    manifests = ("/package.json",)
    package_folders = ("lib/node_modules",)
    conventions = NodeConventions()
    toolchain = Toolchain(
        registry_settings=".npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pnpm/rc",
        registry_variables="NPM_CONFIG_USERCONFIG",
        credentials="NPM_* NODE_AUTH_TOKEN YARN_* PNPM_* BUN_* COREPACK_NPM_*",
        downloaded_tools=".cache/Cypress .cache/ms-playwright .cache/puppeteer .cache/node/corepack",
        path_variables="NODE_PATH COREPACK_HOME PLAYWRIGHT_BROWSERS_PATH NODE_EXTRA_CA_CERTS",
        installation_names="node_modules",
    )
    files = FileRules(
        configuration="""
            package.json tsconfig*.json jsconfig.json deno.json deno.jsonc bunfig.toml .npmrc .yarnrc
            .yarnrc.yml .pnpmfile.cjs pnpm-workspace.yaml lerna.json nx.json turbo.json angular.json
            karma.conf.* ava.config.* .taprc .nycrc* nyc.config.* .c8rc* jasmine.json playwright.config.*
            cypress.config.* .eslintrc* .eslintignore eslint.config.* .oxlintrc.json biome.json biome.jsonc
            xo.config.* .stylelintrc* .prettierrc* .prettierignore prettier.config.* .babelrc* babel.config.*
            .swcrc webpack.config.* rollup.config.* tsup.config.* tsdown.config.* build.config.* next.config.*
        """,
        installed=("node_modules",),
    )
    declarations = (
        r"/(package(-lock)?\.json|pnpm-(workspace|lock)\.yaml|(yarn|bun)\.lock|\.npmrc|\.yarnrc(\.yml)?)$"
    )
    merged_manifests = {"package.json": with_dependencies_kept}
    generated = "node_modules .nyc_output .parcel-cache .turbo .eslintcache *.tsbuildinfo"
    large_folders = "node_modules"
    rewritten = (
        r"\.cache|\.tmp|\.vite[^/]*|[^/]*\.tsbuildinfo",
        r"\.package-lock\.json|\.modules\.yaml|\.pnpm-workspace-state[^/]*|\.yarn-(?:integrity|state\.yml)",
    )
    path_holders = PathHolders(
        (r"\.modules\.yaml|\.pnpm-workspace-state[^/]*|\.pnp\.(?:cjs|data\.json)",),
        rewrites=dict.fromkeys(yarn.PACKAGE_MAPS, yarn.moved),
        variables=("NODE_PATH",),
    )
    inherited_settings = """
        .browserslistrc .eslintrc .eslintrc.json .eslintrc.yml .mocharc.json .mocharc.yml .node-version .nvmrc
        .prettierrc .prettierrc.json
    """
    home_settings = ".yarnrc.yml"
    path_dependencies = {"package.json": r'"(?:file|link|portal):', "tsconfig*.json": r'"(?:extends|path)"'}

    def package_name(self, manifest: str, text: str) -> str:
        name: str = fields_of(text)["name"]
        return name

    def required_names(self, manifests: Iterable[str], read: Read) -> set[str]:
        return required_by(manifests, "dependencies", "devDependencies", "peerDependencies")

    def is_dependency_folder(self, folder: Path) -> bool:
        return folder.name == "node_modules"

    def linked_from(self, folder: Path) -> Iterable[Path]:
        """The packages that are links, as `npm link` makes them."""
        packages = (*folder.glob("[!.]*"), *folder.glob("@*/*"))
        return [package.resolve() for package in packages if package.is_symlink()]

    def copies_in(self, folder: Path, names: Collection[str]) -> Iterable[Path]:
        if not self.is_dependency_folder(folder):
            return []
        # A link is a workspace's own package. Deeper copies are there because something requires them.
        copies = {name for name in names if (folder / name).is_dir() and not (folder / name).is_symlink()}
        if copies:
            manifests = (*folder.glob("*/package.json"), *folder.glob("@*/*/package.json"))
            copies -= required_by(map(read_text, manifests), "dependencies", "peerDependencies")
        caches = [name for name in _BUILD_CACHES if (folder / name).is_dir()]
        return [folder / name for name in (*sorted(copies), *caches)]

    def detect(self, workdir: Path, top: Path) -> list[Detected]:
        scripts = package_in(workdir).get("scripts")
        if not isinstance(scripts, dict):
            return []
        names = [
            name for name in _SCRIPTS if scripts.get(name) and "no test specified" not in str(scripts[name])
        ]
        tool = package_manager(workdir, top)
        return [Detected(tool, name, f"{tool} run {name}") for name in names]

    builds_before_tests = staticmethod(workspace.builds_before_tests)
    workspace_of = staticmethod(workspace.workspace_of)

    def commands(self, workdir: Path, top: Path, checks: Sequence[str]) -> list[str]:
        return [package_manager(workdir, top)] if has_any([workdir, top], "package.json") else []

    installs = staticmethod(installs)
    find_recipe = staticmethod(find_recipe)

    def find_installed(self, task: Task, template: RepoTemplate, once: FirstLook) -> Installed:
        """Each `node_modules` of the checkout, and what Yarn installs in its place."""
        places = ["node_modules", *(f"{folder}/node_modules" for folder in template.folders)]
        for path in template.files:
            if name_of(path) == "yarn.lock":
                places += [path.removesuffix("yarn.lock") + name for name in yarn.INSTALLED]
        return Installed(sorted(place for place in places if once(os.path.exists, f"{task.repo}/{place}")))

    def find_above(self, repo: Path) -> Iterable[Path]:
        """Where Node finds the packages of a project that has none installed in itself."""
        if not (repo / "package.json").is_file() or (repo / "node_modules").is_dir():
            return []
        return list(filter(os.path.isdir, (folder / "node_modules" for folder in repo.parents)))[:1]

    def borrowed_by(self, original: Original, repo: Path) -> Iterable[Path]:
        if original.origin.name not in yarn.PACKAGE_MAPS:
            return ()
        return yarn.caches_outside(read_text(original.source), original.origin.parent, repo)

    def reads_path_on_each_run(self, manifest: str, line: str) -> bool:
        return False
