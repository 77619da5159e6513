"""Check and redact a record that comes from outside, in an export or a sync. A field's name says how."""

import json
import re
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from compile_wiki.core.guard import make_guard
from compile_wiki.core.learning import ID_PATTERN, Learning, topic_name
from compile_wiki.core.text.dates import read_date
from compile_wiki.core.text.lines import one_line
from compile_wiki.extract.ground import relative_path
from compile_wiki.store.handoffs import Handoff

DATES = ("at", "said_at", "first_said_at", "closed_at", "decided_at", "summarised_at", "latest_activity")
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


def checked(kind: type, row: dict[str, Any], redact: Callable[[str], str]) -> Any:
    """The row as a redacted record of that kind. A ValueError names the field that is wrong."""
    try:
        if unknown := row.keys() - {one.name for one in fields(kind)}:
            raise ValueError(f"there is no field {min(unknown)[:40]!r}")
        record = _adapter(kind).validate_json(json.dumps(row))
        _check_fields(record, redact)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc'])) or 'text'}: {first['msg']}") from None
    return record


def _check_fields(record: Any, redact: Callable[[str], str]) -> None:
    """Check each field by its name, in place. Dates get our spelling, and text is redacted."""
    values = record if isinstance(record, dict) else vars(record)
    if isinstance(record, dict) and record.keys() != {"type", "target"}:
        raise ValueError("relations: each has a type and a target")
    for name, value in values.items():
        if name in ("evidence", "relations", "sentences"):
            for part in value if isinstance(value, list) else [value]:
                _check_fields(part, redact)
            continue
        try:
            if name == "guards":
                values[name] = [make_guard(record.id, guard) for guard in value]
            elif isinstance(value, list):
                values[name] = [_checked_value(record, name, item, redact) for item in value]
            else:
                values[name] = _checked_value(record, name, value, redact)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None


def _checked_value(record: Any, name: str, value: Any, redact: Callable[[str], str]) -> Any:
    if name in _RANGES:
        least, most = _RANGES[name]
        if not least <= value <= most:
            raise ValueError(f"{value} is not from {least} to {most}")
    if not isinstance(value, str):
        return value
    if not value.strip():
        if name in _REQUIRED or (name == "at" and not isinstance(record, Handoff)):
            raise ValueError("it is empty")
        return ""
    if name in DATES:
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
