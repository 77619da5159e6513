"""Write the pages whose learnings have changed, and commit them."""

from collections import Counter
from pathlib import Path

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import draft_of, put_in_place, read_text, saved_like, write_draft
from compile_wiki.core.learning import GENERAL, fingerprint
from compile_wiki.core.project import Project
from compile_wiki.core.templates import Template
from compile_wiki.core.text.markdown import escape
from compile_wiki.store import Store
from compile_wiki.store.learnings import Step
from compile_wiki.store.pages import PageRecord, Summary
from compile_wiki.wiki import article, memory_index
from compile_wiki.wiki.history import History
from compile_wiki.wiki.layout import description_of, layout, page_name, summary_of_page, title_of
from compile_wiki.wiki.page import Entry, parse
from compile_wiki.wiki.render import Renderer

OTHERS_EDITS = "Record edits made outside compile-wiki"
ACTIONS = {"upkeep": "Tidy", "import": "Import", "undo": "Undo", "compile": "Compile", "sync": "Sync"}


class EditedMeanwhile(Exception):
    """A page changed after its edits were read back. It was not overwritten."""


def write_and_commit(project: Project, store: Store, history: History) -> None:
    pages, records, topics = layout(project, store), store.pages.all(), store.learnings.topics()
    steps = store.learnings.unpublished()
    if not pages and not records and not steps:
        return
    project.claim_wiki()
    # After a crash, pages that we wrote and did not commit are not the work of others.
    unfinished = store.state.uncommitted
    history.commit(OTHERS_EDITS, leave=tuple(unfinished))

    renderer = Renderer(project)
    style = renderer.entry_template.version
    restyle = store.state.entry_template not in ("", style)
    moving = _leaving_general(store, records, pages)
    changed = {one.topic for step in steps for one in (step.before, step.after) if one}
    summaries = {name: summary_of_page(store, name, changed) for name in {*pages, *records}}
    # The general page comes last, so that no crash finds a moving entry's notes on neither page.
    for name in sorted({*pages, *records}, key=lambda name: (name == page_name(GENERAL), name)):
        record, path = records.get(name, PageRecord(name)), project.wiki / f"{name}.md"
        prose = renderer.article(store, name, set(pages))
        head = renderer.head(name, summaries[name], set(pages), prose)
        made_from = fingerprint(style, head, str([(topic, topics[topic]) for topic in pages.get(name, [])]))
        if made_from == record.made_from and path.exists() and read_text(path) == record.baseline:
            continue
        learnings = store.learnings.active_in(pages.get(name, []))
        for paragraph in filter(article.cited_in, article.paragraphs(parse(head).intro)):
            store.pages.note_written(article.key_of(paragraph))
        text = renderer.page(store, record, head, learnings, moving, restyle)
        if not learnings and text.split() == head.split():
            text = ""  # Nothing is lost if the page is removed.
        unfinished = sorted({*unfinished, path.name, memory_index.FILE})
        store.state.uncommitted = unfinished
        _write(store, record, path, text)
        if record.baseline:
            record.head, record.made_from = head, made_from
            store.pages.save(record)
        else:
            store.pages.remove(name)
    if not project.is_profile:
        sizes = {name: sum(topics[topic][0] for topic in own) for name, own in pages.items()}
        largest_first = sorted(sizes, key=lambda name: (-sizes[name], name))
        _update_index(project, store, {name: summaries[name] for name in largest_first})

    commit = history.commit(commit_message(steps))
    if unfinished and not commit:
        commit = history.head()
    with store.db.transaction():
        store.learnings.mark_published(commit)
        store.state.uncommitted = []
        store.state.entry_template = style
        store.state.wiki_head = commit or history.head()


def _leaving_general(
    store: Store, records: dict[str, PageRecord], pages: dict[str, list[str]]
) -> dict[str, Entry]:
    """The entries whose topic now has a page of its own."""
    general = page_name(GENERAL)
    if general not in records:
        return {}
    return {
        entry.id: entry
        for entry in parse(records[general].baseline).entries
        if (learning := store.learnings.get(entry.id))
        and learning.status == "active"
        and learning.topic not in pages.get(general, [])
    }


def _write(store: Store, record: PageRecord, path: Path, text: str) -> None:
    """Replace the page, or remove it if the text is empty, unless someone has just changed it."""
    path = path.resolve()
    draft = draft_of(path)
    if _on_disk(path) == text:
        draft.unlink(missing_ok=True)
    else:
        write_draft(path, saved_like(path, text), draft)
        record.intended = text
        store.pages.save(record)
        if _on_disk(path) not in (record.baseline, ""):
            raise EditedMeanwhile
        put_in_place(draft, path)
    if not text:
        path.unlink(missing_ok=True)
    record.baseline, record.intended = text, None


def _on_disk(path: Path) -> str:
    text = read_text(path) if path.exists() else ""
    return text if text.strip() else ""


def _update_index(project: Project, store: Store, summaries: dict[str, Summary]) -> None:
    pages = []
    for name, summary in summaries.items():
        description = description_of(name, summary)
        pages.append({"name": name, "title": title_of(name), "description": description})
    template = Template.of(project, "index")
    try:
        memory_index.update(project.wiki / memory_index.FILE, pages, template)
        if project.wiki_is_in_other_config_dir:
            memory_index.redirect(project.memory_folder / memory_index.FILE, project.wiki / memory_index.FILE)
        store.set_problem("index", None)
    except CompileWikiError as error:
        store.set_problem("index", str(error))


def _changes_a_page(step: Step) -> bool:
    was_active = step.before is not None and step.before.status == "active"
    return (was_active or step.after.status == "active") and step.verb not in ("confirmed", "updated")


def commit_message(steps: list[Step]) -> str:
    shown = [step for step in steps if _changes_a_page(step)]
    if not shown:
        return "Update the pages"
    action = ACTIONS.get(shown[-1].kind, "Edit")
    counts = ", ".join(f"{count} {verb}" for verb, count in Counter(step.verb for step in shown).items())
    lines = [f"- {step.verb} {step.after.id}: {escape(step.after.statement)}" for step in shown]
    return "\n".join([f"{action}: {counts}", "", *lines])
