"""A page as a list of blocks, so that we can change our entries and leave all else as it was typed."""

import re
from dataclasses import dataclass, field

from compile_wiki.core.learning import ID_PATTERN, Kind
from compile_wiki.core.text.lines import one_line
from compile_wiki.core.text.markdown import pieces, remove, unescape, without_style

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
_NUMBER = re.compile(r" {0,3}((\d{1,9})[.)])[ \t\xa0]++(?=\S)")
_FIELDS = re.compile(r"(?:[\w-]++:(?:[ \t].*+)?\n(?:[ \t#-].*+\n|\n)*+)++")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t\xa0]+(.*)")
_FENCE = re.compile(r"\s*+(`{3,}+(?!.*`)|~{3,})")
_OTHER_BLOCK = re.compile(r"\s*+(>|\|.*\|\s*$|[-_*]{3,}+\s*$|#{1,6}\s|`{3,}+[^`]*$|~~~)")
_ID = re.compile(rf"(?<!\\)<!--\s*({ID_PATTERN})\s*-->")
_ANCHOR = re.compile(rf'\s?<a id="\^({ID_PATTERN})"></a>(?:\s+\^\1)?')
_TOPIC = re.compile(r"(?<!\\)<!--\s*topic:\s*([\w-]+?)\s*-->")
_DETAIL = re.compile(r"[*_]{0,2}(fix|why)[*_]{0,2}:[*_]{0,2}\s*", re.IGNORECASE)
_GUARD = re.compile(r"Guard \((?:watch|remind|ask|deny)\): ")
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
    guards: list[str] = field(default_factory=list)  # Only shown: editing these lines changes no guard.
    notes: list[str] = field(default_factory=list)  # Whatever else a person put under the bullet.
    number: str = ""  # Such as "2.", if it has one in place of a bullet.
    is_procedure: bool = False  # A numbered list that a person typed. All its steps are one entry.

    def says(self, statement: str, why: str, fix: str) -> bool:
        pairs = (self.statement, statement), (self.why, why), (self.fix, fix)
        return all(one == other or without_style(one) == without_style(other) for one, other in pairs)


@dataclass
class Page:
    frontmatter: str
    intro: list[str]  # The title and the article: all that comes before the first section or entry.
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
    start, last = text.index("\n", text.index("---")) + 1, found
    # A tool that does not see the first block puts one of its own on top.
    while (more := _FRONTMATTER.match(text, last.end())) and _is_fields(more[1] or ""):
        last = more
    return text[start : max(start, last.end(1))], text[last.end() :]


def _is_fields(text: str) -> bool:
    """Whether it is frontmatter, and not prose between two rules. "Note: ..." has the same shape."""
    has_key = re.search(r"(?m)^[a-z][\w-]*:", text)
    return bool(has_key and _FIELDS.fullmatch(text.lstrip("\n")) and not _ID.search(text))


def anchor(id: str) -> str:
    """What a citation leads to, at the end of an entry's line: HTML for GitHub, a block id for Obsidian."""
    return f' <a id="^{id}"></a> ^{id}'


def add_anchors(page: Page, ids: set[str]) -> None:
    for entry in page.entries:
        if entry.lines and (found := ids.intersection(_ID.findall(" ".join(entry.lines)))):
            id = min(found)
            at = next((at for at, line in enumerate(entry.lines) if id in line), 0)
            entry.lines[at] += anchor(id)


def without_anchors(text: str) -> str:
    return _ANCHOR.sub("", text)


def parse(text: str) -> Page:
    """Anchors are left out. They are added anew whenever a page is written."""
    frontmatter, body = split_frontmatter(without_anchors(text))
    page = Page(frontmatter, [], [])
    lines = body.rstrip("\n").split("\n")
    verbatim = verbatim_lines(lines)
    at, section = 0, ""
    while at < len(lines):
        line, end = lines[at], at + 1
        heading = _HEADING.match(line)
        is_code = _indent(line) >= 4 and not _ID.search(line)
        if steps := _steps(lines, verbatim, at):
            end = steps[-1].stop
            page.blocks.append(_procedure(lines, verbatim, steps, section))
        elif _BULLET.match(line) and not verbatim[at] and not is_code:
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


