"""A transcript's messages. The client appends changes to a log; older ones rewrote one JSON object."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from compile_wiki.agents.gemini import folders
from compile_wiki.core.text.lines import clip
from compile_wiki.sources.fields import Record, mapping, mappings, moment, string, text_of
from compile_wiki.sources.records import NOT_JSON, Records

REWIND = "$rewindTo"
COPY_SECONDS = 0.5  # The client writes all copies at once.
_WORKSPACE = re.compile(r"<session_context>.*?\*\*Workspace Directories:\*\*\n +- ([^\n]+)", re.DOTALL)


class Log:
    """Iterates over the records from `offset` on. A message comes again each time that it changes."""

    def __init__(self, path: Path, file: BinaryIO, offset: int, unreadable: Counter[str]) -> None:
        self._lines = Records(file, offset, unreadable)
        self._whole = _single_object(file, unreadable) if path.suffix.lower() == ".json" else None
        header, *first = list(islice(self._whole or Records(file, 0, Counter()), 2)) or [{}]
        self.is_subagent = header.get("kind") == "subagent"
        session = string(header.get("sessionId")) or path.stem
        has_parent = self.is_subagent and path.parent.parent.name == "chats"
        self.session = clip(path.parent.name if has_parent else session, 64)
        self.project_hash = string(header.get("projectHash"))
        self.folder = folders.folder_of(path) or _named_folder(header, first)

    @property
    def offset(self) -> int:
        """It stays 0 for a single object, which is always read whole."""
        return self._lines.offset

    def __iter__(self) -> Iterator[Record]:
        for batch in _batches(_without_rollbacks(self._lines if self._whole is None else self._whole)):
            # To compress or repair its history, the client writes it out again under new ids.
            if any(map(_is_copied_reply, batch)):
                batch = [record for record in batch if "model" in record or "toolCalls" in record]
            yield from batch


def _is_copied_reply(record: Record) -> bool:
    """A reply that the model has just given is a string, and names the model."""
    is_reply = record.get("type") == "gemini"
    return is_reply and isinstance(record.get("content"), list) and "model" not in record


def _without_rollbacks(records: Iterable[Record]) -> Iterator[Record]:
    """The client itself rewinds a turn that failed or was interrupted. The person took nothing back then."""
    rewind, is_answered = None, False
    for record in records:
        if rewind and (is_answered or "$set" not in record):  # Only its own rewind sets the time too.
            yield rewind
        rewind = record if REWIND in record else None
        if record.get("type") in ("user", "gemini"):
            is_answered = record["type"] == "gemini" and not record.get("toolCalls")
        if not rewind:
            yield record
    if rewind:
        yield rewind


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Messages that were written at once, with no other record between them. Other records stand alone."""
    batch: list[Record] = []
    began = 0.0
    for record in records:
        at = moment(record.get("timestamp"))
        seconds = datetime.fromisoformat(at).timestamp() if at else 0.0
        if not seconds or abs(seconds - began) > COPY_SECONDS:
            yield batch
            batch, began = [], seconds
        batch.append(record)
    yield batch


def _single_object(file: BinaryIO, unreadable: Counter[str]) -> list[Record]:
    """Its header and its messages."""
    file.seek(0)
    try:
        whole = mapping(json.loads(file.read()))
    except (ValueError, RecursionError):
        unreadable[NOT_JSON] += 1
        return []
    return [whole, *mappings(whole.pop("messages", None))]


def _named_folder(header: Record, first: list[Record]) -> str:
    """For a transcript that was copied out of the client's folder."""
    directories = header.get("directories")
    if isinstance(directories, list) and directories:
        return string(directories[0])
    found = _WORKSPACE.match(text_of(first[0].get("content"))) if first else None
    return found[1] if found else ""
