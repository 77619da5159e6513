"""Bring a page's text into line with its learnings, changing few lines."""

import re
from datetime import datetime
from textwrap import dedent

from compile_wiki.core.guard import describe
from compile_wiki.core.learning import Learning
from compile_wiki.core.project import Project
from compile_wiki.core.templates import SAMPLES, Template
from compile_wiki.core.text.lines import wording
from compile_wiki.core.text.markdown import escape
from compile_wiki.store import Store
from compile_wiki.store.pages import PageRecord, Sentence, Summary
from compile_wiki.wiki import article
from compile_wiki.wiki import page as pages
from compile_wiki.wiki.layout import PROFILE_PAGE, description_of, page_name, title_of, topic_of
from compile_wiki.wiki.page import PARTS, SECTIONS, Entry, Heading, Page, Text, section_of

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class Renderer:
    def __init__(self, project: Project) -> None:
        self.page_template, self.entry_template = Template.of(project, "page"), Template.of(project, "entry")
        self.sentence_template = Template.of(project, "sentence")
        self.shows_articles = project.settings.review != "required"  # Nobody has accepted their words.

    def check(self) -> None:
        """Refuse templates whose output could not be read back."""
        sample = SAMPLES["entry"][1]
        entries = pages.parse(self.entry_template.render(**sample)).entries
        if [(e.id, sample["statement"] in e.statement) for e in entries] != [(sample["id"], True)]:
            raise self.entry_template.broken("an entry must be one bullet with its statement and <!-- id -->")
        if pages.parse(self.page_template.render(**SAMPLES["page"][1])).blocks:
            raise self.page_template.broken("a page's head cannot hold bullets or sections")
        values = SAMPLES["sentence"][1]
        line = self.sentence_template.render(**values)
        is_whole = values["text"] in line and article.cited_in([line]) == [sample["id"]]
        if not is_whole or "\n" in line or pages.parse(line).blocks:
            raise self.sentence_template.broken(
                "it must be one line of prose, with its text and [links](...)"
            )

    def article(self, store: Store, name: str, existing: set[str]) -> str:
        """The sentences that still hold, one to a line, so that a diff shows just those that changed."""
        sentences = store.pages.summary(topic_of(name)).sentences if self.shows_articles else []
        entries = article.cited_entries(store, topic_of(name), sentences)
        paragraphs = article.by_paragraph([one for one in sentences if article.holds(one, entries)])
        return "\n\n".join(
            "\n".join(self._sentence(one, entries, existing) for one in paragraph) for paragraph in paragraphs
        )

    def _sentence(self, sentence: Sentence, entries: dict[str, Learning], existing: set[str]) -> str:
        other = page_name(sentence.see)
        return self.sentence_template.render(
            text=escape(sentence.text),
            citations=list(map(article.link_to, sentence.cites)),
            see={"name": other, "title": title_of(other)} if other in existing else None,
            unconfirmed=any(entries[id].is_marked_unconfirmed for id in sentence.cites),
        )

    def head(self, name: str, summary: Summary, existing: set[str], prose: str) -> str:
        related = [] if prose else map(page_name, summary.related)
        return self.page_template.render(
            name=name,
            title=title_of(name),
            type="user" if name == PROFILE_PAGE else "project",
            description=description_of(name, summary),
            overview=prose or escape(summary.overview),
            related=[other for other in related if other in existing - {name}],
        )

    def entry(self, learning: Learning, page: str, typed: Entry | None = None) -> list[str]:
        """`typed` is the entry as it stood. Its notes stay, and so do the links and emphasis of its words."""
        typed = typed or Entry([])
        if typed.is_procedure and typed.says(learning.statement, learning.why, learning.fix):
            return _as_typed(typed, learning, page)
        said = datetime.fromisoformat(learning.first_said_at)
        parts = {name: escape(getattr(learning, name)) for name in PARTS}
        for name, markdown in typed.markdown.items():
            if getattr(typed, name) == getattr(learning, name):
                parts[name] = markdown
        if typed.date and learning.kind != "decision" and typed.statement == learning.statement:
            parts["statement"] += f" ({typed.date})"
        text = self.entry_template.render(
            **parts,
            id=learning.id,
            kind=learning.kind,
            topic=_other_topic(learning, page),
            date=typed.date or f"{MONTHS[said.month - 1]} {said.year}",
            trust=learning.trust,
            pinned=learning.pinned,
        )
        text += "".join(f"\n  - {line}" for line in _guard_lines(learning))
        if typed.number and not typed.is_procedure and text.startswith("- "):
            text = typed.number + text[1:].replace("\n", "\n" + " " * (len(typed.number) - 1))
        if typed.notes and not re.match(r"\s*([-*+] |$)", typed.notes[0]):
            text += "\n"  # Without a blank line, the note would read as part of the entry.
        return text.split("\n") + typed.notes

    def page(
        self,
        store: Store,
        record: PageRecord,
        head: str,
        learnings: list[Learning],
        moving: dict[str, Entry],
        restyle: bool,
    ) -> str:
        """`moving` holds the entries that go from one page to another, as they stood.

        With `restyle`, entries are written afresh even if they say the right thing already.
        """
        page = pages.parse(record.baseline or head)
        _update_head(store, record, page, head)
        unplaced = {learning.id: learning for learning in learnings}
        matches = iter(_take_learnings(page.entries, unplaced))
        emptied, blocks = set(), list[Text]()
        for block in page.blocks:
            if not isinstance(block, Entry):
                blocks.append(block)
            elif learning := next(matches):
                if restyle or not _shows(block, learning, record.name):
                    block.lines = self.entry(learning, record.name, block)
                blocks.append(block)
            else:
                emptied.add(block.section)
                if block.notes and block.id not in moving:
                    blocks.append(_as_quote(block.notes))
        page.blocks = blocks
        for title in SECTIONS:
            added = [new for new in unplaced.values() if section_of(new.kind) == title]
            if added:
                entries = [Entry(self.entry(new, record.name, moving.get(new.id))) for new in added]
                _add_to_section(page, title, entries)
            elif title in emptied:
                _drop_if_empty(page, title)
        pages.add_anchors(page, set(article.cited_in(page.text().split("\n"))))
        return page.text()


