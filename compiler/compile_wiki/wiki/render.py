"""Bring a page's text into line with its learnings, changing as few lines as that takes."""

from datetime import datetime
from typing import Any

from compile_wiki.learning import GENERAL, Learning, topic_name, wording
from compile_wiki.project import Project
from compile_wiki.store.pages import Summary
from compile_wiki.templates import SAMPLES, Template
from compile_wiki.wiki import page as pages
from compile_wiki.wiki.markdown import escape
from compile_wiki.wiki.page import SECTIONS, Entry, Heading, Page, Text, section_of

PROFILE_PAGE = "user_profile"
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def page_name(topic: str) -> str:
    return f"wiki_{topic}"


def topic_of(name: str) -> str:
    return GENERAL if name == PROFILE_PAGE else topic_name(name.removeprefix("wiki_"))


def title_of(name: str) -> str:
    return "User profile" if name == PROFILE_PAGE else topic_of(name).replace("-", " ").capitalize()


def description_of(name: str, summary: Summary) -> str:
    if name == PROFILE_PAGE:
        return "Who the user is and how they work, in every project"
    if topic_of(name) == GENERAL:
        return summary.description or "What we learned on topics that have no page of their own"
    return summary.description or f"What we learned about {title_of(name).lower()}"


class Renderer:
    def __init__(self, project: Project) -> None:
        self.page_template, self.entry_template = Template.of(project, "page"), Template.of(project, "entry")

    def check(self) -> None:
        """Refuse templates whose output could not be read back."""
        sample = SAMPLES["entry"][1]
        entries = pages.parse(self.entry_template.render(**sample)).entries
        if [(e.id, sample["statement"] in e.statement) for e in entries] != [(sample["id"], True)]:
            raise self.entry_template.broken("an entry must be one bullet with its statement and <!-- id -->")
        if pages.parse(self.page_template.render(**SAMPLES["page"][1])).blocks:
            raise self.page_template.broken("a page's head cannot hold bullets or sections")

    def head(self, name: str, summary: Summary, existing: set[str]) -> str:
        return self.page_template.render(
            name=name,
            title=title_of(name),
            type="user" if name == PROFILE_PAGE else "project",
            description=description_of(name, summary),
            overview=escape(summary.overview),
            related=[other for other in map(page_name, summary.related) if other in existing - {name}],
        )

    def entry(self, learning: Learning) -> list[str]:
        said = datetime.fromisoformat(learning.first_said_at)
        return self.entry_template.render(
            id=learning.id,
            kind=learning.kind,
            statement=escape(learning.statement),
            why=escape(learning.why),
            fix=escape(learning.fix),
            date=f"{MONTHS[said.month - 1]} {said.year}",
            trust=learning.trust,
            pinned=learning.pinned,
        ).split("\n")

    def page(self, text: str, heads: tuple[str, str], learnings: list[Learning], *, restyle: bool) -> str:
        """`heads` are the head that we last gave the page and the one that it should have now.

        With `restyle`, entries are written afresh even if they say the right thing already.
        """
        page = pages.parse(text or heads[1])
        _update_head(page, *(pages.parse(head) for head in heads))
        unplaced = {learning.id: learning for learning in learnings}
        emptied, blocks = set(), list[Text]()
        for block in page.blocks:
            if not isinstance(block, Entry):
                blocks.append(block)
            elif learning := _take(unplaced, block):
                if restyle or not _shows(block, learning):
                    block.lines = self.entry(learning) + block.notes
                blocks.append(block)
            else:
                emptied.add(block.section)
                if block.notes:
                    blocks.append(Text([note.strip().lstrip("-*+ ") for note in block.notes]))
        page.blocks = blocks
        for title in SECTIONS:
            added = [Entry(self.entry(new)) for new in unplaced.values() if section_of(new.kind) == title]
            if added:
                _add_to_section(page, title, added)
            elif title in emptied:
                _drop_if_empty(page, title)
        return page.text()


def holds_more_than_head(text: str, head: str) -> bool:
    """Whether anything would be lost if the page were removed."""
    page = pages.parse(text)
    return _words(page.intro) != _words(pages.parse(head).intro) or any(_words(b.lines) for b in page.blocks)


def _words(lines: list[str]) -> list[str]:
    return " ".join(lines).split()


def _take(unplaced: dict[str, Learning], entry: Entry) -> Learning | None:
    """The entry's learning. A bullet that was typed, or copied and changed, is known by its words."""
    known = unplaced.get(entry.id)
    if not known or known.statement != entry.statement:
        typed = (new for new in unplaced.values() if new.origin in ("person", "agent") or not entry.id)
        words = wording(entry.statement)
        known = next((new for new in typed if wording(new.statement) == words), known)
    return unplaced.pop(known.id) if known else None


def _shows(entry: Entry, learning: Learning) -> bool:
    unconfirmed = learning.trust == "assistant" and not learning.pinned
    marks = (entry.id, entry.pinned, entry.unconfirmed) == (learning.id, learning.pinned, unconfirmed)
    return marks and entry.words() == Entry([], "", learning.statement, learning.why, learning.fix).words()


def _update_head(page: Page, old: Page, new: Page) -> None:
    """We replace only what is still as we wrote it."""
    if _words(page.intro) == _words(old.intro) != _words(new.intro):
        page.intro = new.intro + [""] * bool(page.blocks)
    if page.frontmatter == old.frontmatter:
        page.frontmatter = new.frontmatter
    elif old.frontmatter != new.frontmatter:
        import yaml

        theirs, was, now = (frontmatter_of(each.frontmatter) for each in (page, old, new))
        changed = {key: value for key, value in now.items() if theirs.get(key) == was.get(key) != value}
        if theirs and changed:
            page.frontmatter = yaml.safe_dump(
                theirs | changed, sort_keys=False, allow_unicode=True, width=999
            )


def frontmatter_of(text: str) -> dict[str, Any]:
    """Every value as it was typed, so that dates and numbers survive being written back."""
    import yaml

    try:
        values = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return {}
    return values if isinstance(values, dict) else {}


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
        new = [blank] * bool(before and before[-1].strip()) + [
            Heading([f"## {title}"], title),
            blank,
            *entries,
        ]
    # Prose straight after a bullet would read as part of it.
    blocks[at:at] = new + [blank] * bool(blocks[at:] and _words(blocks[at].lines))


def _drop_if_empty(page: Page, title: str) -> None:
    span = _span(page, title)
    if span and not any(_words(block.lines) for block in page.blocks[span[0] + 1 : span[1]]):
        del page.blocks[span[0] : span[1]]
