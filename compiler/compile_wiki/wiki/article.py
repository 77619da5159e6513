"""The article on a page: which of its sentences still hold, and which paragraphs a person has made theirs."""

import re
from itertools import groupby

from compile_wiki.core.learning import ID_PATTERN, Learning, fingerprint
from compile_wiki.core.text.markdown import escape, masked, unescape, without_style
from compile_wiki.store import Store
from compile_wiki.store.pages import PageRecord, Sentence
from compile_wiki.wiki.page import parse

Paragraph = list[str]  # Its lines.

_CITATION = re.compile(rf"(?<!\\)\(#(?:\^|%5E)({ID_PATTERN})\)")


def link_to(id: str) -> str:
    """Where a citation leads. `page.anchor` is its other end."""
    return f"#^{id}"


def cited_in(lines: list[str]) -> list[str]:
    return [id for line in lines for id in _CITATION.findall(masked(line))]


def version_of(learning: Learning) -> str:
    """It changes when the entry is reworded."""
    return fingerprint(learning.id, learning.statement, learning.why, learning.fix)[:12]


def holds(sentence: Sentence, entries: dict[str, Learning]) -> bool:
    """Whether all that it cites is among the entries, in the words that it was written from."""
    cited = [entries[id] for id in sentence.cites if id in entries]
    return bool(cited) and list(map(version_of, cited)) == sentence.versions


def cited_entries(store: Store, topic: str, sentences: list[Sentence]) -> dict[str, Learning]:
    """Those of the cited entries that are still on the topic's page."""
    cited = filter(None, map(store.learnings.get, {id for one in sentences for id in one.cites}))
    return {one.id: one for one in cited if one.status == "active" and one.topic == topic}


def by_paragraph(sentences: list[Sentence]) -> list[list[Sentence]]:
    return [list(own) for _, own in groupby(sentences, lambda sentence: sentence.paragraph)]


def paragraphs(lines: list[str]) -> list[Paragraph]:
    return [list(own) for is_text, own in groupby(lines, lambda line: bool(line.strip())) if is_text]


def key_of(paragraph: Paragraph) -> str:
    """The same for a paragraph that a formatter has only wrapped or escaped differently."""
    return fingerprint(_plain(paragraph))


def _plain(lines: list[str]) -> str:
    return without_style(unescape(" ".join(" ".join(lines).split())))


def is_ours(store: Store, record: PageRecord, paragraph: Paragraph) -> bool:
    """Whether it stands as we wrote it, now or earlier: git can bring an old page back."""
    key = key_of(paragraph)
    return store.pages.has_written(key) or key in map(key_of, paragraphs(parse(record.head).intro))


def give_up_edited(store: Store, topic: str, record: PageRecord, text: str) -> None:
    """Drop the sentences that a person has deleted, or whose paragraph they have edited.

    Their entries still count as seen, so the model is not asked to write them again.
    """
    summary = store.pages.summary(topic)
    if not summary.sentences:
        return
    before = _plain(parse(record.baseline).intro)
    untouched = [_plain(one) for one in paragraphs(parse(text).intro) if is_ours(store, record, one)]
    entries = cited_entries(store, topic, summary.sentences)
    for sentence in list(summary.sentences):
        words = _plain([escape(sentence.text)])
        if holds(sentence, entries) and words in before and not any(words in one for one in untouched):
            summary.sentences.remove(sentence)
    store.pages.save_summary(topic, summary)


def note_citations(store: Store, record: PageRecord, text: str) -> None:
    """Remember what the entries said when a person edited prose that cites them, for `lint` to compare."""
    before = set(map(key_of, paragraphs(parse(record.baseline).intro)))
    for paragraph in filter(cited_in, paragraphs(parse(text).intro)):
        if key_of(paragraph) not in before and not is_ours(store, record, paragraph):
            cited = filter(None, map(store.learnings.get, cited_in(paragraph)))
            store.state.cited_by_people |= {one.id: version_of(one) for one in cited}


def merge(store: Store, record: PageRecord, intro: list[str], new_intro: list[str]) -> list[str]:
    """Bring our paragraphs of an edited intro up to date. A person's stay where and as they are."""
    new = {key_of(one): one for one in paragraphs(new_intro)}
    standing = set(map(key_of, paragraphs(intro)))
    old = set(map(key_of, paragraphs(parse(record.head).intro)))
    # A title that we rendered before and that is not there was changed by a person.
    missing = [one for key, one in new.items() if key not in standing and (cited_in(one) or key not in old)]
    merged: list[str] = []
    was_removed = False
    for is_text, group in groupby(intro, lambda line: bool(line.strip())):
        lines = list(group)
        if is_text and key_of(lines) not in new and is_ours(store, record, lines):
            lines = next((one for one in missing if _succeeds(one, lines)), [])
            missing = [one for one in missing if one is not lines]
        if is_text or not was_removed:
            merged += lines
        was_removed = not lines
    for paragraph in filter(cited_in, missing):
        if merged and merged[-1].strip():
            merged.append("")
        merged += [*paragraph, ""]
    return merged


def _succeeds(new: Paragraph, old: Paragraph) -> bool:
    """Whether they are two versions of one paragraph."""
    new_ids, old_ids = set(cited_in(new)), set(cited_in(old))
    return bool(new_ids & old_ids) or not (new_ids or old_ids)
