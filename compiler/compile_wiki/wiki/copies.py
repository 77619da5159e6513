"""Tell a copy of a page, such as a backup or a sync tool's conflict file, from a new or renamed page.

What is in the file decides, since every tool names its copies in a way of its own.
"""

import re

from compile_wiki.core.learning import GENERAL, fingerprint
from compile_wiki.store import Store
from compile_wiki.wiki.layout import page_name
from compile_wiki.wiki.page import Entry, Page, parse

IS_A_COPY = (
    "{name}.md looks like a copy of {original}.md, and is not read. Move what you want from it to that page. "
    "To make it a page of its own, take out the entries that it was copied with."
)


def set_aside(store: Store, texts: dict[str, str]) -> list[str]:
    """Take the copies out of `texts`, and return a notice for each one that is new or has changed."""
    baselines = {name: record.baseline for name, record in store.pages.all().items()}
    new_names = texts.keys() - baselines.keys() - {page_name(GENERAL)}
    copies, notices = {}, []
    # A copy's name is longer than its page's, so the page comes first even when the store knows neither.
    for name in sorted(new_names, key=lambda name: (len(name), name)):
        new_names.remove(name)
        version = fingerprint(texts[name])
        if store.state.copies.get(name) != version:
            others = {other: text for other, text in texts.items() if other not in {name, *new_names}}
            original = _original_of(store, name, parse(texts[name]), baselines, others)
            if not original:
                continue
            notices.append(IS_A_COPY.format(name=name, original=original))
        copies[name] = version
        del texts[name]
    store.state.copies = copies
    return notices


def _original_of(store: Store, name: str, page: Page, before: dict[str, str], now: dict[str, str]) -> str:
    """The page that this new file is a copy of, or "". `before` and `now` are the other pages' texts."""
    ids = _ids(page)
    if not ids:
        return ""
    was_listed, is_listed = "".join(before.values()), "".join(now.values())
    left_over = [entry for entry in page.entries if _is_left_over(store, entry, was_listed, is_listed)]
    named = re.search(r"""(?m)^name:[ "']*(wiki_[\w.-]+)""", page.frontmatter)
    if left_over and named and named[1] != name:
        return named[1]
    for other, text in sorted((now | before).items(), reverse=True):
        original = parse(text)
        if left_over and _title(page) and _title(page) == _title(original):
            return other
        if name.startswith(f"{other}.") and ids & _ids(original):
            return other  # Even if the page itself is gone: it was moved aside.
        is_much_the_same = ids == _ids(original) or 2 * len(left_over) > len(page.entries)
        if name.startswith(other) and other in now and is_much_the_same:
            return other
    return ""


def _is_left_over(store: Store, entry: Entry, was_listed: str, is_listed: str) -> bool:
    """Whether the entry came along with a copy, rather than being moved here or written here."""
    if not entry.id:
        return False
    learning = store.learnings.get(entry.id)
    if learning and not store.learnings.worded(entry.statement):
        return False  # Its line was the model for a new entry.
    if entry.id in is_listed or store.erased.holds(entry.statement):
        return True
    return learning is not None and learning.status != "active" and entry.id not in was_listed


def _ids(page: Page) -> set[str]:
    return {entry.id for entry in page.entries if entry.id}


def _title(page: Page) -> str:
    return next((line.strip() for line in page.intro if line.startswith("# ")), "")
