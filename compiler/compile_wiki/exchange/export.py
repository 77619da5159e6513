"""Everything in a store that cannot be worked out again, as lines of JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from compile_wiki.core.learning import Learning, Remark
from compile_wiki.core.project import Project
from compile_wiki.exchange import records
from compile_wiki.exchange.records import Delivery, Entry, Erasure, Header, Page, Record, TopicSummary
from compile_wiki.store import Store
from compile_wiki.store.pages import Summary

ADDED_FIELDS = ("guards", "sentences", "seen")  # Version 1 refuses these, so they are left out when empty.


def lines(project: Project, store: Store) -> Iterator[str]:
    """The version is the lowest that can hold the store, so that an earlier release reads it where it can."""
    with store.db.reading():
        found, today = list(_records(store)), store.today()
    version = records.VERSION if any(map(_needs_version_2, found)) else 1
    yield json.dumps(asdict(Header(records.FORMAT, version, project.is_profile, today)))
    names = {kind: name for name, kind in records.TYPES.items()}
    for record in found:
        row = {name: value for name, value in asdict(record).items() if value or name not in ADDED_FIELDS}
        yield json.dumps({"record": names[type(record)], **row})


def _needs_version_2(record: Record) -> bool:
    if isinstance(record, Entry):
        is_from_commit = record.origin == "commit" or any(seen.role == "commit" for seen in record.evidence)
        return is_from_commit or bool(record.guards)
    if isinstance(record, TopicSummary):
        return bool(record.sentences or record.seen)
    return isinstance(record, Remark)


def _records(store: Store) -> Iterator[Record]:
    learnings, elsewhere = store.learnings.all(), store.state.decided_elsewhere
    for learning in learnings:
        evidence = store.learnings.evidence(learning.id)
        yield Entry(**vars(learning), decided_at=decided_at(store, learning, elsewhere), evidence=evidence)
    yield from store.remarks.all()
    yield from store.failures.all()
    yield from store.handoffs.latest()
    for topic in sorted({learning.topic for learning in learnings}):
        if (summary := store.pages.summary(topic)) != Summary():
            yield TopicSummary(**vars(summary), topic=topic)
    for name, page in sorted(store.pages.all().items()):
        yield Page(name, page.baseline, page.head)
    yield from (Delivery(*delivery) for delivery in sorted(store.deliveries.all()))
    yield from map(Erasure, store.erased.hashes())


def decided_at(store: Store, learning: Learning, elsewhere: dict[str, str]) -> str:
    """When a person last decided on it. Recovering it from a page after a lost store does not count."""
    times = [
        step.at
        for step in store.learnings.history(learning.id)
        if step.kind in ("edit", "command") and (step.before or not step.after.is_compiled)
    ]
    return max([*times, elsewhere.get(learning.id, "")])
