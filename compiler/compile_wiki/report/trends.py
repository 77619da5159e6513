"""When learnings came and went. The times are those of the sessions, whenever they were compiled."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from compile_wiki.core.learning import Evidence, Learning
from compile_wiki.store.learnings import Step


@dataclass(frozen=True)
class Record:
    """A learning and its past."""

    learning: Learning
    evidence: list[Evidence]
    history: list[Step]

    @property
    def said_at(self) -> str:
        """When it was last said. The learning's own date moves to the day of a review or an edit."""
        return max((seen.at for seen in self.evidence), default=self.learning.first_said_at)

    @property
    def was_only_proposed(self) -> bool:
        statuses = {self.learning.status, *(step.after.status for step in self.history)}
        return "proposed" in statuses and "active" not in statuses


def growth(records: Iterable[Record]) -> Iterator[tuple[str, int]]:
    """Each time at which the number of active learnings changed, and by how much."""
    for learning in (record.learning for record in records if not record.was_only_proposed):
        yield learning.first_said_at, 1
        if learning.status != "active":
            yield max(learning.closed_at or learning.said_at, learning.first_said_at), -1
