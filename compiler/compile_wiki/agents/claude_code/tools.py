"""The little that we keep of a tool call."""

import re
from itertools import groupby
from typing import NamedTuple

from compile_wiki.core.text.lines import clip
from compile_wiki.hook.shared.harmless import doubt_about_edit
from compile_wiki.sources.commands import runs_us
from compile_wiki.sources.failures import describe_edit, describe_lines
from compile_wiki.sources.findings import Change
from compile_wiki.sources.paths import holds_secrets, names_memory
from compile_wiki.sources.records import Record, mapping, string
from compile_wiki.sources.source import Redact

SHELLS = ("Bash", "PowerShell")
EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
MAX_COMMAND = 600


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
        command = redact(command_of(block))[:MAX_COMMAND]
        ours = runs_us(command) or names_memory(command)
        return Call(tool, "" if ours else command, background=given.get("run_in_background") is True)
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


def shows_a_secret(gist: str, file: str, result: Record, redact: Redact) -> bool:
    """Whether an edit replaced a secret without its name, which only the lines around it reveal."""
    if not gist:
        return False
    words = [word.rstrip("…") for part in gist.split("`")[1::2] for word in part.split()]
    hunks = mapping(result.get("toolUseResult")).get("structuredPatch")
    if not isinstance(hunks, list) or not hunks:
        return holds_secrets(file) and not all(re.search("[=:]", word) for word in words)
    lines = [string(line) for hunk in hunks for line in _list(mapping(hunk).get("lines"))]
    for other_side in "+-":
        text = "\n".join(line[1:] for line in lines if not line.startswith(other_side))
        clean = redact(text)
        if any(word in text and word not in clean for word in words):
            return True
    return False


def changes_in(result: Record, file: str, redact: Redact) -> list[Change]:
    """Where an edit changed the file, from the patch in its result."""
    changes = []
    for hunk in map(mapping, _list(mapping(result.get("toolUseResult")).get("structuredPatch"))):
        at = hunk.get("oldStart")
        if not isinstance(at, int):
            return []
        lines = [line for line in map(string, _list(hunk.get("lines"))) if not line.startswith("\\")]
        for is_changed, group in groupby(lines, key=lambda line: line.startswith(("-", "+"))):
            run = list(group)
            old, new = ([line[1:] for line in run if not line.startswith(other)] for other in "+-")
            if is_changed:
                gist = describe_lines(redact("\n".join(old)), redact("\n".join(new)))
                gist = "" if shows_a_secret(gist, file, result, redact) else gist
                changes.append(Change(at, len(old), len(new), gist))
            at += len(old)
    return changes


def _list(value: object) -> list[object]:
    return value if isinstance(value, list) else []
