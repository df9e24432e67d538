"""Calling an agent or a judge: one folder for each CLI, and one file for commands and stored patches."""

from typing import Any

from ..model import Agent, AgentResult
from ..workspace.tree import Tree
from . import scripted
from .claude.adapter import Claude
from .cli import Cli
from .codex.adapter import Codex
from .gemini.adapter import Gemini
from .opencode.adapter import OpenCode

CLIS: dict[str, type[Cli]] = {cli.name: cli for cli in (Claude, Codex, Gemini, OpenCode)}
TRANSCRIPTS = tuple(cli.transcripts for cli in CLIS.values())
INSTRUCTION_FILES = tuple(dict.fromkeys(cli.instruction_file for cli in CLIS.values()))
SIGNATURES = dict(pair for cli in CLIS.values() for pair in cli.signature)


def work(agent: Agent, brief: str, tree: Tree) -> AgentResult | None:
    """Have a contestant work in its tree. None for an entry that only a hook can serve."""
    if agent.cli in CLIS:
        return CLIS[agent.cli](agent, tree.emit).work(brief, tree)
    if agent.command:
        return scripted.work(agent.command, agent, brief, tree)
    if agent.patch:
        return scripted.apply(agent.patch, tree)
    return None


def consult(agent: Agent, prompt: str, schema: dict[str, Any], tree: Tree) -> AgentResult | None:
    """Ask a question that changes nothing. The answer, unchecked, is the result's `summary`."""
    if agent.cli in CLIS:
        return CLIS[agent.cli](agent, tree.emit).consult(prompt, schema, tree)
    if agent.command:
        return scripted.consult(agent.command, agent, prompt, tree)
    return None
