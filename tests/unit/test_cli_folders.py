"""What a CLI's folder must give, and what follows from its settings."""

import pytest

from pytest_pairmark.agents import CLIS
from pytest_pairmark.agents.cli import Cli
from pytest_pairmark.agents.setup import Setup

FACTS = {name: getattr(CLIS["gemini"], name) for name in Cli.__annotations__}


@pytest.mark.parametrize("forgotten", ["transcripts", "signature", "instruction_file", "setup"])
def test_a_cli_that_leaves_a_fact_out_cannot_be_defined(forgotten):
    with pytest.raises(TypeError, match=f"New must give {forgotten}$"):
        type("New", (Cli,), {name: fact for name, fact in FACTS.items() if name != forgotten})


def test_a_cli_whose_setup_is_unfinished_cannot_be_defined():
    with pytest.raises(TypeError, match=r"credentials.*secret_files"):
        type("New", (Cli,), FACTS | {"setup": Setup})


@pytest.mark.parametrize(
    ("file", "switch", "given"),
    [("settings.json", "1", True), ("settings.json", "0", False), ("settings.local.json", "1", False)],
)
def test_a_seal_gets_the_aws_login_only_where_its_tree_uses_bedrock(tmp_path, file, switch, given):
    login, settings = tmp_path / ".aws/credentials", tmp_path / "repo/.claude" / file
    for path, text in ((login, ""), (settings, f'{{"env": {{"CLAUDE_CODE_USE_BEDROCK": "{switch}"}}}}')):
        path.parent.mkdir(parents=True)
        path.write_text(text)
    profile = CLIS["claude"].setup({"HOME": str(tmp_path)}, folder=tmp_path / "repo").profile()
    assert (login in profile.files) == given


def test_a_model_in_the_arguments_chooses_both_the_key_and_the_host(tmp_path):
    setup = CLIS["opencode"].setup({"HOME": str(tmp_path)}, ["-m", "groq/m"], folder=tmp_path)
    assert "GROQ_*" in setup.credentials()
    assert {"api.groq.com", "api.x.ai"} & set(setup.profile().hosts) == {"api.groq.com"}
