"""Cut a plan down to its context, decisions and reasons. Its steps are out of date once they are done."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from compile_wiki.core.text.lines import clip, one_line

MAX_PLAN = 2500
_MAX_ROW = 600
_MAX_HEADING = 100

_HEADING = re.compile(r"(#{1,6})\s+(\S.*)")
_LABEL = re.compile(r"\*\*([^*]{1,60})\*\*:?|([A-Z][\w /]{2,30}):")  # A heading without a level.
_FENCE = re.compile(r"`{3,}(?!.*`)|~{3,}")
_NUMBERED = re.compile(r"\W*(?:(?:step|phase|task|part|pr) )?\d+[a-z]?(?:[.):]| [-—–])", re.IGNORECASE)
_ABOUT_A_FILE = re.compile(r"(?:[-*+] |\| )?\W*(?:\w+:\W*)?[\w./-]*\w\.[a-z]{1,5}(?:[`*:]|$| [-—–|(])")
_REASONS = re.compile(
    r"\b(?:context|background|problem|goal|motivation|why|rationale|reason|decision|cause|insight|trade-?off"
    r"|alternative|constraint|limitation|scope|compatibility|risk)s?\b",
    re.IGNORECASE,
)
_WORK = re.compile(
    r"\b(?:step|task|todo|checklist|file|change|implementation|sequencing|verification|verify|validation"
    r"|test|testing)s?\b",
    re.IGNORECASE,
)


class _Section(NamedTuple):
    level: int
    heading: str
    holds: str  # "reasons", "work", or "" if its heading does not say.


class _Row(NamedTuple):
    section: _Section
    text: str


def reasons_in(plan: str) -> str:
    """One line. Where room is short, the sections that are headed as reasons come before the others."""
    title, rows = _title(plan), list(dict.fromkeys(_rows(plan)))
    room, kept, headed = MAX_PLAN - len(title), set(), set()
    # The first rows of every section come before the last of any, so a long context hides no decision.
    places: dict[_Row, int] = {}
    counts: dict[_Section, int] = {}
    for row in rows:
        places[row] = counts[row.section] = counts.get(row.section, 0) + 1
    for row in sorted(rows, key=lambda row: (row.section.holds != "reasons", places[row])):
        size = len(row.text) + 1 + (0 if row.section in headed else len(row.section.heading) + 3)
        if size <= room:
            room -= size
            kept.add(row)
            headed.add(row.section)
    parts = [title]
    for row in rows:
        if row in kept:
            if row.section in headed and row.section.heading:
                parts.append(f"[{row.section.heading}]")
                headed.remove(row.section)
            parts.append(row.text)
    return " ".join(parts).strip() if kept else ""


def _title(plan: str) -> str:
    first = plan.lstrip().partition("\n")[0]
    return clip(first[2:], _MAX_HEADING) if first.startswith("# ") else ""


def _rows(plan: str) -> Iterator[_Row]:
    """The rows of prose outside the sections that list the work."""
    rows = plan.strip().splitlines()
    path = [_Section(0, "", "")]
    for row in _outside_code(rows[1:] if _title(plan) else rows):
        level, heading = _heading(row)
        if heading:
            path = [section for section in path if section.level < level]
            path.append(_Section(level, clip(heading, _MAX_HEADING), _holds(heading, path[-1].holds)))
        elif path[-1].holds != "work" and re.search(r"\w", row):
            is_listed_work = _NUMBERED.match(row) or _ABOUT_A_FILE.match(row) or row.startswith("- [")
            if path[-1].holds == "reasons" or not is_listed_work:
                yield _Row(path[-1], clip(row.replace("**", ""), _MAX_ROW))


def _heading(row: str) -> tuple[int, str]:
    if found := _HEADING.match(row):
        return len(found[1]), found[2]
    if (found := _LABEL.fullmatch(row)) and (_REASONS.search(row) or _WORK.search(row)):
        return 7, (found[1] or found[2]).rstrip(":")
    return 0, ""


def _holds(heading: str, around: str) -> str:
    if _NUMBERED.match(heading):
        return around or "work"
    # In "Approach: tests first", only the first word says what the section is for.
    name = re.sub("`[^`]*`", "", heading).partition(":")[0]
    if _REASONS.search(name):
        return "reasons"
    return "work" if _WORK.search(name) or _ABOUT_A_FILE.match(heading) else around


def _outside_code(rows: list[str]) -> Iterator[str]:
    fence = ""
    for row in map(one_line, rows):
        found = _FENCE.match(row)
        if fence:
            fence = "" if row.startswith(fence) and not row.strip("`~") else fence
        elif found:
            fence = found[0]
        else:
            yield row
