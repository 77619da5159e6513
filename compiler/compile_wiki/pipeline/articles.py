"""A model proposes sentences for the entries that are new on a page. Code checks and places each one.

The model only adds. A sentence goes when an entry that it cites does, which `wiki/article.py` sees to.
"""

import logging
import re

from pydantic import BaseModel, Field

from compile_wiki.core.errors import BadReply, ProviderError
from compile_wiki.core.learning import GENERAL, Learning
from compile_wiki.core.project import Project
from compile_wiki.core.templates import Template
from compile_wiki.core.text.lines import one_line
from compile_wiki.core.text.markdown import masked
from compile_wiki.core.text.redact import Redactor
from compile_wiki.core.text.similarity import stems
from compile_wiki.hook.harmless.prose import doubt_about_advice, failed_command
from compile_wiki.llm.request import Model, Request, ask_all, estimate_tokens, room_for_text
from compile_wiki.reconcile import policy
from compile_wiki.store import Store
from compile_wiki.store.pages import Sentence, Summary
from compile_wiki.upkeep.words import affirmed_in, all_words, invented_literals
from compile_wiki.wiki.article import by_paragraph, holds, version_of
from compile_wiki.wiki.layout import OWN_PAGE_AT, layout, summary_to_show

MOST_NEW_ENTRIES, MOST_OTHER_ENTRIES, MOST_OTHER_PAGES = 60, 30, 30  # In one request.
PARAGRAPHS_PER_ENTRY, MOST_PARAGRAPHS = 2, 8
MOST_SENTENCE_CHARS, MOST_DESCRIPTION_CHARS = 500, 140
DESCRIBE_AFTER = 5  # A page is described again once this many of its entries, and half, have come or gone.

_LINK = re.compile(r"\[\[.*?\]\]|\]\(.*?\)")
_PROPER_NAME = re.compile(r"(?<=[\w,;] )[A-Z][a-z]+")

log = logging.getLogger(__name__)


class NewSentence(BaseModel):
    text: str = ""
    cites: list[str] = Field([], description="The ids of the new entries that it rests on.")
    see: str = Field("", description="One of the other pages, or empty.")


class Passage(BaseModel):
    after: int = Field(0, description="The number of the sentence that it follows, or 0 for a new paragraph.")
    sentences: list[NewSentence] = []


class Additions(BaseModel):
    passages: list[Passage] = []
    description: str = ""


def write(project: Project, store: Store, topics: list[str], model: Model) -> None:
    """Add to the articles of those of the topics that have a page, and something new on it."""
    paged = [own[0] for own in layout(project, store).values() if len(own) == 1 and own != [GENERAL]]
    system, redact = Template.of(project, "article").render(), Redactor(project.settings.redact)
    drafts = [Draft(store, topic, paged, redact) for topic in paged if topic in topics]
    drafts = [draft for draft in drafts if draft.is_due]
    calls = ask_all(model, [draft.request(system, model.request_tokens) for draft in drafts])
    failure = None
    for draft, call in zip(drafts, calls, strict=True):
        try:
            with store.db.transaction():
                draft.apply(call.result())
        except BadReply as error:
            log.info("No article for %s until its page changes again: %s", draft.topic, error)
        except ProviderError as error:
            failure = error  # The other replies are paid for, so they are kept first.
    if failure:
        raise failure


