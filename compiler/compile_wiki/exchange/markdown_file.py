"""Read a memory file, a MEMORY.md or a CLAUDE.md."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from compile_wiki.agents.claude_code import memory
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.text.dates import read_date, timestamp, written_at
from compile_wiki.core.text.lines import one_line
from compile_wiki.exchange import condense
from compile_wiki.exchange.notes import Note
from compile_wiki.exchange.passages import Passage, passages
from compile_wiki.extract.topics import topic_of
from compile_wiki.wiki import memory_index
from compile_wiki.wiki.page import split_frontmatter

MAX_NOTE_CHARS = 50_000  # Each of its entries keeps all of it as evidence.
SUMMARY_WEIGHT = 5

_BLOCK = re.compile(rf"(?ms)^[ \t]*{memory_index.START}.*?^[ \t]*{memory_index.END}")
_POINTER = re.compile(
    r"(?i)\s*+(?:[-*+]\s+|\d+[.)]\s+)?[*_`]*+"
    r"(?:\[[^\]]*\]\(<?([^)>#]+\.md)|\[\[([^\]|]+)|([\w./-]+\.md)\b)"
)


def is_index(path: Path) -> bool:
    return path.name.lower() == memory_index.FILE.lower()


def pointed_at(line: str, folder: Path) -> Path | None:
    """The file that a line of MEMORY.md stands for."""
    if found := _POINTER.match(line):
        return folder / unquote(found[1] or found[3] or f"{found[2]}.md")
    return None


def read(path: Path, text: str) -> list[Note]:
    frontmatter, body = split_frontmatter(_BLOCK.sub("", text))
    fields = _fields(frontmatter)
    if is_index(path):
        body = "\n".join(line for line in body.split("\n") if not _is_pointer(line, path.parent))
    body = memory.IMPORT_LINE.sub("", body)
    is_mixed = is_index(path) or memory.is_instructions(path)  # It covers many subjects, and a memory one.
    kind, trust, importance = memory.classify(path, fields.get("type", ""))
    title = "" if is_mixed else _title(fields.get("name") or path.stem)
    description = fields.get("description", "")
    found = passages(body, split_lists=is_mixed or trust == "user") or passages(description)
    groups, topic = condense.grouped(found), ""
    if not is_mixed:
        condense.explain_first(groups)
        topic = _topic(f"{title} {description}", body)
    at = min(_date(path, fields), timestamp())
    notes = []
    has_several = sum(map(condense.is_explained, groups)) > 1
    for group in groups:
        # A memory is one rule and its asides, unless it gives several rules a reason each.
        is_main = group is groups[0] or (has_several and condense.is_explained(group))
        if len(text := _text(group, title)) > MAX_NOTE_CHARS:
            raise CompileWikiError(
                f"{path.name} has a paragraph, list or table of over {MAX_NOTE_CHARS:,} characters. Split it."
            )
        drafts = condense.drafts(group, title, kind, importance, is_aside=not (is_mixed or is_main))
        notes.append(Note(text, at, trust, topic or _topic(group[0].heading, text), drafts))
    return notes


def _is_pointer(line: str, folder: Path) -> bool:
    with suppress(OSError):
        target = pointed_at(line, folder)
        return target is not None and target.is_file() and target.resolve().is_relative_to(folder.resolve())
    return False


def _fields(frontmatter: str) -> dict[str, str]:
    """Find the fields at any depth. A YAML parser would refuse what agents write, such as a bare colon."""
    fields = {}
    pattern = r"(?im)^([ \t]*+)(name|description|type|modified)[ \t]*:(.*(?:\n\1[ \t]+.*)*)"
    for _, key, value in re.findall(pattern, re.sub(r"(?im)^metadata: *\{(.*)\}", _unfolded, frontmatter)):
        if text := re.sub(r"^[|>][+-]? ", "", one_line(value)).strip("\"'"):
            fields[key.lower()] = text
    return fields


def _unfolded(inline: re.Match[str]) -> str:
    return re.sub(r", *", "\n", inline[1].strip())


def _title(name: str) -> str:
    name = memory.TYPE_PREFIX.sub("", name)
    name = name if " " in name else re.sub("[_-]+", " ", name)
    return name[:1].upper() + name[1:] if name.partition(" ")[0].islower() else name


def _topic(summary: str, text: str) -> str:
    return topic_of(f"{summary} " * SUMMARY_WEIGHT + text)


def _text(group: list[Passage], title: str) -> str:
    subject = " — ".join(filter(None, (title, group[0].heading)))
    text = " ".join(passage.source for passage in group)
    return one_line(f"[{subject}] {text}" if subject else text)


def _date(path: Path, fields: dict[str, str]) -> str:
    with suppress(ValueError):
        if (modified := read_date(fields.get("modified"))) <= timestamp():
            return modified
    return written_at(path)
