"""The tutorial's commands print what it shows, figures apart. A small history stands in for click's."""

import re
import shlex
from pathlib import Path

import pytest
from sealed import need_a_sandbox

TUTORIAL = (Path(__file__).parents[2] / "docs/tutorial.md").read_text(encoding="utf-8")
ANIMALS = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen", "owl"]


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", TUTORIAL)


def as_pattern(shown):
    return re.sub(r"\d+", r"\\d+", re.escape(shown)).replace("…", ".*")


@pytest.mark.thorough
def test_each_command_prints_what_the_tutorial_shows(repo):
    need_a_sandbox()
    repo.commit(
        {
            "README.md": "A zoo.\n",
            "pyproject.toml": "[tool.pytest.ini_options]\n",
            "zoo.py": "",
            "tests/test_zoo.py": "def test_it_opens():\n    import zoo\n",
            ".gitignore": "__pycache__\n",
        }
    )
    for animal in ANIMALS:
        code = repo.read("zoo.py") + f"\n\ndef {animal}():\n    return True\n"
        test = f"import zoo\n\n\ndef test_the_zoo_has_its_{animal}():\n    assert zoo.{animal}()\n"
        message = f"Let visitors ask whether the zoo keeps any {animal} at the moment"
        repo.commit({"zoo.py": code, f"tests/test_{animal}.py": test}, message)
    repo.write({"races/_defaults.yaml": blocks("yaml")[0]})

    for commands, shown in zip(blocks("sh"), blocks("text"), strict=True):
        results = [repo.pairmark(*shlex.split(command)[1:]) for command in commands.splitlines()]
        assert [result.ret for result in results] == [0] * len(results)
        printed = "\n".join(result.text for result in results)
        missing = [line for line in shown.splitlines() if not re.search(as_pattern(line.strip()), printed)]
        assert missing == []
    assert repo.read("README.md").endswith("Thank you for reading.\n")
