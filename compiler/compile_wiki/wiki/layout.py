"""Which topics go on which page."""

from collections import defaultdict
from pathlib import Path

from compile_wiki.core.learning import GENERAL
from compile_wiki.core.project import Project
from compile_wiki.store import Store
from compile_wiki.wiki.render import PROFILE_PAGE, page_name, topic_of

OWN_PAGE_AT = 3


def layout(project: Project, store: Store) -> dict[str, list[str]]:
    """Each page's topics. A topic that has a page keeps it, so that entries do not move back and forth."""
    existing = {topic_of(name): name for name in sorted(store.pages.names(), reverse=True)}
    pages: dict[str, list[str]] = defaultdict(list)
    for topic, (count, _) in sorted(store.learnings.topics().items()):
        home = topic if count >= OWN_PAGE_AT or topic in existing else GENERAL
        pages[PROFILE_PAGE if project.is_profile else existing.get(home, page_name(home))].append(topic)
    return dict(pages)


def page_paths(project: Project, store: Store) -> dict[str, Path]:
    """For each topic, the file of its page."""
    pages = layout(project, store)
    return {topic: project.wiki / f"{name}.md" for name, topics in pages.items() for topic in topics}
