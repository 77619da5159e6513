"""The folders that a session was in: where it started, and where `/cd` took it.

A record's own `cwd` does not tell, since it also follows the `cd` commands that the agent runs.
"""

import mmap
from collections import Counter
from contextlib import suppress
from typing import BinaryIO

from compile_wiki.sources.fields import Record, string
from compile_wiki.sources.records import Records


def moved_to(record: Record) -> str:
    return string(record.get("relocatedCwd")) if record.get("type") == "relocated" else ""


def folders_until(file: BinaryIO, offset: float) -> list[str]:
    """The first folder, even if it is named only after the offset, and then those of the moves before it."""
    folders: list[str] = []
    records = Records(file, 0, Counter())
    for record in records:
        if folders and records.offset > offset:
            break
        if (folder := moved_to(record)) or (not folders and (folder := string(record.get("cwd")))):
            folders.append(folder)
    return folders


def folders_if_moved(transcript: str) -> list[str]:
    """Every folder of a session that moved. Few did, so the bytes are searched before any is parsed."""
    with suppress(OSError, ValueError), open(transcript, "rb") as file:  # An empty file is a ValueError.
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            has_moved = content.find(b'"relocatedCwd"') >= 0
        if has_moved:
            return folders_until(file, float("inf"))
    return []
