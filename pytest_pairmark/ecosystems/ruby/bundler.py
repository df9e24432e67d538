"""The gems that a project's trees get.

Bundler's own folder is copied. The machine's gems are borrowed below an empty GEM_HOME, so that an agent's
`bundle install` or `gem install` lands in the tree and not with the user.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml

from ... import process
from ...errors import PairmarkError
from ...model import Task
from ...text import decode, one_line, read_text
from ...workspace.dependencies import Installed
from ...workspace.paths import inside, name_of
from ...workspace.template import RepoTemplate
from ..files import has_any, upward
from ..interface import FirstLook, Install, PatchedTree

_NAMES_GEMS = re.compile(
    r"""\s*(gem\s+["'][^;]*|(source|group|platforms?|gemspec|ruby)\b[^;]*|end|#.*|)\s*"""
)
_DEPENDENCY = re.compile(r"(?m)^\s*(?:gem\b|gemspec\b|source\b|\w+\.add_\w*dependency\b).*")
# The rest of a project's .bundle/config stays out of a tree, since it may hold passwords.
_KEPT_SETTINGS = ("BUNDLE_PATH", "BUNDLE_WITH", "BUNDLE_WITHOUT")


def find_installed(task: Task, template: RepoTemplate, once: FirstLook) -> Installed:
    """The gems of the nearest project around the workdir, and its lock file where git ignores that."""
    for project in upward(task.repo / task.workdir, task.repo):
        if not template.files.keys().isdisjoint(
            inside(task.repo, [project / "Gemfile", project / "Rakefile"])
        ):
            return once(_installed_for, project, task.repo, once.scratch)
    return Installed()


def _installed_for(project: Path, repo: Path, scratch: Path) -> Installed:
    if not shutil.which("ruby"):
        return Installed()
    borrowed = _gem_folders(project)
    home = Path(tempfile.mkdtemp(dir=scratch))
    (home / "bin").mkdir()
    variables = {**_settings(project), "GEM_HOME": str(home), "GEM_PATH": os.pathsep.join(borrowed)}
    own = [project / "Gemfile.lock"]
    elsewhere = {"../gems": home}
    if "BUNDLE_PATH" in variables:
        bundle = project / os.path.expanduser(variables["BUNDLE_PATH"])  # noqa: PTH111 (it never raises)
        bundle = bundle.resolve() if bundle.is_dir() else project / "vendor/bundle"
        variables["BUNDLE_PATH"] = str(bundle)
        if bundle.is_relative_to(repo):
            own.append(bundle)
        else:
            elsewhere["../bundle"] = bundle
    return Installed(
        places=inside(repo, (path for path in own if path.exists())),
        elsewhere=elsewhere,
        variables=variables,
        programs=[f"{home}/bin"],
        borrowed_packages=borrowed,
        package_record="specifications/*.gemspec",
    )


def _gem_folders(project: Path) -> list[str]:
    """Where the project's Ruby finds gems. A version manager picks that Ruby by the folder."""
    answer = process.ask(["ruby", "-e", "puts Gem.path"], cwd=project, env=process.environment())
    if answer.returncode:
        raise PairmarkError(
            f"ruby does not start in {project} ({one_line(answer.stderr)}): install its version"
        )
    return list(filter(os.path.isdir, answer.stdout.splitlines()))


def _settings(project: Path) -> dict[str, str]:
    """Bundler's settings. As for Bundler, the project's count first, then variables, then the user's."""
    merged = {**_config_in(Path.home()), **os.environ, **_config_in(project)}
    return {name: str(merged[name]) for name in _KEPT_SETTINGS if merged.get(name)}


def _config_in(folder: Path) -> dict[str, object]:
    try:
        return dict(yaml.safe_load(read_text(folder / ".bundle/config")))
    except (yaml.YAMLError, TypeError, ValueError):
        return {}  # there is none, or Bundler will report that it is broken


def other_than_gems(gemfile: str) -> list[str]:
    """The lines of a Gemfile that do more than name gems. Bundler runs them before every test."""
    return [line for line in gemfile.splitlines() if not _NAMES_GEMS.fullmatch(line)]


def installs(tree: PatchedTree) -> Iterator[Install]:
    """`bundle install` for each Gemfile or gemspec whose dependencies changed."""
    for path in tree.patch.paths:
        if tree.is_test(path) or not (name_of(path) == "Gemfile" or path.endswith(".gemspec")):
            continue
        before = _DEPENDENCY.findall(decode(tree.patch.before(path)))
        after = _DEPENDENCY.findall(decode(tree.patch.after(path)))
        projects = [each for each in upward((tree.top / path).parent, tree.top) if has_any([each], "Gemfile")]
        if before == after or not projects:
            continue
        if Path(tree.env.get("GEM_HOME", "")).is_relative_to(tree.top.parent):
            yield Install.within(projects[0], tree.top, "BUNDLE_FROZEN=false bundle install")
        else:
            yield Install.impossible("the workdir has no Ruby project, so a tree has no folder for gems")
