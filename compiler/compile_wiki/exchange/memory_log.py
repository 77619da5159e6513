"""Read append-only memory JSONL: `ts`, `type`, `key`, `value`, `context` and `importance` on each line."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.learning import KINDS, Kind, Trust
from compile_wiki.core.text.dates import read_date, timestamp
from compile_wiki.core.text.lines import clip, one_line
from compile_wiki.exchange.notes import Draft, Note, tidied
from compile_wiki.extract.ground import MAX_CHARS
from compile_wiki.extract.topics import topic_of
from compile_wiki.hook.shared.keywords import words

KINDS_BY_TYPE: dict[str, Kind] = {kind: kind for kind in KINDS} | {
    "user": "preference",
    "feedback": "convention",
    "correction": "convention",
    "rule": "convention",
    "error": "pitfall",
    "bug": "pitfall",
    "gotcha": "pitfall",
    "workflow": "process",
}
USERS_TYPES = ("user", "feedback", "correction", "preference")


def read(rows: Iterable[tuple[str, dict[str, Any]]], redact: Callable[[str], str]) -> list[Note]:
    """The last note for each key."""
    latest: dict[str, Note] = {}
    for number, (place, row) in enumerate(rows):
        row = {name.strip().lower(): value for name, value in row.items()}
        if "sessionid" in row and "value" not in row:
            raise CompileWikiError(f"{place} is a line of a transcript. Give those to `compile-wiki run`.")
        if number == 0 and _is_schema(row):
            continue
        try:
            note = _note(row, redact)
        except ValueError as error:
            raise CompileWikiError(f"{place}: {error}.") from None
        key = _text(row.get("key")).casefold() or note.text
        if earlier := latest.pop(key, None):
            note.at, note.replaces = max(note.at, earlier.at), earlier.replaces
            note.replaces.append(earlier)
        latest[key] = note
    return list(latest.values())


def _is_schema(row: dict[str, Any]) -> bool:
    if "schema" in str(row.get("type")).lower():
        return True
    return "value" not in row and any("schema" in name for name in row)


def _note(row: dict[str, Any], redact: Callable[[str], str]) -> Note:
    key, value, context, type = (_text(row.get(name)) for name in ("key", "value", "context", "type"))
    if not value:
        raise ValueError(
            "there is no `value`. A memory has ts, type, key and value. Mend or remove that line"
        )
    if not _text(row.get("ts")):
        raise ValueError("there is no `ts`. Add the date, as 2026-03-01")
    at = read_date(row["ts"])
    # A key such as db_password is what shows its value to be a secret, so they are redacted as one.
    said, context = redact(f"{key}: {value}" if key else value), redact(context)
    value = said.removeprefix(f"{key}: ")
    subject = re.sub("[_-]+", " ", key)
    if value != said and not set(words(subject)) <= set(words(value)):
        value = f"{subject[0].upper()}{subject[1:]}: {value}"
    kind = KINDS_BY_TYPE.get(type.lower(), "fact")
    trust: Trust = "user" if type.lower() in USERS_TYPES else "assistant"
    importance = _importance(row.get("importance"))
    draft = Draft(clip(value, 2 * MAX_CHARS), kind, importance, clip(context, MAX_CHARS))
    text = f"[{at}] {said} Context: {context}" if context else f"[{at}] {said}"
    return Note(text, min(at, timestamp()), trust, topic_of(f"{value} {context}"), [draft])


def _text(value: Any) -> str:
    if value is None:
        return ""
    return one_line(tidied(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)))


def _importance(value: Any) -> int:
    text = _text(value).replace(",", ".") or "0.5"
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise ValueError(f"the importance {text[:40]!r} is not a number from 0 to 1")
    return 1 + int(share * 4 + 0.5)
