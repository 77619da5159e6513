"""Everything in a store that cannot be worked out again, as lines of JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from compile_wiki.core.learning import Learning
from compile_wiki.core.project import Project
from compile_wiki.exchange import records
from compile_wiki.exchange.records import Delivery, Entry, Erasure, Header, Page, Record, TopicSummary
from compile_wiki.store import Store
from compile_wiki.store.pages import Summary


def lines(project: Project, store: Store) -> Iterator[str]:
    names = {kind: name for name, kind in records.TYPES.items()}
    with store.db.reading():
        # The lowest version that can hold it, so that an earlier release reads it where it can.
        version = records.VERSION if store.remarks.all() or store.learnings.guarded() else 1
        yield json.dumps(asdict(Header(records.FORMAT, version, project.is_profile, store.today())))
        for record in _records(store):
            row = {"record": names[type(record)], **asdict(record)}
            if row.get("guards") == []:
                del row["guards"]  # Version 1 has no such field.
            yield json.dumps(row)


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