def _as_typed(procedure: Entry, learning: Learning, page: str) -> list[str]:
    """The steps as they stand, and then a line with the id and the other marks."""
    steps = [line for line in procedure.lines if not pages.is_marks(line)]
    if not learning.pinned:
        steps = [pages.unpinned(line) for line in steps]
    marks = [f"<!-- {learning.id} -->"]
    if topic := _other_topic(learning, page):
        marks.append(f"<!-- topic: {topic} -->")
    if learning.pinned and all(line == pages.unpinned(line) for line in steps):
        marks.append("[APPROVED]")
    if learning.is_marked_unconfirmed:
        marks.append("(unconfirmed)")
    return [*steps, " ".join(marks)]


def _guard_lines(learning: Learning) -> list[str]:
    return [f"Guard ({guard['mode']}): {escape(describe(guard))}" for guard in learning.guards]


def _words(lines: list[str]) -> list[str]:
    return " ".join(lines).split()


def _as_quote(notes: list[str]) -> Text:
    """Notes outlive their entry. In a quote, they are neither entries nor part of the one above."""
    return Text([f"> {line}".rstrip() for line in dedent("\n".join(notes)).strip("\n").split("\n")] + [""])


def _take_learnings(entries: list[Entry], unplaced: dict[str, Learning]) -> list[Learning | None]:
    """Take each entry's learning out of `unplaced`: by id and statement, else by wording, else by id."""
    found: dict[int, Learning] = {}
    for at, entry in enumerate(entries):
        if entry.id in unplaced and unplaced[entry.id].statement == entry.statement:
            found[at] = unplaced.pop(entry.id)
    by_wording = {wording(learning.statement): id for id, learning in unplaced.items()}
    for at, entry in enumerate(entries):
        if at not in found and (id := by_wording.get(wording(entry.statement), "")) in unplaced:
            found[at] = unplaced.pop(id)
    return [found.get(at) or unplaced.pop(entry.id, None) for at, entry in enumerate(entries)]


