"""A page as a list of blocks, so that we can change our entries and leave all else as it was typed."""

import re
from dataclasses import dataclass, field

from compile_wiki.learning import ID_PATTERN, Kind, one_line
from compile_wiki.wiki.markdown import unescape

SECTIONS: dict[str, tuple[Kind, ...]] = {
    "Rules": ("convention", "preference", "process"),
    "Known issues": ("pitfall",),
    "Decisions": ("decision",),
    "What works": ("pattern",),
    "Facts": ("fact",),
    "References": ("reference",),
}

_FRONTMATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|$)", re.DOTALL)
_BULLET = re.compile(r"([ \t]*)(?:[-*+]|\d{1,9}[.)])[ \t]+(?![-*_ ]*$)")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_FENCE = re.compile(r" {0,3}(```|~~~|<!--)")
_ID = re.compile(rf"(?<!\\)<!--\s*({ID_PATTERN})\s*-->")
_DETAIL = re.compile(r"[*_]{0,2}(fix|why)[*_]{0,2}:[*_]{0,2}\s*", re.IGNORECASE)
_APPROVED = re.compile(r"(?:\*\*)?(?:(?<!\\)\[approved\]|\\\[approved\\\])(?:\*\*)?", re.IGNORECASE)
_UNCONFIRMED = re.compile(r"(?<!\\)\(unconfirmed\)")
_DATE = re.compile(r" \([A-Z][a-z]{2} \d{4}\)$")


@dataclass
class Text:
    lines: list[str]


@dataclass
class Heading(Text):
    title: str


@dataclass
class Entry(Text):
    id: str = ""  # A bullet that someone has just added has none.
    statement: str = ""
    why: str = ""
    fix: str = ""
    pinned: bool = False
    unconfirmed: bool = False
    section: str = ""
    notes: list[str] = field(default_factory=list)  # Whatever else a person put under the bullet.

    def words(self) -> tuple[str, ...]:
        """What it says, whichever marks a formatter prefers for emphasis."""
        return tuple(text.replace("*", "_") for text in (self.statement, self.why, self.fix))


@dataclass
class Page:
    frontmatter: str
    intro: list[str]  # The title and the overview: all that comes before the first section or entry.
    blocks: list[Text]

    @property
    def entries(self) -> list[Entry]:
        return [block for block in self.blocks if isinstance(block, Entry)]

    def text(self) -> str:
        head = f"---\n{self.frontmatter}---\n" if self.frontmatter else ""
        lines = self.intro + [line for block in self.blocks for line in block.lines]
        return (head + "\n".join(lines)).rstrip("\n") + "\n"


def section_of(kind: Kind) -> str:
    return next(title for title, kinds in SECTIONS.items() if kind in kinds)


def split_frontmatter(text: str) -> tuple[str, str]:
    found = _FRONTMATTER.match(text)
    return (found[1] or "", text[found.end() :]) if found else ("", text)


def parse(text: str) -> Page:
    frontmatter, body = split_frontmatter(text)
    page, lines = Page(frontmatter, [], []), body.rstrip("\n").split("\n")
    at, section, unclosed = 0, "", set[str]()
    while at < len(lines):
        heading = _HEADING.match(lines[at])
        if _BULLET.match(lines[at]):
            end = _end_of_entry(lines, at)
            page.blocks.append(_entry(lines[at:end], section))
        elif heading and (len(heading[1]) > 1 or page.blocks):
            end, title = at + 1, heading[2].strip(" #")
            section = next((known for known in SECTIONS if known.lower() == title.lower()), title)
            page.blocks.append(Heading(lines[at:end], section))
        else:
            end = _end_of_text(lines, at, unclosed)
            if page.blocks:
                page.blocks.append(Text(lines[at:end]))
            else:
                page.intro += lines[at:end]
        at = end
    return page


def _end_of_text(lines: list[str], start: int, unclosed: set[str]) -> int:
    """Bullets in a code block or a comment are no entries. One left open must not swallow the page."""
    opening = _FENCE.match(lines[start])
    if not opening or opening[1] in unclosed or "-->" in lines[start] or lines[start].count("```") > 1:
        return start + 1
    for at in range(start + 1, len(lines)):
        line = _ID.sub("", lines[at]).strip()
        if line.endswith("-->") if opening[1] == "<!--" else line.startswith(opening[1]):
            return at + 1
    unclosed.add(opening[1])
    return start + 1


def _indent(line: str) -> int:
    return len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())


def _end_of_entry(lines: list[str], start: int) -> int:
    end = start + 1
    for at in range(start + 1, len(lines)):
        line = lines[at]
        if not line.strip():
            continue
        is_bullet = _BULLET.match(line)
        if _indent(line) >= _indent(lines[start]) + 2:
            if is_bullet and _ID.search(line):
                break  # An entry that was indented under another is still its own.
        else:
            starts_block = is_bullet or _HEADING.match(line) or line.startswith((">", "---", "```", "~~~"))
            is_marker = "<!--" in line and not _ID.search(line)
            if at > end or starts_block or is_marker or lines[at - 1].rstrip().endswith("-->"):
                break
        end = at + 1
    return end


def _entry(lines: list[str], section: str) -> Entry:
    entry = Entry(lines, section=section)
    parts: dict[str, list[str]] = {"statement": [], "why": [], "fix": []}
    current: list[str] | None = parts["statement"]
    for number, line in enumerate(lines):
        bullet = _BULLET.match(line)
        text = line[bullet.end() :] if bullet else line
        if number and (bullet or not line.strip()):
            detail = _DETAIL.match(text) if bullet else None
            current = parts[detail[1].lower()] if detail else None
            text = text[detail.end() :] if detail else text
        if found := _ID.search(text):
            entry.id, text = entry.id or found[1], _ID.sub("", text)
        if current is not None:
            current.append(text)
        elif text.strip():
            entry.notes.append(_ID.sub("", line))
    statement, pins = _APPROVED.subn("", one_line(" ".join(parts["statement"])))
    statement, doubts = _UNCONFIRMED.subn("", statement)
    entry.pinned, entry.unconfirmed = bool(pins), bool(doubts)
    entry.statement = unescape(_DATE.sub("", one_line(statement)))
    entry.why, entry.fix = (unescape(one_line(" ".join(parts[name]))) for name in ("why", "fix"))
    return entry
