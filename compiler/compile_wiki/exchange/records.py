"""The lines of an export. All are read and checked before any is stored."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import read_jsonl
from compile_wiki.core.learning import Evidence, Learning, Remark
from compile_wiki.core.text.dates import in_order_until, timestamp, written_at
from compile_wiki.exchange.fields import DATES, checked
from compile_wiki.store.failures import PastError
from compile_wiki.store.handoffs import Handoff
from compile_wiki.store.pages import Summary

FORMAT, VERSION = "compile-wiki", 2  # Version 2 added remarks, guards, articles and what commits taught.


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
    evidence += [record.evidence for record in records if isinstance(record, Remark)]
    parts, now = [vars(part) for part in (*records, *evidence)], timestamp()
    future = [(part, name) for part in parts for name in DATES if part.get(name, "") > now]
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
