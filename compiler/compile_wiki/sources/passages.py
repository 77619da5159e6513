"""Cut redacted messages down to passages that each fit on a digest line."""

import re
from itertools import groupby

from compile_wiki.core.text.lines import GAP, clip, one_line

MAX_LINE = 2000
PASTED = "(pasted) "
_MAX_TYPED = 30_000  # Of one message. Past this it is a document, and both its ends are kept.
_MAX_PASTE = 500
_MAX_CODE = 200
_MAX_REPLY = 3600

_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)]) +(?=\S)")
_NOT_PROSE = re.compile(
    r"""(?:\ {4}|\t) | \s*(?:[$>❯⎿⏺●│|{}\]] | //|/\*|\#!|@@|\+|---|===|<[\w/!?] | \[?\d{2,4}[-:/]\d\d
    | at\ \S+(?:\ \(|:\d) | File\ " | Traceback | diff\ --git | "[\w-]+":
    | \[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FAIL|FAILED)\b | npm\ (?:ERR|WARN|error|warn)
    | (?:\w*(?:[Ee]rror|Exception|[Ww]arning)|fatal|hint|remote|panic)(?:\[\w+\])?: | [^\s:]+:[^\s:/]+:)""",
    re.VERBOSE,
)
_NARRATION = re.compile(
    r"(?:(?:now|next|first|then|ok|okay|good|great|perfect|excellent|alright)[,.! ]+)*"
    r"(?:let me|let's|i'll|i will|i'm going to|i need to|now\b|running|checking|reading|looking|waiting)",
    re.IGNORECASE,
)


def persons_passages(message: str) -> list[tuple[bool, str]]:
    """Each passage, and whether it was pasted. A line break that ends a thought starts a new passage."""
    if len(message) > _MAX_TYPED:
        message = f"{message[: _MAX_TYPED // 2]}{GAP}\n{GAP}{message[-_MAX_TYPED // 2 :]}"
    passages = []
    for pasted, group in groupby(_rows(message), key=lambda row: row[0]):
        rows = [row for _, row in group]
        if pasted:
            passages.append((True, clip("\n".join(rows), _MAX_PASTE)))
        else:
            passages += [(False, part) for thought in _thoughts(rows) for part in _split(thought)]
    return [(pasted, text) for pasted, text in passages if text]


def assistants_passages(message: str) -> list[str]:
    """A reply with its code blocks shortened. One that only announces the next step is dropped."""
    if len(message) < 160 and ". " not in message[12:] and _NARRATION.match(message):
        return []
    parts = message.split("```")
    parts[1::2] = [clip(code, _MAX_CODE) for code in parts[1::2]]
    return _split(clip("```".join(parts), _MAX_REPLY))


def _rows(message: str) -> list[tuple[bool, str]]:
    rows, fenced = [], False
    for row in message.splitlines():
        row = row.rstrip().removesuffix("\\")  # The terminal's way to type a line break.
        fence = row.count("```") % 2 == 1
        if fence and not fenced:
            before, _, after = row.partition("```")
            rows += [(False, before), (True, f"```{after}")]
        elif fenced or row.endswith(("{", ");", "},")):
            rows.append((True, row))
        else:
            rows.append((bool(_NOT_PROSE.match(row)) and not _BULLET.match(row), row))
        fenced ^= fence
    return [(pasted, row) for pasted, row in rows if row.strip()]


def _thoughts(rows: list[str]) -> list[str]:
    thoughts = [[rows[0]]]
    for row in rows[1:]:
        last = thoughts[-1][-1]
        wrapped = last.endswith(",") or (len(last) >= 60 and row.lstrip()[0].islower())
        if not _BULLET.match(row) and (wrapped or last.endswith((".", "!", "?"))):
            thoughts[-1].append(row)
        else:
            thoughts.append([row])
    return [one_line(" ".join(thought)) for thought in thoughts]


def _split(text: str) -> list[str]:
    parts = []
    while len(text) > MAX_LINE:
        end = max(text.rfind(stop, MAX_LINE // 2, MAX_LINE) for stop in (". ", "! ", "? ", "。"))
        if end < 0:
            end = text.rfind(" ", MAX_LINE // 2, MAX_LINE)
        cut = end + 1 if end >= 0 else MAX_LINE
        parts.append(text[:cut].rstrip())
        text = text[cut:].lstrip()
    return [*parts, text] if text else parts
