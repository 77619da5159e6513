"""`forget --purge`. The learning itself goes last, so that a purge that was cut short can be run again."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from compile_wiki.actions.erase.copies import clearing_copies, shared_files
from compile_wiki.core.files import decode, read_text, write_text
from compile_wiki.core.learning import Evidence, Learning
from compile_wiki.core.project import Project
from compile_wiki.core.text.lines import wording
from compile_wiki.core.text.markdown import escape
from compile_wiki.hook.shared.team import BEFORE_ID, id_in
from compile_wiki.pipeline import publish
from compile_wiki.reconcile.curator import Curator
from compile_wiki.reconcile.status import MERGED
from compile_wiki.store import Store, open_store
from compile_wiki.store.erased import ERASED, hash_of
from compile_wiki.store.pages import Summary
from compile_wiki.store.purge import Purge
from compile_wiki.team import changes
from compile_wiki.wiki import description
from compile_wiki.wiki.article import cited_in
from compile_wiki.wiki.history import History
from compile_wiki.wiki.page import Entry, add_anchors, parse
from compile_wiki.wiki.readback import page_files

SHORTEST_PART = 16  # A shorter reason or quote could be part of anything.


@dataclass
class Traces:
    """All the forms that one learning has had."""

    ids: set[str]
    statements: set[str]
    texts: set[str]
    evidence: list[Evidence]
    words: set[str]  # Those that no other entry has, which a page's description may have taken.

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        forms = {form.rstrip(".") for text in self.texts for form in (text, escape(text))}
        longest_first = sorted(filter(None, forms), key=len, reverse=True)
        either = "|".join(r"\s+".join(map(re.escape, form.split())) for form in longest_first)
        return re.compile(rf"(?<![a-z0-9])(?:{either})(?![a-z0-9])", re.IGNORECASE)

    def are_in(self, path: Path) -> bool:
        """A shared file's name keeps the entry's first words, whatever has become of its text."""
        is_named = BEFORE_ID in path.name and id_in(path.name) in self.ids
        return is_named or bool(self.pattern.search(path.read_text("utf-8", "replace")))

    def scrub(self, text: str) -> str:
        return self.pattern.sub(ERASED, text)

    def scrub_file(self, data: bytes) -> bytes:
        """A page or a commit message, without the entry and the lines that list or cite it."""
        text = decode(data)
        shortened = description.without(self.words, text)
        if shortened == text and not self.pattern.search(text) and not any(id in text for id in self.ids):
            return data
        page = parse(shortened)
        page.blocks = [block for block in page.blocks if not (isinstance(block, Entry) and self._is(block))]
        page.intro = [line for line in page.intro if self.ids.isdisjoint(cited_in([line]))]
        add_anchors(page, set(cited_in(page.intro)))
        return self.scrub(page.text()).encode()

    def _is(self, entry: Entry) -> bool:
        is_listed = any(f" {id}: " in entry.lines[0] for id in self.ids)
        return is_listed or entry.id in self.ids or wording(entry.statement) in map(wording, self.statements)


def purge(project: Project, id: str) -> list[Path]:
    """Return the files of other writers in which the text still stands."""
    with project.lock("compile"), open_store(project) as store:
        History(project).refuse_if_on_hold()
        with publish.editing(project, store, "command"):
            traces = _retire(store, store.learnings.require(id))
        with project.lock():
            _cut_citing_lines(project, traces.ids)
        publish.refresh(project, store)
        with clearing_copies(project, store, traces.scrub_file):
            _erase_records(store, traces)
    others = [*project.wiki.rglob("*.md"), *shared_files(project)]
    return [path for path in others if path.is_file() and traces.are_in(path)]


def _retire(store: Store, learning: Learning) -> Traces:
    """Take it off its page, along with the prose that may speak of it."""
    family = {one.id: one for one in (learning, *store.learnings.worded(learning.statement))}
    replaced = store.learnings.replaced_by(learning.id)
    family |= {old.id: old for old in replaced if old.origin == "wording" or old.note == MERGED}
    versions = [step.after for id in family for step in store.learnings.history(id)] + list(family.values())
    evidence = [seen for id in family for seen in store.learnings.evidence(id)]
    parts = {text for one in versions for text in (one.why, one.fix)} | {seen.quote for seen in evidence}
    for topic in store.pages.summarised():
        summary = store.pages.summary(topic)
        citing = [one for one in summary.sentences if not family.keys().isdisjoint(one.cites)]
        parts |= {one.text for one in citing}
        summary.sentences = [one for one in summary.sentences if one not in citing]
        if not family.keys().isdisjoint(summary.covers):
            parts |= {summary.description, summary.overview}
            summary = Summary(sentences=summary.sentences, seen=summary.seen)
        store.pages.save_summary(topic, summary)
    changes.keep_out(store, versions)
    for one in family.values():
        Curator(store).forget(one)
    statements = {one.statement for one in versions}
    texts = statements | {part for part in parts if len(part) >= SHORTEST_PART}
    remaining = [one.statement for one in store.learnings.all("active")]
    words = description.words_in(list(statements)) - description.words_in(remaining)
    return Traces(set(family), statements, texts, evidence, words)


def _cut_citing_lines(project: Project, ids: set[str]) -> None:
    """Our own sentences have gone by now. These are in paragraphs that a person edited."""
    for path in page_files(project).values():
        lines = read_text(path).split("\n")
        kept = [line for line in lines if ids.isdisjoint(cited_in([line]))]
        if kept != lines:
            write_text(path.resolve(), "\n".join(kept))


def _erase_records(store: Store, traces: Traces) -> None:
    lines, sessions = {seen.line for seen in traces.evidence}, {seen.session for seen in traces.evidence}
    for text in {*traces.statements, *traces.texts, *lines, *sessions} - {""}:
        store.erased.add(text)
    for error in store.failures.all():
        if {error.line, error.fix_line} & lines or traces.pattern.search(error.text()):
            store.failures.remove(error)
    for handoff in store.handoffs.latest():
        if handoff.session in sessions or traces.pattern.search(" ".join(map(str, vars(handoff).values()))):
            store.handoffs.remove(handoff.session)
    for remark in store.remarks.all():
        if remark.evidence.line in lines or traces.pattern.search(remark.statement):
            store.remarks.remove(remark)
    Purge(store.db).remove(traces.ids, lines, traces.scrub)
    store.state.purged_unsynced += sorted({*traces.ids, *map(hash_of, traces.statements)})
