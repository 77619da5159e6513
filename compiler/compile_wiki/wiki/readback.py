"""Read people's edits back: compare each page with what we last saw of it."""

import os
import re
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from compile_wiki.agents.claude_code import find
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import draft_of, read_text
from compile_wiki.core.learning import GENERAL, Learning, make_id, topic_name
from compile_wiki.core.project import Project
from compile_wiki.core.text.dates import timestamp
from compile_wiki.core.text.lines import wording
from compile_wiki.hook.claude_code.folders import claude_config_dir
from compile_wiki.hook.shared.identity import branch_of
from compile_wiki.hook.shared.snapshot import stamp
from compile_wiki.reconcile.curator import Curator
from compile_wiki.store import Store
from compile_wiki.store.pages import PageRecord
from compile_wiki.wiki.authorship import Authorship, agent_calls
from compile_wiki.wiki.history import History
from compile_wiki.wiki.page import SECTIONS, Entry, Page, parse
from compile_wiki.wiki.render import PROFILE_PAGE, topic_of

STORE_WAS_LOST = (
    "{count} entries were not in the store, and were taken from the pages with their id, text and topic. "
    "Their quotes, dates, importance and history cannot be, nor can the entries that you had rejected."
)
PAGE_WAS_LOST = "{name}.md was missing or empty, and is restored. Delete entries to retire them."
BRANCH_CHANGED = "{count} entries left the pages when the branch changed, and are restored."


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
    entry: Entry
    edit: Edit


def page_files(project: Project) -> dict[str, Path]:
    name = PROFILE_PAGE if project.is_profile else r"wiki_[\w.-]{1,40}"
    paths = sorted(project.wiki.glob("*.md"))
    return {path.stem: path for path in paths if re.fullmatch(name, path.stem) and path.is_file()}


def read_back(project: Project, store: Store, history: History) -> list[str]:
    """Apply the edits to the store, and return what the user should be told."""
    started = time.time()
    _refuse_planted_links(project)
    records, files = store.pages.all(), page_files(project)
    texts = {name: text for name, path in files.items() if (text := read_text(path)).strip()}
    branch = branch_of(history.enclosing) if history.enclosing else ""
    notices = []
    with store.learnings.change("edit"):
        _follow_changes_of_case(store, records, files)
        for name, record in records.items():
            if record.intended is not None:
                _settle_interrupted_write(record, texts.get(name, ""), project.wiki / f"{name}.md")
                store.pages.save(record)
        edited = {
            name: record
            for name, text in texts.items()
            if text != (record := records.get(name, PageRecord(name))).baseline
        }
        if edited:
            reader = Reader(project, store, history, [texts[name] for name in texts if name not in edited])
            switched = store.state.wiki_branch not in (None, branch)
            notices = reader.read([(record, texts[name]) for name, record in edited.items()], switched)
        for name, record in edited.items():
            store.pages.save(replace(record, baseline=texts[name], made_from=""))
        for name, record in records.items():
            if record.baseline and name not in texts and not _was_renamed(record, texts):
                notices.append(PAGE_WAS_LOST.format(name=name))
        store.state.wiki_branch = branch
        store.state.read_back_at = started
    return notices


def _refuse_planted_links(project: Project) -> None:
    """Whoever commits to a repository must not choose which of the user's files we read and write."""
    if project.is_profile or not (project.settings.wiki and project.wiki.is_relative_to(project.root)):
        return
    for path in [*project.wiki.glob("wiki_*.md"), project.wiki / "MEMORY.md"]:
        target = Path(os.path.realpath(path))
        if path.is_symlink() and not (target.is_relative_to(project.root) and target.suffix.lower() == ".md"):
            raise CompileWikiError(
                f"{path} is a symlink, and not to a Markdown file of this repository. Replace it."
            )


def _follow_changes_of_case(store: Store, records: dict[str, PageRecord], files: dict[str, Path]) -> None:
    """On macOS and Windows the old name would still reach the file, and clearing it would remove the page."""
    new_names = {name.lower(): name for name in files.keys() - records.keys()}
    for old in records.keys() - files.keys():
        if new := new_names.pop(old.lower(), None):
            records[new] = replace(records.pop(old), name=new, made_from="")
            store.pages.remove(old)
            store.pages.save(records[new])


