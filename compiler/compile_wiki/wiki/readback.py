"""Read people's edits back: compare each page with what we last saw of it."""

import os
import re
import time
from dataclasses import replace
from pathlib import Path

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import draft_of, read_text
from compile_wiki.core.project import Project
from compile_wiki.hook.identity import branch_of
from compile_wiki.store import Store
from compile_wiki.store.pages import PageRecord
from compile_wiki.wiki import article, copies
from compile_wiki.wiki.edits import EditReader
from compile_wiki.wiki.history import History
from compile_wiki.wiki.layout import PROFILE_PAGE, topic_of
from compile_wiki.wiki.page import parse

PAGE_WAS_LOST = "{name}.md was missing or empty, and is restored. Delete entries to retire them."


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
    with store.learnings.change("edit"):
        _follow_changes_of_case(store, records, files)
        notices = copies.set_aside(store, texts)
        switched = _note_switch(store, history)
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
            unedited = [text for name, text in texts.items() if name not in edited]
            reader = EditReader(project, store, history, unedited)
            notices += reader.read([(record, texts[name]) for name, record in edited.items()], switched)
        for name, record in edited.items():
            if not switched:
                article.give_up_edited(store, topic_of(name), record, texts[name])
                article.note_citations(store, record, texts[name])
            store.pages.save(replace(record, baseline=texts[name], made_from=""))
        for name, record in records.items():
            if record.baseline and name not in texts and not _was_renamed(record, texts):
                notices.append(PAGE_WAS_LOST.format(name=name))
        store.state.read_back_at = started
    return notices


def _note_switch(store: Store, history: History) -> bool:
    """Whether these pages come from another branch or folder than the last ones, and so may be older."""
    state = store.state
    branch = branch_of(history.enclosing) if history.enclosing else ""
    read_from = f"{history.git_dir} {history.branch()}"
    switched = state.wiki_branch not in (None, branch)
    if state.wiki_head and state.read_from != read_from and not history.contains(state.wiki_head):
        switched = True
    state.wiki_branch, state.read_from = branch, read_from
    return switched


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
    """Work out whether a write finished. Its draft was made first, so a missing draft became the page."""
    if record.intended is not None and text != record.baseline and not draft_of(path.resolve()).exists():
        record.baseline = record.intended
    record.intended, record.made_from = None, ""


def _was_renamed(record: PageRecord, texts: dict[str, str]) -> bool:
    entries, everything = parse(record.baseline).entries, "".join(texts.values())
    return bool(entries) and all(entry.id in everything for entry in entries)
