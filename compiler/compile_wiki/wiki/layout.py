"""Which page each topic is on, and each page's name, title and description."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from compile_wiki.core.learning import GENERAL, topic_name
from compile_wiki.core.project import Project
from compile_wiki.store import Store
from compile_wiki.store.pages import Summary
from compile_wiki.wiki.description import found_in, from_entries

PROFILE_PAGE = "user_profile"
OWN_PAGE_AT = 3  # A topic with fewer entries stays on the general page.


def page_name(topic: str) -> str:
    return f"wiki_{topic}"


def topic_of(name: str) -> str:
    return GENERAL if name == PROFILE_PAGE else topic_name(name.removeprefix("wiki_"))


def title_of(name: str) -> str:
    return "User profile" if name == PROFILE_PAGE else topic_of(name).replace("-", " ").capitalize()


def description_of(name: str, summary: Summary) -> str:
    if name == PROFILE_PAGE:
        return "Who the user is and how they work, in every project"
    # Claude Code ends frontmatter at any `---`, and shows descriptions to the model among tags of its own.
    words = re.sub(r"-{3,}", "—", re.sub(r"[<>\ufffe\uffff]", "", summary.description)).strip()
    if topic_of(name) == GENERAL:
        return words or "What we learned on topics that have no page of their own"
    return words or f"What we learned about {title_of(name).lower()}"


def summary_to_show(store: Store, topic: str) -> Summary:
    """The topic's summary, less a description that was written from an entry that now waits or is retired."""
    summary = store.pages.summary(topic)
    covered = filter(None, map(store.learnings.get, summary.covers))
    if any(one.status in ("proposed", "retired") for one in covered):
        return Summary(sentences=summary.sentences, seen=summary.seen)
    return summary


def summary_of_page(store: Store, name: str, changed: set[str] | None = None) -> Summary:
    """Where no model has described the page, its entries do. `changed` names the topics to describe anew."""
    topic = topic_of(name)
    summary = summary_to_show(store, topic)
    if summary.description or topic == GENERAL:
        return summary
    head = store.pages.head(name)
    if changed is not None and topic not in changed and (description := found_in(head)):
        return replace(summary, description=description)
    # Neither an upgrade nor an import rewrites a head, so a stock description stays until an entry changes.
    is_stock = description_of(name, Summary()) in head
    if not is_stock or any(
        step.after.topic == topic and step.kind != "import" for step in store.learnings.unpublished()
    ):
        summary.description = from_entries(store, topic)
    return summary


def layout(project: Project, store: Store) -> dict[str, list[str]]:
    """Each page's topics. A topic that has a page keeps it, so that entries do not move back and forth."""
    existing = {topic_of(name): name for name in sorted(store.pages.names(), reverse=True)}
    copies = store.state.copies  # They are not ours to write over.
    pages: dict[str, list[str]] = defaultdict(list)
    for topic, (count, _) in sorted(store.learnings.topics().items()):
        needs_page = count >= OWN_PAGE_AT and page_name(topic) not in copies
        home = topic if needs_page or topic in existing else GENERAL
        pages[PROFILE_PAGE if project.is_profile else existing.get(home, page_name(home))].append(topic)
    return dict(pages)


def page_paths(project: Project, store: Store) -> dict[str, Path]:
    """For each topic, the file of its page."""
    pages = layout(project, store)
    return {topic: project.wiki / f"{name}.md" for name, topics in pages.items() for topic in topics}