def _settle_interrupted_write(record: PageRecord, text: str, path: Path) -> None:
    """The draft is written before the intention is recorded, so if it is gone, it was renamed."""
    if record.intended is not None and text != record.baseline and not draft_of(path.resolve()).exists():
        record.baseline = record.intended
    record.intended, record.made_from = None, ""


def _was_renamed(record: PageRecord, texts: dict[str, str]) -> bool:
    entries, everything = parse(record.baseline).entries, "".join(texts.values())
    return bool(entries) and all(entry.id in everything for entry in entries)


class Reader:
    def __init__(self, project: Project, store: Store, history: History, unedited: list[str]) -> None:
        from compile_wiki.core.text.redact import Redactor

        self.project, self.store, self.history = project, store, history
        self.learnings, self.unedited = store.learnings, "".join(unedited)
        self.redact = Redactor(project.settings.redact)
        self.store_was_lost = not self.learnings.revision() and bool(history.head())
        self.recovered = 0
        self.standing: set[str] = set()

    def read(self, changed: list[tuple[PageRecord, str]], switched: bool) -> list[str]:
        """`switched` means that an enclosing repository changed branch, and may have brought old pages."""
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
        calls, edits = agent_calls(self._transcripts(), since), []
        for record, text in changed:
            old, new, file = parse(record.baseline), parse(text), f"{record.name}.md"
            # A copied file can carry any date.
            saved = min(max((self.project.wiki / file).stat().st_mtime, since), time.time())
            at = timestamp(datetime.fromtimestamp(saved, UTC))
            checked_out = self.history.checked_out(file) if switched else ""
            edits.append(
                Edit(record.name, old, new, Authorship(record.name, old, new, calls), at, checked_out)
            )
        return edits

    def _transcripts(self) -> find.Stamps:
        if self.project.is_profile:  # A session of any project can write to it.
            paths = (claude_config_dir() / "projects").rglob("*.jsonl")
            return {str(path): found for path in paths if (found := stamp(str(path)))}
        queue = self.store.queue
        return find.of_project(self.project, [*queue.stamps(), *(job.path for job in queue.jobs())])

    def _worded(self, entry: Entry) -> Learning | None:
        known = self.learnings.worded(self.redact(entry.statement))
        return next((one for one in known if one.origin != "wording" and entry.fix in ("", one.fix)), None)

    def _curator(self, placed: Placed, was: Placed | None = None) -> Curator:
        by_agent = placed.edit.authorship.by_agent(placed.entry, was.entry if was else None)
        return Curator(self.store, by_agent, placed.edit.at)

    def _read_entry(self, placed: Placed, before: dict[str, Placed]) -> None:
        entry, curator = placed.entry, self._curator(placed)
        learning = self.learnings.get(entry.id)
        if (
            entry.id
            and not learning
            and (self.store_was_lost or not (curator.by_agent or self._worded(entry)))
        ):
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
        learning.trust = "assistant" if entry.unconfirmed else "observed" if entry.fix else "user"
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
            statement = (
                entry.statement.removeprefix(prefix).removesuffix(suffix) if found else entry.statement
            )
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
            is_at_home = topic == GENERAL and learning.topic not in map(topic_of, self.store.pages.names())
            learning.topic = learning.topic if is_at_home else topic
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
    why, fix = learning.why if typed.why else "", learning.fix if typed.fix else ""
    return Entry([], learning.id, learning.statement, why, fix, unconfirmed=learning.is_unconfirmed)


def _reunite_details(edit: Edit, anywhere: dict[str, Entry]) -> None:
    """Cutting only an entry's first line leaves its Fix and Why under the entry above, whose they are not."""
    here = {(entry.id, entry.section): entry for entry in edit.new.entries if entry.id}
    strays = [entry for entry in edit.new.entries if not entry.statement]
    above = above_before = Entry([])
    for old in edit.old.entries:
        if stayed := here.get((old.id, old.section)):
            above, above_before = stayed, old
            continue
        for part in ("why", "fix"):
            text, moved = getattr(old, part), anywhere.get(old.id)
            is_above = text in getattr(above, part) != getattr(above_before, part)
            if text and is_above:
                setattr(above, part, " ".join(getattr(above, part).replace(text, "", 1).split()))
            is_left = is_above or any(text == getattr(stray, part) for stray in strays)
            if is_left and moved and not getattr(moved, part):
                setattr(moved, part, text)
