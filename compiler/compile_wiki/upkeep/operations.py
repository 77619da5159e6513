"""The only ways in which upkeep and reflection change a wiki. Each can be undone, and none loses evidence."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from compile_wiki.core.learning import Learning, Remark, make_id
from compile_wiki.core.text.dates import timestamp
from compile_wiki.reconcile import policy
from compile_wiki.reconcile.status import (
    MERGED,
    close,
    confirming_sessions,
    hand_over_guards,
    reopen,
    reword,
    supersede,
)
from compile_wiki.store import Store
from compile_wiki.wiki.page import parse


@dataclass
class Operations:
    store: Store
    _annotated: set[str] = field(default_factory=set)

    @cached_property
    def _unparsed_pages(self) -> list[str]:
        return [page.baseline for page in self.store.pages.all().values()]

    def _is_annotated(self, id: str) -> bool:
        """Only the pages that name the entry are parsed, since parsing all of a large wiki is slow."""
        for page in [page for page in self._unparsed_pages if id in page]:
            self._unparsed_pages.remove(page)
            self._annotated.update(entry.id for entry in parse(page).entries if entry.notes)
        return id in self._annotated

    def is_off_limits(self, learning: Learning) -> bool:
        """Whether a person pinned, wrote, placed or annotated it, or is being asked about it."""
        if policy.is_protected(learning) or learning.note or self._is_annotated(learning.id):
            return True
        return any(
            (step.before.topic, step.before.kind) != (step.after.topic, step.after.kind)
            for step in self.store.learnings.history(learning.id)
            if step.kind in ("edit", "command") and step.before
        )

    def archive(self, learning: Learning, reason: str) -> None:
        close(self.store.learnings, learning, "archived", timestamp(), note=reason)

    def move(self, learning: Learning, topic: str) -> None:
        self.store.learnings.save(replace(learning, topic=topic))

    def confirm(self, learning: Learning, remarks: list[Remark]) -> None:
        """The remarks become evidence for the learning. Its words and its trust stay as they are."""
        for remark in remarks:
            self.store.learnings.add_evidence(learning.id, remark.evidence)
            self.store.remarks.attach(remark, learning.id)
        learning.said_at = policy.last_said(learning, [remark.as_learning() for remark in remarks])
        learning.first_said_at = min([learning.first_said_at, *(remark.evidence.at for remark in remarks)])
        learning.sessions = max(learning.sessions, confirming_sessions(self.store.learnings, learning.id))
        self.store.learnings.save(learning)

    def merge(self, kept: Learning, others: list[Learning], words: Learning | None = None) -> None:
        """`kept` takes over the others' evidence. It keeps its own words unless it is given `words`."""
        self._take_evidence(kept, others)
        if not self.is_off_limits(kept):
            group = [kept, *others]
            if words:
                reword(self.store.learnings, kept, words.statement, kept.said_at, note=MERGED)
                kept.why, kept.fix = words.why, words.fix
            sessions = confirming_sessions(self.store.learnings, kept.id)
            kept.sessions = max(sessions, *(one.sessions for one in group))
            kept.said_at = policy.last_said(kept, others)
            _take_links(kept, group)
            self.store.learnings.save(kept)
        for other in others:
            hand_over_guards(other, kept)
            supersede(self.store.learnings, other, kept, note=MERGED)
        self.store.learnings.save(kept)

    def amend(self, learning: Learning, words: Learning, causes: list[Learning]) -> None:
        """Change part of a learning, and merge into it the later ones that changed that part."""
        if learning.status != "active":
            reopen(learning)
            learning.reviewed = False
        reword(self.store.learnings, learning, words.statement, policy.last_said(learning, causes))
        learning.why, learning.fix = words.why, words.fix
        self.store.learnings.save(learning)
        self.merge(learning, causes)

    def summarise(self, sources: list[Learning], statement: str, why: str, fix: str, model: str) -> None:
        """The sources are archived and not superseded, since restoring one must not end the summary."""
        id = make_id("summary", statement, *(source.id for source in sources))
        while self.store.learnings.get(id):
            id = make_id(id)
        said_at, first = max(source.said_at for source in sources), sources[0]
        summary = Learning(
            id, first.kind, statement, said_at, why, fix, first.topic, origin="upkeep", model=model
        )
        summary.first_said_at = min(source.first_said_at for source in sources)
        summary.trust = policy.trust_of_summary(sources)
        summary.sessions = max(source.sessions for source in sources)
        _take_links(summary, sources)
        self.store.learnings.save(summary)
        self._take_evidence(summary, sources)
        for source in sources:
            self.archive(source, f"it is summarised in {id}")

    def _take_evidence(self, kept: Learning, sources: list[Learning]) -> None:
        for source in sources:
            for seen in self.store.learnings.evidence(source.id):
                self.store.learnings.add_evidence(kept.id, seen)


def _take_links(kept: Learning, group: list[Learning]) -> None:
    kept.importance = max(one.importance for one in group)
    kept.files = list(dict.fromkeys(path for one in group for path in one.files))
    kept.relations = list({str(edge): edge for one in group for edge in one.relations}.values())
