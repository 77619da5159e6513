"""Counts by day, for the plots. Days are those of the sessions, whenever they were compiled."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from compile_wiki.core.learning import Evidence, Learning
from compile_wiki.store.failures import PastError
from compile_wiki.store.learnings import Step


@dataclass(frozen=True)
class Record:
    """A learning and its past."""

    learning: Learning
    evidence: list[Evidence]
    history: list[Step]

    @property
    def was_only_proposed(self) -> bool:
        statuses = {self.learning.status, *(step.after.status for step in self.history)}
        return "proposed" in statuses and "active" not in statuses


def growth(records: Iterable[Record]) -> dict[str, int]:
    """By how much the number of active learnings changed."""
    changes = Counter[str]()
    for learning in (record.learning for record in records if not record.was_only_proposed):
        changes[learning.first_said_at[:10]] += 1
        if learning.status != "active":
            changes[max(learning.closed_at or learning.said_at, learning.first_said_at)[:10]] -= 1
    return dict(sorted(changes.items()))


def repeated_corrections(records: Iterable[Record]) -> dict[str, int]:
    return _repeats(
        (record.learning.id, seen.session, seen.at)
        for record in records
        for seen in record.evidence
        if seen.role == "user" and seen.session
    )


def recurring_errors(errors: Iterable[PastError]) -> dict[str, int]:
    return _repeats((error.id, error.session, error.at) for error in errors)


def _repeats(sightings: Iterable[tuple[str, str, str]]) -> dict[str, int]:
    """Given ids with their sessions and times, count each session of an id but its first."""
    sessions: dict[str, dict[str, str]] = defaultdict(dict)
    for id, session, at in sightings:
        sessions[id][session] = min(at, sessions[id].get(session, at))
    days = [at[:10] for starts in sessions.values() for at in sorted(starts.values())[1:]]
    return dict(Counter(sorted(days)))
