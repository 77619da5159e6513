"""A page as a list of blocks, so that we can change our entries and leave all else as it was typed."""

import re
from dataclasses import dataclass, field

from compile_wiki.core.learning import ID_PATTERN, Kind
from compile_wiki.core.text.lines import one_line
from compile_wiki.core.text.markdown import remove, unescape, without_style

SECTIONS: dict[str, tuple[Kind, ...]] = {
    "Rules": ("convention", "preference", "process"),
    "Known issues": ("pitfall",),
    "Decisions": ("decision",),
    "What works": ("pattern",),
    "Facts": ("fact",),
    "References": ("reference",),
}
PARTS = ("statement", "why", "fix")

_FRONTMATTER = re.compile(r"\s*+---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)", re.DOTALL)
_BULLET = re.compile(r"[ \t\xa0]*+(?:[-*+]|\d{1,9}[.)])[ \t\xa0]++(?![-*_ ]*+$)")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t\xa0]+(.*)")
_FENCE = re.compile(r"\s*+(`{3,}+(?!.*`)|~{3,})")
_OTHER_BLOCK = re.compile(r"\s*+(>|\|.*\|\s*$|[-_*]{3,}+\s*$|#{1,6}\s|`{3,}+[^`]*$|~~~)")
_ID = re.compile(rf"(?<!\\)<!--\s*({ID_PATTERN})\s*-->")
_TOPIC = re.compile(r"(?<!\\)<!--\s*topic:\s*([\w-]+?)\s*-->")
_DETAIL = re.compile(r"[*_]{0,2}(fix|why)[*_]{0,2}:[*_]{0,2}\s*", re.IGNORECASE)
_APPROVED = re.compile(r"(?:\*\*)?(?:(?<!\\)\[approved\]|\\\[approved\\\])(?:\*\*)?", re.IGNORECASE)
_UNCONFIRMED = re.compile(r"(?<!\\)\(unconfirmed\)")
_DATE = re.compile(r" \(([A-Z][a-z]{2} \d{4})\)$")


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
    date: str = ""
    topic: str = ""  # Given only where it is not the page's own.
    section: str = ""
    markdown: dict[str, str] = field(default_factory=dict)  # Each of the PARTS as it was typed.
    plain: str = ""  # All that it says, marks included, in a form that no formatter changes.
    notes: list[str] = field(default_factory=list)  # Whatever else a person put under the bullet.

    def says(self, statement: str, why: str, fix: str) -> bool:
        pairs = (self.statement, statement), (self.why, why), (self.fix, fix)
        return all(one == other or without_style(one) == without_style(other) for one, other in pairs)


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
    # With the closing line deleted, a rule further down the page must not pass for it.
    if not found or _ID.search(found[0]):
        return "", text
    return found[1] or "", text[found.end() :]


def parse(text: str) -> Page:
    frontmatter, body = split_frontmatter(text)
    page = Page(frontmatter, [], [])
    lines = body.rstrip("\n").split("\n")
    verbatim = verbatim_lines(lines)
    at, section = 0, ""
    while at < len(lines):
        line, end = lines[at], at + 1
        heading = _HEADING.match(line)
        is_code = _indent(line) >= 4 and not _ID.search(line)
        if _BULLET.match(line) and not verbatim[at] and not is_code:
            end = _end_of_entry(lines, verbatim, at)
            page.blocks.append(_entry(lines[at:end], verbatim[at:end], section))
        elif heading and not verbatim[at] and (len(heading[1]) > 1 or page.blocks):
            title = one_line(heading[2]).strip(" #")
            section = next((known for known in SECTIONS if known.lower() == title.lower()), title)
            page.blocks.append(Heading([line], section))
        elif page.blocks:
            page.blocks.append(Text([line]))
        else:
            page.intro.append(line)
        at = end
    return page


def verbatim_lines(lines: list[str]) -> list[bool]:
    """Which lines are in a code block or a comment. One that is left open must not swallow the page."""
    found, unclosed = list[bool](), set[str]()
    while (start := len(found)) < len(lines):
        line, fence = lines[start], _FENCE.match(lines[start])
        closing = fence[1] if fence else ""
        if line.startswith("<!--") and "-->" not in line:
            closing = "-->"
        end = None
        if closing and closing[0] not in unclosed:
            end = next((at for at in range(start + 1, len(lines)) if _closes(lines[at], closing)), None)
            if end is None:
                unclosed.add(closing[0])
        found += [False] if end is None else [True] * (end + 1 - start)
    return found


