"""Tell the agent's edits to a page from a person's.

This guards against accidents, not against a script that is determined to pass for a person.
"""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from compile_wiki import agents
from compile_wiki.core.project import Project
from compile_wiki.core.text.dates import timestamp
from compile_wiki.hook.guards.match import ToolCall
from compile_wiki.sources.commands import may_write
from compile_wiki.store import Store
from compile_wiki.wiki.page import Entry, Page, without_anchors

_STAMP = re.compile(r"""(?m)^\s*modified:\s*["']?([^\s"']+)""")


class Write(NamedTuple):
    """A tool call that may have written to a file."""

    target: str  # The file, or the command.
    replaced: tuple[str, str] | None  # The old and the new text, if the call shows them.


def agent_writes(project: Project, store: Store, since: float) -> list[Write]:
    """The agents' tool calls since then that may have written to a file."""
    if project.is_profile:  # A session of any project can write to it.
        transcripts = agents.stamped(path for source in agents.SOURCES for path in source.find_all())
    else:
        queued = [job.path for job in store.queue.jobs()]
        transcripts = agents.transcripts_of(project, [*store.queue.stamps(), *queued])
    after = timestamp(datetime.fromtimestamp(since, UTC))
    recent = [path for path, (modified, _) in transcripts.items() if modified / 1e9 >= since]
    acts = (act for path in recent for act in agents.source_of(path).acts(path))
    return [write for act in acts if act.call and act.at >= after for write in _writes(act.call)]


def _writes(call: ToolCall) -> list[Write]:
    if may_write(call.command):
        return [Write(call.command, None)]
    return [Write(path, (old, new) if old else None) for path, old, new in call.writes]


def _lines(text: str) -> set[str]:
    return {line.strip() for line in without_anchors(text).split("\n")} - {""}


class Authorship:
    """Which parts of one page an agent wrote."""

    def __init__(self, name: str, before: Page, now: Page, writes: list[Write]) -> None:
        own = [write.replaced for write in writes if f"{name}.md" in write.target or "wiki_*" in write.target]
        was_stamped = _STAMP.findall(now.frontmatter) not in ([], _STAMP.findall(before.frontmatter))
        # An Edit shows just what it touched. After any other write, the whole page is in doubt.
        self.whole_page = None in own or (was_stamped and not own)
        self.fragments = {line for old, new in filter(None, own) for line in _lines(old) ^ _lines(new)}

    def by_agent(self, *versions: Entry | None) -> bool:
        """Whether the agent changed the entry that has these versions, before and after."""
        text = "\n".join(line for entry in versions if entry for line in entry.lines)
        return self.whole_page or any(fragment in text for fragment in self.fragments)
