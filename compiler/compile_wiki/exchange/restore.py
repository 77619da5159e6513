"""Take an export into a store, which may have moved on since."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from compile_wiki.core.errors import UsageError
from compile_wiki.core.learning import Learning, Remark
from compile_wiki.core.project import Project
from compile_wiki.core.text.redact import Redactor
from compile_wiki.exchange import records
from compile_wiki.exchange.export import decided_at
from compile_wiki.exchange.notes import MemoryFile
from compile_wiki.exchange.records import Delivery, Entry, Erasure, Page, Record, TopicSummary
from compile_wiki.index.chroma import Index
from compile_wiki.pipeline import publish
from compile_wiki.reconcile import neighbours, policy
from compile_wiki.reconcile.status import IN_USE, WITHDRAWN, hold
from compile_wiki.store import Store, open_store
from compile_wiki.store.failures import PastError
from compile_wiki.store.handoffs import Handoff
from compile_wiki.store.pages import PageRecord, Summary
from compile_wiki.wiki import page as pages
from compile_wiki.wiki.layout import PROFILE_PAGE

# An entry waits for review if it has this relation to a learning here, which has this status.
_DOUBTS = {("supersedes", "active"), ("unsure", "active"), ("unsure", "retired"), ("unsure", "superseded")}


def restore(project: Project, path: Path, by_agent: bool) -> MemoryFile:
    header, found = records.read(path, Redactor(project.settings.redact))
    if header.profile != project.is_profile:
        what, advice = ("a profile", "Add") if header.profile else ("a project", "Leave out")
        raise UsageError(f"{path} is the export of {what}. {advice} --global.")
    file = MemoryFile(path, path.name)
    with open_store(project) as store, project.lock("compile"):
        with publish.editing(project, store, "import"):
            restorer = Restorer(project, store, file, by_agent)
            restorer.take(found)
            store.saw_activity(header.latest_activity)
        Index(project, store).catch_up(["learning", "error"])
    file.remark = "; ".join(f"{reason}: {number}" for reason, number in restorer.left_out.items())
    file.skipped = "it has no learnings to add"
    return file


@dataclass
class Restorer:
    project: Project
    store: Store
    file: MemoryFile
    by_agent: bool
    left_out: Counter[str] = field(default_factory=Counter)
    purged: set[str] = field(default_factory=set)
    was_empty: bool = False

    def take(self, found: list[Record]) -> None:
        self.was_empty = not self.store.learnings.revision()
        entries = [record for record in found if isinstance(record, Entry)]
        self._take_learnings(list(map(_as_claim, entries)) if self.by_agent else entries)
        for record in found:
            match record:
                case Remark() if not self.by_agent:
                    self._take_remark(record)
                case PastError() if not self._is_erased(record.line, record.fix_line, record.session):
                    self.store.failures.save(record)
                case Handoff() if not self._is_erased(record.session):
                    here = self.store.handoffs.get(record.session)
                    if here == Handoff(record.session) or here.at < record.at:
                        self.store.handoffs.save(record)
                case TopicSummary() if self.purged.isdisjoint(record.covers):
                    if self.store.pages.summary(record.topic) == Summary():
                        self.store.pages.save_summary(record.topic, record)
                case Page():
                    self._take_page(record)
                case Delivery() if record.id not in self.purged:
                    self.store.deliveries.add(record.id, record.session, record.at)
        # Last, since the export may hold learnings that share a source line with one that was purged.
        for record in found:
            if isinstance(record, Erasure):
                self.store.erased.add_hash(record.hash)

    def _is_erased(self, *texts: str) -> bool:
        return any(text and self.store.erased.holds(text) for text in texts)

    def _take_remark(self, remark: Remark) -> None:
        seen = remark.evidence
        if not self._is_erased(remark.statement, seen.line, seen.quote, seen.session):
            self.store.remarks.add(remark)
            self.store.unreflected.add([remark.id], due=False)

    def _take_learnings(self, entries: list[Entry]) -> None:
        learnings, decided = self.store.learnings, self.store.state.decided_elsewhere
        self.purged = {entry.id for entry in entries if self._is_erased(entry.statement, entry.id)}
        earlier_wordings = [entry for entry in entries if entry.origin == "wording"]
        self.purged |= {entry.id for entry in earlier_wordings if entry.superseded_by in self.purged}
        if self.purged:
            self.left_out["purged here, and left out"] = len(self.purged)
        here = {learning.id: learning for learning in learnings.all() if learning.note != WITHDRAWN}
        standing = {
            entry.id: here[entry.id]
            for entry in entries
            if entry.id in here and not self._is_later(entry, here[entry.id], decided)
        }
        duplicates = self._compare(entries, here, standing)
        for entry in entries:
            if entry.id in self.purged:
                continue
            kept = standing.get(entry.id) or duplicates.get(entry.id)
            if kept or learnings.get(entry.id) == entry.learning():
                self.file.known.append((kept or entry).id)
                if kept and _shown(kept) != _shown(entry):
                    self.left_out["kept as they are here"] += 1
            else:
                learnings.save(entry.learning())
                self.file.imported.append(entry.id)
                if entry.decided_at:
                    decided[entry.id] = entry.decided_at
            for seen in entry.evidence:
                if not self._is_erased(seen.line, seen.quote, seen.session):
                    learnings.add_evidence((kept or entry).id, seen)
        self.store.state.decided_elsewhere = decided

    def _is_later(self, entry: Entry, here: Learning, decided: dict[str, str]) -> bool:
        if self.by_agent:
            return False
        ours = decided_at(self.store, here, decided)
        history = self.store.learnings.history(here.id)
        if not ours and [step.kind for step in history] == ["edit"]:  # The pages knew only a part of it.
            return _shown(here) == _shown(entry)
        return policy.export_wins(entry, entry.decided_at, here, ours)

    def _compare(
        self, entries: list[Entry], here: dict[str, Learning], standing: dict[str, Learning]
    ) -> dict[str, Learning]:
        """Hold for review what may conflict with this store. Return its duplicates under other ids."""
        new = {e.id: e for e in entries if e.id not in here and e.status in IN_USE}
        for entry in entries:
            if entry.superseded_by in new and (kept := standing.get(entry.id)) and kept.status == "active":
                hold(new[entry.superseded_by], kept)
        only_here = here.keys() - {entry.id for entry in entries}
        if not only_here:
            return {}
        duplicates = {}
        for entry in new.values():
            for pair in neighbours.find([entry], self.store, None):
                if pair.old.id not in only_here:
                    continue
                if pair.relation == "same":
                    duplicates[entry.id] = pair.old
                elif (pair.relation, pair.old.status) in _DOUBTS:
                    hold(entry, pair.old)
        return duplicates

    def _take_page(self, record: Page) -> None:
        """Publishing writes the page from this text, and keeps what people put between the entries."""
        page = pages.parse(record.page)
        page.blocks = [b for b in page.blocks if not (isinstance(b, pages.Entry) and b.id in self.purged)]
        if (record.name == PROFILE_PAGE) != self.project.is_profile:
            return
        if here := self.store.pages.all().get(record.name):
            if _prose(page) - _prose(pages.parse(here.baseline)) - set(record.head.split("\n")):
                self.left_out["pages that are here already, and keep their own prose"] += 1
        elif self.was_empty or any(entry.id in self.file.imported for entry in page.entries):
            self.store.pages.save(PageRecord(record.name, page.text(), head=record.head))


def _shown(learning: Learning) -> tuple[object, ...]:
    return learning.text(), learning.why, learning.topic, learning.status, learning.pinned


def _prose(page: pages.Page) -> set[str]:
    lines = [line for block in page.blocks if type(block) is pages.Text for line in block.lines]
    return {*page.intro, *lines, *(note for entry in page.entries for note in entry.notes)} - {""}


def _as_claim(entry: Entry) -> Entry:
    """The agent could have written the file, so nothing in it counts as a person's."""
    evidence = [replace(seen, role="assistant") for seen in entry.evidence]
    entry = replace(entry, trust="assistant", evidence=evidence)
    return replace(entry, pinned=False, reviewed=False, own_words=False, decided_at="", guards=[])
