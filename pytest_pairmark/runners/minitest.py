"""Minitest, below Rake's test task."""

import os
import re
from pathlib import Path

from .protocol import Selection, TestRunner
from .shell import quoted


class Minitest(TestRunner):
    name = "minitest"
    key = "minitest"
    command = re.compile(r"(?<!\S)(\S*/)?rake test(?!\S)")
    suffixes = (".rb",)
    test_names = "*_test.rb *_spec.rb test_*.rb !test_helper.rb"
    configuration = "Rakefile"
    not_installed = r"bundler/setup\.rb:\d+:in|replace_bin_path|Run `bundle install` to install missing gems"
    loads_all_or_none = True

    def variables(self, reporters: Path) -> dict[str, tuple[str, str]]:
        """RUBYOPT cannot hold a path with a space, so the reporter is found through RUBYLIB."""
        return {
            "RUBYLIB": (str(reporters.parent), os.pathsep),
            "RUBYOPT": (f"-r{reporters.name}/minitest_reporter", " "),
        }

    def select(self, words: list[str], selection: Selection) -> str:
        """Whole files only. Rake takes them as one glob."""
        if not selection.files:
            return " ".join(words)
        files = [re.sub(r"[\\*?\[\]{},]", r"\\\g<0>", file) for file in selection.files]
        return " ".join([*words[:2], *quoted(f"TEST={{{','.join(files)}}}")])
