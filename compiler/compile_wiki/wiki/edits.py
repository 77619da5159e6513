"""Turn the differences between the old and new text of pages into changes to learnings."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

from compile_wiki.core.learning import GENERAL, Learning, make_id, topic_name
from compile_wiki.core.project import Project
from compile_wiki.core.text.dates import timestamp
from compile_wiki.core.text.lines import wording
from compile_wiki.core.text.redact import Redactor
from compile_wiki.reconcile.curator import Curator
from compile_wiki.store import Store
from compile_wiki.store.pages import PageRecord
from compile_wiki.wiki.authorship import Authorship, agent_writes
from compile_wiki.wiki.history import History
from compile_wiki.wiki.layout import topic_of
from compile_wiki.wiki.page import SECTIONS, Entry, Page, parse, without_anchors

STORE_WAS_LOST = (
    "{count} entries were not in the store, and were taken from the pages with their id, text and topic. "
    "Their quotes, dates, importance and history cannot be, nor can the entries that you had rejected."
)
BRANCH_CHANGED = "{count} entries left the pages when the branch changed or the wiki moved, and are restored."


@dataclass
class Edit:
    """A page that has changed."""

    name: str
    old: Page
    new: Page
    authorship: Authorship
    at: str
    checked_out: str  # The page as a change of branch left it, if there was one.


@dataclass
class Placed:
    """An entry and the edited page that it is on."""

    entry: Entry
    edit: Edit


class EditReader:
    def __init__(self, project: Project, store: Store, history: History, unedited: list[str]) -> None:
        self.project, self.store, self.history = project, store, history
        self.learnings, self.unedited = store.learnings, "".join(unedited)
        self.redact = Redactor(project.settings.redact)
        self.store_was_lost = not self.learnings.revision() and bool(history.head())
        self.recovered = 0
        self.standing: set[str] = set()  # The ids of the learnings that are still on an edited page.

    def read(self, changed: list[tuple[PageRecord, str]], switched: bool) -> list[str]:
        """`switched` means that the branch or the folder changed, which may have brought old pages."""
        edits = self._edits(changed, switched)
        before = {_key(entry): Placed(entry, edit) for edit in edits for entry in edit.old.entries}
        now = [Placed(entry, edit) for edit in edits for entry in edit.new.entries if entry.statement]
        for edit in edits:
            _reunite_details(edit, {placed.entry.id: placed.entry for placed in now})
        # Of an entry and its copies, one with the same words keeps the id.
        now.sort(key=lambda placed: not _is_same(placed, before.get(_key(placed.entry))))
        for placed in now:
            self._read_entry(placed, before)
        restored = 0
        for placed in before.values():
            learning = self.learnings.get(placed.entry.id) or self._worded(placed.entry)
            if not learning or learning.status != "active" or learning.id in self.standing:
                continue
            if placed.edit.checked_out and learning.id not in placed.edit.checked_out:
                restored += 1
            else:
                self._curator(placed).forget(learning)
        counts = {STORE_WAS_LOST: self.recovered, BRANCH_CHANGED: restored}
        return [notice.format(count=count) for notice, count in counts.items() if count]

    def _edits(self, changed: list[tuple[PageRecord, str]], switched: bool) -> list[Edit]:
        since = self.store.state.read_back_at or time.time() - 86400
        writes = agent_writes(self.project, self.store, since)
        edits = []
        for record, text in changed:
            old, new, file = parse(record.baseline), parse(text), f"{record.name}.md"
            # A copied file can carry any date.
            saved = min(max((self.project.wiki / file).stat().st_mtime, since), time.time())
            at = timestamp(datetime.fromtimestamp(saved, UTC))
            checked_out = without_anchors(self.history.checked_out(file)) if switched else ""
            authorship = Authorship(record.name, old, new, writes)
            edits.append(Edit(record.name, old, new, authorship, at, checked_out))
        return edits

    def _worded(self, entry: Entry) -> Learning | None:
        known = self.learnings.worded(self.redact(entry.statement))
        return next((one for one in known if one.origin != "wording" and entry.fix in ("", one.fix)), None)

    def _curator(self, placed: Placed, was: Placed | None = None) -> Curator:
        by_agent = placed.edit.authorship.by_agent(placed.entry, was.entry if was else None)
        return Curator(self.store, by_agent, placed.edit.at, on_page=True)

    def _read_entry(self, placed: Placed, before: dict[str, Placed]) -> None:
        entry, curator = placed.entry, self._curator(placed)
        learning = self.learnings.get(entry.id)
        is_unknown_id = bool(entry.id) and not learning
        if is_unknown_id and self.store.erased.holds(entry.statement):
            return  # It was purged, and this page is older than that.
        if is_unknown_id and (self.store_was_lost or not (curator.by_agent or self._worded(entry))):
            self.standing.add(self._recover(placed).id)
            return
        is_copy = entry.id in self.standing or (entry.id not in before and entry.id in self.unedited)
        if not learning or is_copy:
            learning = self._worded(entry)
        if not learning:
            learning = curator.add(self._new(placed))
        elif learning.id not in self.standing:
            was = before.get(learning.id) or before.get(_key(entry))
            self._read_known(learning, placed, was)
        self.standing.add(learning.id)

    def _new(self, placed: Placed) -> Learning:
        entry = placed.entry
        statement, why, fix = map(self.redact, (entry.statement, entry.why, entry.fix))
        kind = SECTIONS.get(entry.section, ("pitfall" if fix else "convention",))[0]
        id, topic = make_id(placed.edit.name, wording(statement)), topic_of(placed.edit.name)
        return Learning(id, kind, statement, placed.edit.at, why, fix, topic, pinned=entry.pinned)

    def _recover(self, placed: Placed) -> Learning:
        entry, learning = placed.entry, self._new(placed)
        learning.id = entry.id
        if entry.topic and learning.topic == GENERAL:
            learning.topic = topic_name(entry.topic)
        if entry.unconfirmed:
            learning.trust = "assistant"
        else:
            learning.trust = "observed" if entry.fix else "user"
        # Where review is required, only what a person accepted was on a page.
        learning.reviewed = self.project.settings.review == "required" and not entry.unconfirmed
        self.learnings.save(learning)
        self.recovered += 1
        return learning

    def _read_known(self, learning: Learning, placed: Placed, was: Placed | None) -> None:
        entry, curator = placed.entry, self._curator(placed, was)
        is_old_news = learning.status != "active" or self.learnings.worded(entry.statement)
        if is_old_news and "\n".join(entry.lines) in placed.edit.checked_out:
            return
        old = was.entry if was else _as_entry(learning, entry)
        is_changed = entry.plain != old.plain
        # A compile may have replaced the entry while the person was changing it.
        if learning.status != "active" and (not was or (is_changed and not curator.by_agent)):
            curator.restore(learning)
        if is_changed:
            self._read_words(learning, entry, old, curator)
        if curator.may_change(learning):
            self._read_place(learning, placed, was)

    def _read_words(self, learning: Learning, entry: Entry, old: Entry, curator: Curator) -> None:
        if not entry.says(old.statement, old.why, old.fix):
            # A template of the user's own may put words of its own around the statement.
            prefix, found, suffix = old.statement.partition(learning.statement)
            statement = entry.statement
            if found:
                statement = statement.removeprefix(prefix).removesuffix(suffix)
            why = learning.why if entry.why == old.why else entry.why
            fix = learning.fix if entry.fix == old.fix else entry.fix
            curator.edit(learning, self.redact(statement), self.redact(why), self.redact(fix))
        if curator.by_agent:
            return
        if entry.pinned != old.pinned:
            curator.pin(learning, entry.pinned)
        elif old.unconfirmed and not entry.unconfirmed:
            curator.restore(learning)

    def _read_place(self, learning: Learning, placed: Placed, was: Placed | None) -> None:
        topic, section = topic_of(placed.edit.name), placed.entry.section
        if not was or was.edit is not placed.edit:
            # The general page also lists topics that have no page of their own.
            if topic != GENERAL or learning.topic in map(topic_of, self.store.pages.names()):
                learning.topic = topic
        elif topic == GENERAL and placed.entry.topic not in ("", was.entry.topic):
            learning.topic = topic_name(placed.entry.topic)
        kinds = SECTIONS.get(section, (learning.kind,))
        if (not was or section != was.entry.section) and learning.kind not in kinds:
            learning.kind = kinds[0]
        self.learnings.save(learning)


def _key(entry: Entry) -> str:
    return entry.id or wording(entry.statement)


def _is_same(placed: Placed, was: Placed | None) -> bool:
    return was is not None and placed.entry.says(was.entry.statement, was.entry.why, was.entry.fix)


def _as_entry(learning: Learning, typed: Entry) -> Entry:
    """What to compare a new bullet with: it can add to a known learning, but not take away."""
    why = learning.why if typed.why else ""
    fix = learning.fix if typed.fix else ""
    return Entry([], learning.id, learning.statement, why, fix, unconfirmed=learning.is_unconfirmed)


def _reunite_details(edit: Edit, anywhere: dict[str, Entry]) -> None:
    """Give a Fix or Why back to its entry, after a person cut only the first line and left them behind."""
    here = {(entry.id, entry.section): entry for entry in edit.new.entries if entry.id}
    strays = [entry for entry in edit.new.entries if not entry.statement]
    above = above_before = Entry([])
    for old in edit.old.entries:
        if stayed := here.get((old.id, old.section)):
            above, above_before = stayed, old
            continue
        for part in ("why", "fix"):
            text, moved = getattr(old, part), anywhere.get(old.id)
            text_above = getattr(above, part)
            is_above = text in text_above and text_above != getattr(above_before, part)
            if text and is_above:  # It now reads as part of the entry above.
                setattr(above, part, " ".join(text_above.replace(text, "", 1).split()))
            is_left = is_above or any(text == getattr(stray, part) for stray in strays)
            if is_left and moved and not getattr(moved, part):
                setattr(moved, part, text)
