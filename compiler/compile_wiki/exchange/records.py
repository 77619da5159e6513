"""The lines of an export, and the checks that they pass before any of them is stored."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import read_jsonl
from compile_wiki.core.guard import make_guard
from compile_wiki.core.learning import ID_PATTERN, Evidence, Learning, Remark, topic_name
from compile_wiki.core.text.dates import in_order_until, read_date, timestamp, written_at
from compile_wiki.core.text.lines import one_line
from compile_wiki.extract.ground import relative_path
from compile_wiki.store.failures import PastError
from compile_wiki.store.handoffs import Handoff
from compile_wiki.store.pages import Summary

FORMAT, VERSION = "compile-wiki", 2  # Version 2 added remarks and guards.


@dataclass
class Header:
    format: str
    version: int
    profile: bool = False
    latest_activity: str = ""


@dataclass
class Entry(Learning):
    decided_at: str = ""  # When a person last pinned, moved, edited, accepted or retired it.
    evidence: list[Evidence] = field(default_factory=list)

    def learning(self) -> Learning:
        return Learning(**{one.name: getattr(self, one.name) for one in fields(Learning)})


@dataclass
class TopicSummary(Summary):
    topic: str = ""


@dataclass
class Page:
    """Its text carries a person's prose, notes and order."""

    name: str
    page: str
    head: str


@dataclass
class Delivery:
    id: str
    session: str
    at: str


@dataclass
class Erasure:
    hash: str


Record = Entry | Remark | PastError | Handoff | TopicSummary | Page | Delivery | Erasure
TYPES: dict[str, type[Record]] = {
    "learning": Entry,
    "remark": Remark,
    "error": PastError,
    "handoff": Handoff,
    "summary": TopicSummary,
    "page": Page,
    "delivery": Delivery,
    "erased": Erasure,
}

_DATES = ("at", "said_at", "first_said_at", "closed_at", "decided_at", "summarised_at", "latest_activity")
_REQUIRED = ("id", "statement", "said_at", "topic", "line", "name", "hash")
_PROSE = ("statement", "why", "fix", "note", "target", "description", "overview", "text")
_FREE_TEXT = ("quote", "command", "error", "goal", "state", "next_steps", "blockers", "page", "head")
_ID = (ID_PATTERN, "an id of 8 lower-case letters and digits")
_SHAPES = dict.fromkeys(("id", "learning", "replaces", "superseded_by", "covers", "cites"), _ID) | {
    "hash": ("[0-9a-f]{24}", "a hash"),
    "name": (r"user_profile|wiki_[\w.-]{1,40}", "a page's name"),
    "type": ("depends_on|led_to", "depends_on or led_to"),
}
_RANGES = {"importance": (1, 5), "sessions": (0, 10**6), "relapses": (0, 1000)}
_adapter = cache(TypeAdapter[Any])


def is_export(path: Path) -> bool:
    with suppress(CompileWikiError, StopIteration):
        return str(next(read_jsonl(path))[1].get("format")).strip().lower() == FORMAT
    return False


def read(path: Path, redact: Callable[[str], str]) -> tuple[Header, list[Record]]:
    (place, first), *rows = read_jsonl(path)
    if isinstance(version := first.get("version"), int) and version > VERSION:
        raise CompileWikiError(
            f"{place}: this export has version {version}, and this compile-wiki reads up to {VERSION}. "
            "Upgrade compile-wiki."
        )
    header: Header = _record(place, Header, first, redact)
    if header.version < 1:
        raise _refusal(place, f"version: {header.version} is not from 1 to {VERSION}")
    records, ids = [], set()
    for place, row in rows:
        if (name := str(row.pop("record", ""))) not in TYPES:
            raise _refusal(place, f"record: {name[:40]!r} is not one of {', '.join(TYPES)}")
        records.append(record := _record(place, TYPES[name], row, redact))
        if isinstance(record, Entry):
            if record.id in ids:
                raise _refusal(place, f"id: {record.id} is on an earlier line too")
            ids.add(record.id)
    _mend_future_dates(records, min(header.latest_activity or timestamp(), written_at(path)))
    return header, records


def _mend_future_dates(records: list[Record], latest: str) -> None:
    """A date in the future would beat every later correction, so it moves back to `latest`."""
    evidence = [seen for record in records if isinstance(record, Entry) for seen in record.evidence]
    parts, now = [vars(part) for part in (*records, *evidence)], timestamp()
    future = [(part, name) for part in parts for name in _DATES if part.get(name, "") > now]
    mended = in_order_until({part[name]: latest for part, name in future})
    for part, name in future:
        part[name] = mended[part[name]]


def _refusal(place: str, reason: str) -> CompileWikiError:
    return CompileWikiError(f"{place}: {reason}. Nothing was imported. Mend that line, or export again.")


def _record(place: str, kind: type, row: dict[str, Any], redact: Callable[[str], str]) -> Any:
    try:
        return checked(kind, row, redact)
    except ValueError as error:
        raise _refusal(place, str(error)) from None


def checked(kind: type, row: dict[str, Any], redact: Callable[[str], str]) -> Any:
    """The row as a redacted record of that kind. A ValueError names the field that is wrong."""
    try:
        if unknown := row.keys() - {one.name for one in fields(kind)}:
            raise ValueError(f"there is no field {min(unknown)[:40]!r}")
        record = _adapter(kind).validate_json(json.dumps(row))
        _check(record, redact)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc'])) or 'text'}: {first['msg']}") from None
    return record


def _check(record: Any, redact: Callable[[str], str]) -> None:
    """Check each field by its name, in place. Dates get our spelling, and text is redacted."""
    values = record if isinstance(record, dict) else vars(record)
    if isinstance(record, dict) and record.keys() != {"type", "target"}:
        raise ValueError("relations: each has a type and a target")
    for name, value in values.items():
        if name in ("evidence", "relations", "sentences"):
            for part in value if isinstance(value, list) else [value]:
                _check(part, redact)
            continue
        try:
            if name == "guards":
                values[name] = [make_guard(record.id, guard) for guard in value]
            elif isinstance(value, list):
                values[name] = [_checked(record, name, item, redact) for item in value]
            else:
                values[name] = _checked(record, name, value, redact)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None


def _checked(record: Any, name: str, value: Any, redact: Callable[[str], str]) -> Any:
    if name in _RANGES and not _RANGES[name][0] <= value <= _RANGES[name][1]:
        raise ValueError("{} is not from {} to {}".format(value, *_RANGES[name]))
    if not isinstance(value, str):
        return value
    if not value.strip():
        if name in _REQUIRED or (name == "at" and not isinstance(record, Handoff)):
            raise ValueError("it is empty")
        return ""
    if name in _DATES:
        return read_date(value)
    if name in _FREE_TEXT:
        return redact(value)
    if name in _PROSE and re.search("[\n\r]", value):
        raise ValueError("it must be one line")
    value = one_line(value)
    if name in _SHAPES and not re.fullmatch(_SHAPES[name][0], value):
        raise ValueError(f"{value[:40]!r} is not {_SHAPES[name][1]}")
    if name in ("topic", "related", "see") and value != topic_name(value):
        raise ValueError(f"{value[:40]!r} is not a topic such as {topic_name(value)!r}")
    if name == "files" and isinstance(record, Learning) and not relative_path(value):
        raise ValueError(f"{value[:40]!r} is not a path within the repository")
    return redact(value) if name in _PROSE else value
