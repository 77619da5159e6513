"""The little that we keep of a tool call."""

from collections.abc import Callable
from typing import NamedTuple

from compile_wiki.core.text.lines import clip
from compile_wiki.sources.commands import runs_us
from compile_wiki.sources.paths import names_memory
from compile_wiki.sources.records import Record, mapping, string

SHELLS = ("Bash", "PowerShell")
EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
MAX_COMMAND = 600
_MAX_GIST = 60


class Call(NamedTuple):
    """Redacted and short, so that it can wait in the cursor for its result."""

    tool: str
    subject: str  # The command or the file; "" if there is none, or it has to do with our own pages.
    gist: str = ""  # What an edit changed.
    background: bool = False


def file_of(block: Record) -> str:
    given = mapping(block.get("input"))
    file = string(given.get("file_path") or given.get("notebook_path"))
    return "" if names_memory(file) else file


def command_of(block: Record) -> str:
    return string(mapping(block.get("input")).get("command"))


def summarise(block: Record, redact: Callable[[str], str]) -> Call:
    tool, given = string(block.get("name")), mapping(block.get("input"))
    if tool in SHELLS:
        command = redact(command_of(block))[:MAX_COMMAND]
        ours = runs_us(command) or names_memory(command)
        return Call(tool, "" if ours else command, background=given.get("run_in_background") is True)
    if tool in EDITORS:
        edits = given.get("edits")
        edit = mapping(edits[0]) if isinstance(edits, list) and edits else given
        gist = _gist(redact(string(edit.get("old_string"))), redact(string(edit.get("new_string"))))
        return Call(tool, redact(file_of(block))[:1024], gist)
    return Call(clip(redact(tool), 80), "")


def _gist(old: str, new: str) -> str:
    """The words that differ, with one on each side to place them."""
    before, after = old.split(), new.split()
    start = _shared(before, after)
    end = _shared(before[start:][::-1], after[start:][::-1])
    if start + end < min(len(before), len(after)):
        start, end = max(start - 1, 0), max(end - 1, 0)
    old, new = (clip(" ".join(words[start : len(words) - end]), _MAX_GIST) for words in (before, after))
    if old and new:
        return f"`{old}` to `{new}`"
    return f"add `{new}`" if new else old and f"remove `{old}`"


def _shared(these: list[str], those: list[str]) -> int:
    pairs = enumerate(zip(these, those, strict=False))
    return next((count for count, (this, that) in pairs if this != that), min(len(these), len(those)))
