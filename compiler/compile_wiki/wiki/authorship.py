"""Tell the agent's edits to a page from a person's.

This guards against accidents, not against a script that is determined to pass for a person.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from compile_wiki.agents.claude_code.tools import EDITORS, command_of
from compile_wiki.core.text.dates import timestamp
from compile_wiki.sources.records import Record, Records, mapping, moment
from compile_wiki.wiki.page import Entry, Page

_STAMP = re.compile(r"""(?m)^\s*modified:\s*["']?([^\s"']+)""")
_WRITES = re.compile(r"(?<![2&])>(?!\s*/dev/null)|\s-i\b|\b(tee|mv|cp|rm|python3?|perl|node|ed|patch|dd)\b")


def agent_calls(transcripts: dict[str, list[int]], since: float) -> list[dict[str, Any]]:
    """The inputs of the tool calls since then that may have written to a file."""
    after = timestamp(datetime.fromtimestamp(since, UTC))
    recent = [path for path, (modified, _) in transcripts.items() if modified / 1e9 >= since]
    return [call for path in recent for call in _calls(path, after)]


def _calls(transcript: str, after: str) -> Iterator[dict[str, Any]]:
    with suppress(OSError), open(transcript, "rb") as file:
        for record in Records(file, 0, Counter()):
            blocks = mapping(record.get("message")).get("content")
            if isinstance(blocks, list) and moment(record.get("timestamp")) >= after:
                yield from (mapping(block.get("input")) for block in map(mapping, blocks) if _writes(block))


def _writes(block: Record) -> bool:
    is_editor = block.get("name") in EDITORS
    return block.get("type") == "tool_use" and (is_editor or bool(_WRITES.search(command_of(block))))


def _lines(text: object) -> set[str]:
    return {line.strip() for line in str(text or "").split("\n")} - {""}


class Authorship:
    def __init__(self, name: str, before: Page, now: Page, calls: list[dict[str, Any]]) -> None:
        targets = [(str(call.get("file_path") or call.get("command")), call) for call in calls]
        own = [call for target, call in targets if f"{name}.md" in target or "wiki_*" in target]
        was_stamped = _STAMP.findall(now.frontmatter) not in ([], _STAMP.findall(before.frontmatter))
        # An Edit shows just what it touched. After any other write, the whole page is in doubt.
        self.whole_page = any("old_string" not in call for call in own) or (was_stamped and not own)
        self.fragments = {
            line for call in own for line in _lines(call.get("old_string")) ^ _lines(call.get("new_string"))
        }

    def by_agent(self, *versions: Entry | None) -> bool:
        """Whether the agent changed the entry that has these versions, before and after."""
        text = "\n".join(line for entry in versions if entry for line in entry.lines)
        return self.whole_page or any(fragment in text for fragment in self.fragments)