def _steps(lines: list[str], verbatim: list[bool], at: int) -> list[slice]:
    """The lines of each step of the procedure that starts here. An item with an id of its own is no step."""
    steps: list[slice] = []
    previous = 0
    while at < len(lines) and not verbatim[at] and (number := _NUMBER.match(lines[at])):
        # Some people number every step 1. Otherwise a 1 starts another list.
        if steps and int(number[2]) == 1 and (previous > 1 or is_marks(lines[steps[-1].stop - 1])):
            break
        end = _end_of_entry(lines, verbatim, at)
        if any(_ID.search(line) and not _ID.match(line) for line in lines[at:end]):
            break
        if steps:
            steps[-1] = slice(steps[-1].start, at)
        start, at, previous = at, end, int(number[2])
        # Its code may not be indented, and a formatter puts a blank line before the id.
        while at < len(lines) and (verbatim[at] or not lines[at].strip() or is_marks(lines[at])):
            is_announced = lines[end - 1].rstrip().endswith(":") or (at == end and verbatim[end - 1])
            if is_marks(lines[at]) or (verbatim[at] and is_announced):
                end = at + 1
            at += 1
        steps.append(slice(start, end))
    return steps


def _procedure(lines: list[str], verbatim: list[bool], steps: list[slice], section: str) -> Entry:
    whole = slice(steps[0].start, steps[-1].stop)
    if len(steps) == 1:
        entry = _entry(lines[whole], verbatim[whole], section)
    else:
        entry = Entry(lines[whole], section=section)
        words = [_purpose(lines, whole.start, section)]
        for number, step in enumerate(steps, 1):
            words.append(_NUMBER.sub(f"{number}. ", lines[step.start], count=1))
            words += lines[step][1:]
        _read_marks(entry, {"statement": one_line(" ".join(words)), "why": "", "fix": ""})
        entry.markdown = {}  # It is not fit for a bullet.
    entry.is_procedure = True
    return entry


def _purpose(lines: list[str], start: int, section: str) -> str:
    """What the steps are for: the line that leads in to them, or else the person's own heading."""
    above = next((lines[at].strip() for at in reversed(range(start)) if lines[at].strip()), "")
    if above.rstrip("*_").endswith(":") and not (_HEADING.match(above) or _BULLET.match(above)):
        return above
    if section and section not in SECTIONS:
        return section.rstrip(":") + ":"
    return ""


def _entry(lines: list[str], verbatim: list[bool], section: str) -> Entry:
    entry = Entry(lines, section=section)
    if numbered := _NUMBER.match(lines[0]):
        entry.number = numbered[1]
    parts: dict[str, list[str]] = {name: [] for name in PARTS}
    current = parts["statement"]
    for number, line in enumerate(lines):
        bullet = None if verbatim[number] else _BULLET.match(line)
        text = line[bullet.end() :] if bullet else line
        # An indented Fix or Why with no entry above it was left behind, and has no statement.
        is_nested = number > 0 or (_indent(line) > 0 and not _ID.search(line))
        if bullet and is_nested and (detail := _DETAIL.match(text)):
            current, text = parts[detail[1].lower()], text[detail.end() :]
        elif bullet and is_nested and _GUARD.match(text):
            current = entry.guards
        elif number and (bullet or verbatim[number] or _starts_note(line, lines[number - 1])):
            current = entry.notes
        if current is entry.notes and not verbatim[number] and is_marks(line):
            parts["statement"].append(line)
        else:
            current.append(line if current is entry.notes else text)
    if not "".join(entry.notes).strip():
        entry.notes = []
    _read_marks(entry, {name: one_line(" ".join(part)) for name, part in parts.items()})
    return entry


def _starts_note(line: str, previous: str) -> bool:
    is_after_id = previous.rstrip().endswith("-->") and bool(_ID.search(previous) or _TOPIC.search(previous))
    if is_after_id and not line.lstrip().startswith("<!--") and not is_marks(line):
        return True
    return not line.strip() or bool(_OTHER_BLOCK.match(line))


def is_marks(line: str) -> bool:
    """Whether it holds only marks, which a formatter may have put on a line of their own."""
    rest = line
    for mark in (_ID, _TOPIC, _APPROVED, _UNCONFIRMED):
        rest = mark.sub("", rest)
    return bool(line.strip()) and not rest.strip()


def unpinned(line: str) -> str:
    rest = "".join(part if is_code else _APPROVED.sub("", part) for part, is_code in pieces(line))
    return line if rest == line else rest.rstrip()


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
