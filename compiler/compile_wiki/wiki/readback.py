"""Read people's edits back: compare each page with what we last saw of it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from compile_wiki.files import draft_of, read_text
from compile_wiki.hook.identity import branch_of
from compile_wiki.learning import Learning, make_id, timestamp, wording
from compile_wiki.project import Project
from compile_wiki.reconcile.curate import Curator
from compile_wiki.sources import find
from compile_wiki.store import Store
from compile_wiki.store.pages import PageRecord
from compile_wiki.wiki import page as pages
from compile_wiki.wiki.authorship import Authorship, agent_calls
from compile_wiki.wiki.history import History
from compile_wiki.wiki.page import SECTIONS, Entry
from compile_wiki.wiki.render import PROFILE_PAGE, page_name, topic_of

STORE_WAS_LOST = (
    "{count} entries were not in the store, and were taken from the pages with their id, text and topic. "
    "Their quotes, dates, importance and history cannot be, nor can the entries that you had rejected."
)


@dataclass
class Placed:
    """An entry on a page that has changed."""

    entry: Entry
    page: str
    authorship: Authorship
    at: str


def page_files(project: Project) -> dict[str, Path]:
    if project.is_profile:
        return {path.stem: path for path in project.wiki.glob(f"{PROFILE_PAGE}.md")}
    paths = sorted(project.wiki.glob("wiki_*.md"))
    return {
        path.stem: path for path in paths if path.stem == page_name(topic_of(path.stem)) and path.is_file()
    }


def read_back(project: Project, store: Store, history: History) -> list[str]:
    """Apply the edits to the store, and return what the user should be told."""
    records, files, notices = store.pages.all(), page_files(project), []
    edited: dict[str, str] = {}
    started = time.time()
    with store.learnings.change("edit"):
        for name in sorted({*records, *files}):
            record = records.setdefault(name, PageRecord(name))
            text = read_text(files[name]) if name in files else ""
            if record.intended is not None:
                _settle_interrupted_write(record, text, project.wiki / f"{name}.md")
                store.pages.save(record)
            if not text.strip() and record.baseline:
                notices.append(
                    f"{name}.md was missing or empty, and is restored. Delete entries to retire them."
                )
            elif text != record.baseline:
                edited[name] = text
        branch = branch_of(history.enclosing) if history.enclosing else ""
        if edited:
            reader = Reader(project, store, switched=branch != store.db.recall("wiki_branch", branch))
            notices += reader.read(
                {name: (records[name].baseline, edited[name], files[name]) for name in edited}
            )
            for name, text in edited.items():
                records[name].baseline, records[name].made_from = text, ""
                store.pages.save(records[name])
        store.db.keep("wiki_branch", branch)
        store.db.keep("read_back_at", started)
    return notices


def _settle_interrupted_write(record: PageRecord, text: str, path: Path) -> None:
    """The draft is written before the intention is recorded, so if it is gone, it was renamed."""
    if record.intended is not None and text != record.baseline and not draft_of(path.resolve()).exists():
        record.baseline = record.intended
    record.intended, record.made_from = None, ""


class Reader:
    def __init__(self, project: Project, store: Store, *, switched: bool) -> None:
        """`switched` means that an enclosing repository changed branch, and may have brought old pages."""
        from compile_wiki.sources.redact import Redactor

        self.project, self.store, self.switched = project, store, switched
        self.redact: Callable[[str], str] = Redactor(project.settings.redact)
        self.recovered = 0
        self.standing: set[str] = set()

    def read(self, texts: dict[str, tuple[str, str, Path]]) -> list[str]:
        """`texts` holds each changed page's text before and now, and its file."""
        known = [*self.store.queue.stamps(), *(job.path for job in self.store.queue.jobs())]
        since = self.store.db.recall("read_back_at", time.time() - 86400)
        calls = agent_calls(find.of_project(self.project, known), since)
        before: dict[str, Placed] = {}
        now: list[Placed] = []
        for name, (old_text, new_text, path) in texts.items():
            old, new = pages.parse(old_text), pages.parse(new_text)
            authorship = Authorship(name, old, new, calls)
            at = min(timestamp(datetime.fromtimestamp(path.stat().st_mtime, UTC)), timestamp())
            before |= {_key(entry): Placed(entry, name, authorship, at) for entry in old.entries}
            now += [Placed(entry, name, authorship, at) for entry in new.entries if entry.statement]

        # Of an entry and its changed copy, the unchanged one keeps the id.
        now.sort(
            key=lambda p: (
                _key(p.entry) not in before or before[_key(p.entry)].entry.words() != p.entry.words()
            )
        )
        for placed in now:
            self._read_entry(placed, before.get(_key(placed.entry)))
        gone = [
            (learning, placed)
            for placed in before.values()
            if (learning := self._learning(placed.entry))
            and learning.status == "active"
            and learning.id not in self.standing
        ]
        notices = [STORE_WAS_LOST.format(count=self.recovered)] if self.recovered else []
        if gone and self.switched:
            return [
                *notices,
                f"{len(gone)} entries left the pages when the branch changed, and are restored.",
            ]
        for learning, placed in gone:
            self._curator(placed, None).forget(learning)
        return notices

    def _learning(self, entry: Entry) -> Learning | None:
        if entry.id:
            return self.store.learnings.get(entry.id)
        return next(iter(self.store.learnings.worded(self.redact(entry.statement))), None)

    def _curator(self, placed: Placed, was: Placed | None) -> Curator:
        return Curator(
            self.store, placed.authorship.by_agent(placed.entry, was.entry if was else None), placed.at
        )

    def _read_entry(self, placed: Placed, was: Placed | None) -> None:
        entry, curator = placed.entry, self._curator(placed, was)
        learning = self.store.learnings.get(entry.id)
        if learning and learning.id not in self.standing:
            self._read_known(learning, placed, was, curator)
        elif was and not entry.id and was.entry.words() == entry.words() and (known := self._learning(entry)):
            learning = known
        elif entry.id and not learning and not curator.by_agent:
            learning = self._new(placed)
            learning.trust = "assistant" if entry.unconfirmed else "observed" if entry.fix else "user"
            self.store.learnings.save(learning)
            self.recovered += 1
        else:
            learning = curator.add(self._new(placed))
            if entry.pinned and not curator.by_agent:
                curator.pin(learning)
        self.standing.add(learning.id)

    def _new(self, placed: Placed) -> Learning:
        entry = placed.entry
        statement, why, fix = map(self.redact, (entry.statement, entry.why, entry.fix))
        kind = SECTIONS.get(entry.section, ("pitfall" if fix else "convention",))[0]
        id = entry.id or make_id("page", wording(statement))
        return Learning(id, kind, statement, placed.at, why, fix, topic_of(placed.page), pinned=entry.pinned)

    def _read_known(self, learning: Learning, placed: Placed, was: Placed | None, curator: Curator) -> None:
        entry = placed.entry
        if self.switched and (learning.status != "active" or self.store.learnings.worded(entry.statement)):
            return
        if not was and learning.status != "active":
            curator.restore(learning)
        old = was.entry if was else Entry([], "", learning.statement, learning.why, learning.fix)
        if old.words() != entry.words():
            # A template of the user's own may put words of its own around the statement.
            prefix, found, suffix = old.statement.partition(learning.statement)
            statement = (
                entry.statement.removeprefix(prefix).removesuffix(suffix) if found else entry.statement
            )
            why = learning.why if entry.why == old.why else entry.why
            fix = learning.fix if entry.fix == old.fix else entry.fix
            curator.edit(learning, self.redact(statement), self.redact(why), self.redact(fix))
        if curator.by_agent and learning.is_persons:
            return
        if entry.pinned != old.pinned and not curator.by_agent:
            curator.pin(learning, entry.pinned)
        elif old.unconfirmed and not entry.unconfirmed and not curator.by_agent:
            curator.restore(learning)
        if not was or was.page != placed.page:
            learning.topic = topic_of(placed.page)
        if entry.section != old.section and learning.kind not in SECTIONS.get(
            entry.section, (learning.kind,)
        ):
            learning.kind = SECTIONS[entry.section][0]
        self.store.learnings.save(learning)


def _key(entry: Entry) -> str:
    return entry.id or wording(entry.statement)