def _other_topic(learning: Learning, page: str) -> str:
    return "" if learning.topic == topic_of(page) else learning.topic


def _shows(entry: Entry, learning: Learning, page: str) -> bool:
    marks = learning.id, learning.pinned, learning.is_marked_unconfirmed, _other_topic(learning, page)
    has_marks = (entry.id, entry.pinned, entry.unconfirmed, entry.topic) == marks
    has_guards = entry.is_procedure or _words(entry.guards) == _words(_guard_lines(learning))
    return has_marks and has_guards and entry.says(learning.statement, learning.why, learning.fix)


def _update_head(store: Store, record: PageRecord, page: Page, head: str) -> None:
    """Update the title, article and frontmatter to `head`, except where a person changed them."""
    old, new = pages.parse(record.head or head), pages.parse(head)
    if page.intro != old.intro and page.intro != [*old.intro, ""]:
        page.intro = article.merge(store, record, page.intro, new.intro)
    elif old.intro != new.intro:
        page.intro = [*new.intro, ""] if page.blocks else new.intro
    if page.frontmatter == old.frontmatter:
        page.frontmatter = new.frontmatter
        return
    was, now = _fields(old.frontmatter), _fields(new.frontmatter)
    for key, text in _fields(page.frontmatter).items():
        is_unedited = key in was and _unquoted(text) == _unquoted(was[key])
        if is_unedited and key in now and _unquoted(text) != _unquoted(now[key]):
            page.frontmatter = page.frontmatter.replace(text, now[key], 1)


def _fields(frontmatter: str) -> dict[str, str]:
    """Each top-level key with its lines. A YAML library would write other people's lines back changed."""
    return {found[1]: found[0] for found in re.finditer(r"(?m)^([\w-]+):.*\n(?:[ \t].*\n)*", frontmatter)}


def _unquoted(text: str) -> list[str]:
    return re.sub(r"""["'\\]""", "", text).split()


def _span(page: Page, title: str) -> tuple[int, int] | None:
    headings = [(at, block.title) for at, block in enumerate(page.blocks) if isinstance(block, Heading)]
    ends = [at for at, _ in headings[1:]] + [len(page.blocks)]
    return next(((at, end) for (at, name), end in zip(headings, ends, strict=False) if name == title), None)


def _add_to_section(page: Page, title: str, entries: list[Entry]) -> None:
    blocks, blank = page.blocks, Text([""])
    if span := _span(page, title):
        filled = [at for at in range(*span) if _words(blocks[at].lines)]
        last = max((at for at in filled if isinstance(blocks[at], Entry)), default=filled[-1])
        at = last + 1
        new: list[Text] = [*entries] if isinstance(blocks[last], Entry) else [blank, *entries]
        if blocks[at : at + 2] == [blank, blank]:
            del blocks[at]  # Left behind by the entry that was removed from here.
    else:
        later = (_span(page, other) for other in list(SECTIONS)[list(SECTIONS).index(title) + 1 :])
        at = min((span[0] for span in later if span), default=len(blocks))
        before = blocks[at - 1].lines if at else page.intro
        new = [Heading([f"## {title}"], title), blank, *entries]
        if before and before[-1].strip():
            new.insert(0, blank)
    if at < len(blocks) and _words(blocks[at].lines):
        new.append(blank)  # Prose straight after a bullet would read as part of it.
    blocks[at:at] = new


def _drop_if_empty(page: Page, title: str) -> None:
    span = _span(page, title)
    if span and not any(_words(block.lines) for block in page.blocks[span[0] + 1 : span[1]]):
        del page.blocks[span[0] : span[1]]
