"""Cut redacted messages down to passages that each fit on a digest line."""

import re
from itertools import groupby
from typing import NamedTuple

from compile_wiki.core.text.lines import GAP, clip, one_line
from compile_wiki.core.text.sentences import sentences
from compile_wiki.sources.borrowed import BULLET, borrowed_parts

MAX_LINE = 2000
PASTED = "(pasted) "
_MAX_TYPED = 30_000  # Of one message. Past this it is a document, and both its ends are kept.
_MAX_PASTE = 500
_MAX_CODE = 200
_MAX_REPLY = 3600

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


class Passage(NamedTuple):
    pasted: bool  # Code, a log or a block quote.
    text: str
    borrowed: str = ""  # The part of the text that may be someone else's prose.


def persons_passages(message: str) -> list[Passage]:
    """A line break that ends a thought starts a new passage."""
    if len(message) > _MAX_TYPED:
        message = f"{message[: _MAX_TYPED // 2]}{GAP}\n{GAP}{message[-_MAX_TYPED // 2 :]}"
    passages = []
    for pasted, group in groupby(_rows(message), key=lambda row: row.pasted):
        if pasted:
            passages.append(Passage(True, clip("\n".join(row.text for row in group), _MAX_PASTE)))
            continue
        for thought in _thoughts(list(group)):
            borrowed = sentences(one_line(" ".join(row.borrowed for row in thought)))
            for part in _split(one_line(" ".join(row.text for row in thought))):
                passages.append(Passage(False, part, _stretch(part, borrowed)))
    return [passage for passage in passages if passage.text]


def assistants_passages(message: str) -> list[str]:
    """A reply with its code blocks shortened. One that only announces the next step is dropped."""
    if len(message) < 160 and ". " not in message[12:] and _NARRATION.match(message):
        return []
    parts = message.split("```")
    parts[1::2] = [clip(code, _MAX_CODE) for code in parts[1::2]]
    return _split(clip("```".join(parts), _MAX_REPLY))


def _rows(message: str) -> list[Passage]:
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
            rows.append((bool(_NOT_PROSE.match(row)) and not BULLET.match(row), row))
        fenced ^= fence
    borrowed = borrowed_parts(["```" if pasted else row for pasted, row in rows])
    return [Passage(*row, part) for row, part in zip(rows, borrowed, strict=True) if row[1].strip()]


def _thoughts(rows: list[Passage]) -> list[list[Passage]]:
    thoughts = [[rows[0]]]
    for row in rows[1:]:
        last = thoughts[-1][-1].text
        wrapped = last.endswith(",") or (len(last) >= 60 and row.text.lstrip()[0].islower())
        if not BULLET.match(row.text) and (wrapped or last.endswith((".", "!", "?"))):
            thoughts[-1].append(row)
        else:
            thoughts.append([row])
    return thoughts


def _stretch(text: str, parts: list[str]) -> str:
    """The text from the first of the parts that it holds to the last."""
    held = [part for part in parts if part in text]
    return text[text.index(held[0]) : text.rindex(held[-1]) + len(held[-1])] if held else ""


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