def _closes(line: str, closing: str) -> bool:
    if closing == "-->":
        return closing in _TOPIC.sub("", _ID.sub("", line))
    return closing in line and not line.strip().strip(closing[0])


def _indent(line: str) -> int:
    return len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())


def _end_of_entry(lines: list[str], verbatim: list[bool], start: int) -> int:
    end = start + 1
    has_id = bool(_ID.search(lines[start]))
    depth = _indent(lines[start]) + 2
    for at in range(start + 1, len(lines)):
        line = lines[at]
        if not line.strip():
            continue
        if verbatim[at]:
            belongs = _indent(line) >= depth or verbatim[at - 1]
        elif _indent(line) >= depth:
            belongs = not (_BULLET.match(line) and _ID.search(line))  # An indented entry is still its own.
        elif at > end or verbatim[at - 1] or _BULLET.match(line) or _OTHER_BLOCK.match(line):
            belongs = False
        elif has_id:  # A line that was wrapped with no indent, or prose that was typed with no gap?
            is_ended = lines[at - 1].rstrip().endswith((".", "!", "?", "-->"))
            belongs = bool(_TOPIC.match(line)) or not (is_ended or line[0].isupper() or line[0] == "<")
        else:
            belongs = not line.startswith("<!--") or bool(_ID.match(line))
        if not belongs:
            break
        end = at + 1
        has_id = has_id or bool(_ID.search(line))
    return end


def _entry(lines: list[str], verbatim: list[bool], section: str) -> Entry:
    entry = Entry(lines, section=section)
    parts: dict[str, list[str]] = {name: [] for name in PARTS}
    current = parts["statement"]
    for number, line in enumerate(lines):
        bullet = None if verbatim[number] else _BULLET.match(line)
        text = line[bullet.end() :] if bullet else line
        # An indented Fix or Why with no entry above it was left behind, and has no statement.
        is_nested = number > 0 or (_indent(line) > 0 and not _ID.search(line))
        if bullet and is_nested and (detail := _DETAIL.match(text)):
            current, text = parts[detail[1].lower()], text[detail.end() :]
        elif number and (bullet or verbatim[number] or _starts_note(line, lines[number - 1])):
            current = entry.notes
        if current is entry.notes and not verbatim[number] and _is_marks(line):
            parts["statement"].append(line)
        else:
            current.append(line if current is entry.notes else text)
    if not "".join(entry.notes).strip():
        entry.notes = []
    _read_marks(entry, {name: one_line(" ".join(part)) for name, part in parts.items()})
    return entry


def _starts_note(line: str, previous: str) -> bool:
    is_after_id = previous.rstrip().endswith("-->") and bool(_ID.search(previous) or _TOPIC.search(previous))
    if is_after_id and not line.lstrip().startswith("<!--") and not _is_marks(line):
        return True
    return not line.strip() or bool(_OTHER_BLOCK.match(line))


def _is_marks(line: str) -> bool:
    """Whether it holds only marks, which a formatter may have put on a line of their own."""
    return bool(line.strip()) and not _APPROVED.sub("", _TOPIC.sub("", _ID.sub("", line))).strip()


def _read_marks(entry: Entry, parts: dict[str, str]) -> None:
    whole = " ".join(parts.values())
    if ids := _ID.findall(whole):
        entry.id = ids[-1]
    if topics := _TOPIC.findall(whole):
        entry.topic = topics[-1]
    parts = {name: one_line(_TOPIC.sub("", _ID.sub("", text))) for name, text in parts.items()}
    entry.plain = "\n".join(without_style(unescape(text)) for text in parts.values())
    for name in PARTS:
        parts[name], pinned = remove(_APPROVED, parts[name])
        entry.pinned |= pinned
    statement, entry.unconfirmed = remove(_UNCONFIRMED, parts["statement"])
    if date := _DATE.search(statement):
        statement, entry.date = statement[: date.start()], date[1]
    entry.markdown = parts | {"statement": statement}
    entry.statement, entry.why, entry.fix = (unescape(entry.markdown[name]) for name in PARTS)
