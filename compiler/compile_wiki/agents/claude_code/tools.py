"""The little that we keep of a tool call."""

from typing import NamedTuple

from compile_wiki.core.text.lines import clip
from compile_wiki.hook.harmless.edits import doubt_about_edit
from compile_wiki.sources.commands import kept_of
from compile_wiki.sources.fields import Record, mapping, string
from compile_wiki.sources.hunks import Hunk, describe_edit
from compile_wiki.sources.paths import names_memory
from compile_wiki.sources.source import Redact

SHELLS = ("Bash", "PowerShell")
EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")


class Call(NamedTuple):
    """Redacted and short, so that it can wait in the cursor for its result."""

    tool: str
    subject: str  # The command or the file; "" if there is none, or it has to do with our own pages.
    gist: str = ""  # What an edit changed.
    background: bool = False
    doubt: str = ""  # Why an edit may not be harmless.


def file_of(block: Record) -> str:
    given = mapping(block.get("input"))
    file = string(given.get("file_path") or given.get("notebook_path"))
    return "" if names_memory(file) else file


def command_of(block: Record) -> str:
    return string(mapping(block.get("input")).get("command"))


def summarise(block: Record, redact: Redact) -> Call:
    tool, given = string(block.get("name")), mapping(block.get("input"))
    if tool in SHELLS:
        command = kept_of(command_of(block), redact)
        return Call(tool, command, background=given.get("run_in_background") is True)
    if tool in EDITORS:
        edits = given.get("edits")
        edit = mapping(edits[0]) if isinstance(edits, list) and edits else given
        gist = describe_edit(redact(string(edit.get("old_string"))), redact(string(edit.get("new_string"))))
        file = redact(file_of(block))[:1024]
        parts = [mapping(part) for part in edits] if isinstance(edits, list) else [given]
        old = "\n".join(string(part.get("old_string")) for part in parts)
        new = "\n".join(string(part.get("new_string") or part.get("content")) for part in parts)
        return Call(tool, file, gist, doubt=doubt_about_edit(file, old, new))
    return Call(clip(redact(tool), 80), "")


def hunks_in(result: Record) -> list[Hunk]:
    """The patch in an edit's result."""
    hunks = []
    for hunk in map(mapping, _list(mapping(result.get("toolUseResult")).get("structuredPatch"))):
        start = hunk.get("oldStart")
        lines = [string(line) for line in _list(hunk.get("lines"))]
        hunks.append(Hunk(start if isinstance(start, int) else None, lines))
    return hunks


def _list(value: object) -> list[object]:
    return value if isinstance(value, list) else []
