"""A record's fields, whatever they turn out to hold. A value of the wrong type reads as an empty one."""

import json
import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from compile_wiki.core.text.dates import timestamp

Record = dict[str, Any]

_OUR_FORMAT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")  # Also the client's.


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Record]:
    return [mapping(item) for item in value] if isinstance(value, list) else []


def parsed(text: str) -> Record:
    """The JSON object that a field holds as text."""
    try:
        return mapping(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def text_of(content: object) -> str:
    """The text of a message or a tool result, which is a string or a list of blocks."""
    if isinstance(content, list):
        texts = (block.get("text") for block in content if isinstance(block, dict))
        return "\n".join(text for text in texts if isinstance(text, str))
    return string(content)


def moment(value: object) -> str:
    """A timestamp in our format, or "" if the value is not a time."""
    try:
        if isinstance(value, str) and _OUR_FORMAT.fullmatch(value):
            datetime.fromisoformat(value)  # Refuses a day that does not exist.
            return value
        if isinstance(value, str) and value[4:5] in ("-", "/"):
            return timestamp(datetime.fromisoformat(value.strip().upper().replace("/", "-")))
        if isinstance(value, str):
            return timestamp(parsedate_to_datetime(value))
        if isinstance(value, int | float) and value > 10**9:
            return timestamp(datetime.fromtimestamp(value / 1000 if value > 10**11 else value, UTC))
    except (ValueError, OverflowError, OSError):
        pass
    return ""
