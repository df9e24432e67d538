"""How an ecosystem's projects are laid out, for `mine` and `doctor`. It overrides only what applies."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path, PurePosixPath

from ..runners.protocol import Read


class Conventions:
    names_tests_by_function = False  # and not by a title, which changes with the texts in it
    test_setup_files: tuple[str, ...] = ()  # they serve tests, whichever folder they are in
    missing_package: str | None = None  # a pattern for that error, whose group is the package

    def version_files(self, folder: Path) -> Iterable[str]:
        """The files into which the build writes the version, as the manifests in this folder name them."""
        return ()

    def is_published(self, folder: PurePosixPath, files: Collection[str], read: Read) -> bool:
        """Whether users of the package can import this folder."""
        return False

    def import_pattern(self, folder: PurePosixPath) -> str | None:
        """A pattern for `git grep -E`, for a line with which the code around a folder imports it."""
        return None

    def script_does_more(self, command: str, runner: str, read: Read, workdir: str) -> bool:
        """Whether a command calls a script that does more than start `runner`, such as linting."""
        return False

    def setup_before_manifest(self, folder: Path, read_base: Read) -> Iterable[str]:
        """Commands that make a base usable which is older than the manifest that this folder has today."""
        return ()

    def formatter_opt_outs(self, repo: Path) -> Mapping[str, str]:
        """The files, by name, that keep the project's formatters out of the folder that they are in."""
        return {}

    def install_folders(self, repo: Path) -> Iterable[Path]:
        """The folders that hold an entry for each installed package."""
        return ()

    def program_folders(self, folder: Path) -> Iterable[Path]:
        """The folders of a project, beside PATH, in which a check finds programs."""
        return ()

    def describe_packages(self, workdir: Path, top: Path) -> Iterable[tuple[bool, str]]:
        """Lines for `doctor`, each after whether all is well."""
        return ()