class Draft:
    """One call's worth of work on one article."""

    def __init__(self, store: Store, topic: str, paged: list[str], redact: Redactor) -> None:
        self.store, self.topic, self.redact = store, topic, redact
        self.other_pages = [other for other in paged if other != topic][:MOST_OTHER_PAGES]
        active = sorted(store.learnings.active_in([topic]), key=lambda one: -one.importance)
        self.entries = {one.id: one for one in active if not policy.is_routine_fix(one)}
        summary = store.pages.summary(topic)
        self.standing = [one for one in summary.sentences if holds(one, self.entries)]
        unseen = {id for id, one in self.entries.items() if version_of(one) not in summary.seen}
        # A sentence that went with one of its entries may have been all that was said of the others.
        unsaid = _cited(summary.sentences) - _cited(self.standing)
        self.new = [one for id, one in self.entries.items() if id in unseen or id in unsaid]
        del self.new[MOST_NEW_ENTRIES:]
        described = set(summary_to_show(store, topic).covers)
        changed = len(described ^ set(self.entries))
        is_outgrown = changed >= max(DESCRIBE_AFTER, len(described) / 2)
        self.wants_description = not described or is_outgrown
        self.is_due = len(self.entries) >= OWN_PAGE_AT and (bool(unseen) or is_outgrown)
        self.shown: list[Sentence] = []

    def request(self, system: str, most_tokens: int) -> Request[Additions]:
        """New entries that do not fit wait until the page changes again."""
        others = [one for one in self.entries.values() if one not in self.new][:MOST_OTHER_ENTRIES]
        room = room_for_text(most_tokens, system, Additions)
        while estimate_tokens(text := self._text(others)) > room and (others or len(self.new) > 1):
            if others:
                others.pop()
            else:
                self.new.pop()
        return Request("article", system, text, Additions)

    def _text(self, others: list[Learning]) -> str:
        lines = [f"Page: {self.topic}", f"Other pages: {', '.join(self.other_pages)}"]
        self.shown = []
        for paragraph in self._nearest_paragraphs():
            lines.append("Paragraph:")
            for sentence in paragraph:
                self.shown.append(sentence)
                see = f" (see: {sentence.see})" if sentence.see else ""
                lines.append(f"  {len(self.shown)}. {sentence.text}{see}")
        lines.append("New entries:")
        lines += [f"- {one.id} ({one.kind}): {all_words(one)}" for one in self.new]
        if self.wants_description:
            lines.append("Write a description." + (" For that alone, the page also has:" if others else ""))
            lines += [f"- {one.statement}" for one in others]
        return "\n".join(lines)

    def _nearest_paragraphs(self) -> list[list[Sentence]]:
        """Those that share the most words with each new entry, in the article's order."""
        paragraphs = by_paragraph(self.standing)
        words = [set(stems(" ".join(one.text for one in paragraph))) for paragraph in paragraphs]
        nearest: list[int] = []
        for entry in self.new:
            shared = [len(own.intersection(stems(all_words(entry)))) for own in words]
            nearest += sorted(range(len(shared)), key=shared.__getitem__, reverse=True)[:PARAGRAPHS_PER_ENTRY]
        return [paragraphs[at] for at in sorted(list(dict.fromkeys(nearest))[:MOST_PARAGRAPHS])]

    def apply(self, reply: Additions) -> None:
        summary = self.store.pages.summary(self.topic)  # A person may have taken a paragraph meanwhile.
        summary.sentences = [one for one in summary.sentences if one in self.standing]
        for passage in reply.passages:
            self._add(passage, summary.sentences)
        seen = {*summary.seen, *map(version_of, self.new)}
        summary.seen = sorted(seen.intersection(map(version_of, self.entries.values())))
        if self.wants_description:
            self._describe(summary, reply.description)
        self.store.pages.save_summary(self.topic, summary)

    def _add(self, passage: Passage, article: list[Sentence]) -> None:
        at, paragraph = len(article), max((one.paragraph for one in article), default=0) + 1
        if 0 < passage.after <= len(self.shown) and (before := self.shown[passage.after - 1]) in article:
            at, paragraph = article.index(before) + 1, before.paragraph
        for new in passage.sentences:
            text, cites = self.redact(one_line(new.text)), list(dict.fromkeys(new.cites))
            if fault := self._fault(text, cites, new.see):
                log.info("Dropped a sentence on %s: %s", self.topic, self.redact(fault))
            elif all(text != one.text for one in article):
                versions = [version_of(self.entries[id]) for id in cites]
                article.insert(at, Sentence(paragraph, text, cites, versions, new.see))
                at += 1

    def _fault(self, text: str, cites: list[str], see: str) -> str:
        if not text or len(text) > MOST_SENTENCE_CHARS:
            return "it is blank or too long"
        if not cites or not set(cites) <= {one.id for one in self.new}:
            return "it cites nothing, or an entry that it was not shown"
        if see and see not in self.other_pages:
            return "it links to a page that does not exist"
        cited = [self.entries[id] for id in cites]
        source = " ".join([self.topic, *map(all_words, cited)])
        names = _PROPER_NAME.findall(masked(text))
        if any(name.lower() not in source.lower() for name in names):
            return "it has a name that its entries lack"
        return _unsupported(text, cited, source)

    def _describe(self, summary: Summary, description: str) -> None:
        """A blank or faulty description leaves the old one standing, if that may still be shown."""
        text, entries = self.redact(one_line(description)).rstrip("."), list(self.entries.values())
        source = " ".join([self.topic, *map(all_words, entries)])
        shown = summary_to_show(self.store, self.topic)
        summary.overview, summary.related = shown.overview, shown.related
        if text and len(text) <= MOST_DESCRIPTION_CHARS and not _unsupported(text, entries, source):
            summary.description, summary.covers = text, list(self.entries)
        else:
            summary.description, summary.covers = shown.description, sorted({*shown.covers, *self.entries})
        if summary.sentences:
            summary.overview, summary.related = "", []


def _cited(sentences: list[Sentence]) -> set[str]:
    return {id for sentence in sentences for id in sentence.cites}


def _unsupported(text: str, entries: list[Learning], source: str) -> str:
    """What the text says that the entries do not, as far as code can tell. It names no word, for the log."""
    if invented_literals(text, source):
        return "it has a name or a number that its entries lack"
    if any(link not in source for link in _LINK.findall(masked(text))):
        return "it has a link of its own"
    # Advice that an active entry gives has been checked or accepted already.
    command = " && ".join(filter(None, (failed_command(one.statement) for one in entries)))
    doubt = doubt_about_advice(affirmed_in(text), command, source)
    parts = (part for one in entries for part in (one.statement, one.why, one.fix))
    if doubt and all(doubt_about_advice(part, command, source) != doubt for part in parts):
        return "it gives risky advice that its entries do not"
    return ""
