"""One package for each coding agent, and the lists through which the rest reaches them."""

import math
import os
from collections.abc import Iterable
from pathlib import Path

from compile_wiki.agents.agent import Agent
from compile_wiki.agents.claude_code.agent import ClaudeCodeAgent
from compile_wiki.agents.claude_code.source import ClaudeCode
from compile_wiki.agents.codex.agent import CodexAgent
from compile_wiki.agents.codex.source import Codex
from compile_wiki.agents.gemini.agent import GeminiAgent
from compile_wiki.agents.gemini.source import Gemini
from compile_wiki.core.errors import UsageError
from compile_wiki.core.project import Project
from compile_wiki.hook.shared.snapshot import stamp
from compile_wiki.sources.commits.source import Commits
from compile_wiki.sources.source import Source, transcript_files

AGENTS: list[Agent] = [
    ClaudeCodeAgent(),  # The first is the one that `init` sets up if none is named.
    CodexAgent(),
    GeminiAgent(),
]
# Claude Code stays last, since it takes any file.
SOURCES: list[Source] = [Commits(), Codex(), Gemini(), ClaudeCode()]
Stamps = dict[str, list[int]]  # Each path's time of last change and size.


def by_agent() -> bool:
    """Whether an agent, and not a person, runs this command."""
    return any(os.environ.get(agent.marker) for agent in AGENTS)


def source_of(path: str | Path) -> Source:
    return next(source for source in SOURCES if source.owns(str(path)))


def transcripts_of(project: Project, known: Iterable[str] = (), searched_at: float = math.inf) -> Stamps:
    """The project's transcripts from every source, and those of `known` that still exist.

    Sessions that moved to another project's folder are looked for among those changed since `searched_at`.
    """
    found = set(known)
    for source in SOURCES:
        found.update(source.find(project, found, searched_at))
    return stamped(found)


def transcripts_under(paths: Iterable[Path]) -> Stamps:
    """The transcripts in these files and folders, with their subagents'."""
    found: list[str] = []
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path} does not exist. Give a transcript (.jsonl) or a folder of them.")
        path = path.resolve()
        found += transcript_files(str(path)) if path.is_dir() else with_subagents(str(path))
    return stamped(found)


def find_session(session: str) -> str | None:
    return next((path for source in SOURCES if (path := source.find_session(session))), None)


def with_subagents(transcript: str) -> list[str]:
    return [transcript, *source_of(transcript).subagents(transcript)]


def stamped(paths: Iterable[str]) -> Stamps:
    return {path: found for path in paths if (found := stamp(path))}
