"""What a checkout's folder adds to the user's own learnings, in the forms that hooks and search read.

A view is a small store and snapshot of its own, made from the folder. So a branch switch changes
the view, and never the user's pages.
"""

import json
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from compile_wiki.agents import hooks
from compile_wiki.core.files import write_text
from compile_wiki.core.learning import Learning
from compile_wiki.core.project import Project, TeamView
from compile_wiki.core.text.redact import Redactor
from compile_wiki.delivery import context, recall
from compile_wiki.hook.identity import git_dir_of
from compile_wiki.hook.shared.snapshot import FILE, FORMAT, Snapshot, stamp
from compile_wiki.hook.shared.team import DECLINED, EVERYTHING, FOLDER, TRIED, VIEWS, entry_files, words_of
from compile_wiki.hook.switches import CONFIG
from compile_wiki.reconcile.rules import gist
from compile_wiki.store import Store, open_store
from compile_wiki.team import changes, commits, duplicates
from compile_wiki.team.entry import is_rule
from compile_wiki.team.folder import Folder, read

INSTRUCTIONS = ("CLAUDE.md", "AGENTS.md")


@dataclass
class Checkout:
    view: TeamView
    refs: dict[str, list[int] | None]  # Stamps that change when the default branch moves.
    folder: Folder


def take_in(project: Project, store: Store) -> list[Checkout]:
    """Read the folder of each checkout in use, and let what the team merged change the user's entries."""
    views = _views(project, store)
    if not views:
        return []
    folders = [read(view.checkout, Redactor(project.settings.redact)) for view in views]
    needs_review = project.settings.review == "required"
    with store.learnings.change("edit"):
        for folder in folders:
            changes.track(store, folder)
        refs = commits.default_refs(project.root) if needs_review or store.shared.all() else {}
        stamps = _stamps(_files_behind(project, refs))
        merged = commits.merged(views[0].checkout, refs.values())
        if needs_review:
            for folder in folders:
                new = _new_entries(project, store, folder)
                # With no default branch, as outside git, there is no merge to wait for.
                changes.propose(store, [e for e in new if not refs or (e.id in merged and merged[e.id].blob)])
        changes.take(views[0], store, merged)
    return [Checkout(view, stamps, folder) for view, folder in zip(views, folders, strict=True)]


def _files_behind(project: Project, refs: Iterable[str]) -> list[Path]:
    """The files of which one changes when one of these refs moves, however git stores them."""
    git_dir = Path(git_dir_of(str(project.root))) if (project.root / ".git").exists() else project.root
    return [git_dir / name for name in (*refs, "logs/HEAD", "packed-refs", "reftable/tables.list")]


def _views(project: Project, store: Store) -> list[TeamView]:
    if project.is_profile:
        return []
    current = project.team()
    is_used = current.folder.exists() or entry_files(str(current.checkout)) or store.shared.all()
    views = [current] if is_used and current.checkout.is_dir() else []
    for folder in project.folder.glob(f"{VIEWS}/*"):
        if folder != current.folder and (checkout := Snapshot(str(folder)).data.get("checkout")):
            if Path(checkout).is_dir():
                views.append(replace(current, worktree=Path(checkout)))
            else:
                shutil.rmtree(folder, ignore_errors=True)
    return views


def write(project: Project, store: Store, checkout: Checkout) -> None:
    view, folder = checkout.view, checkout.folder
    instructions = [view.checkout / name for name in INSTRUCTIONS]
    watched = _stamps([project.home / CONFIG, project.folder / FILE, *instructions])
    new_entries = [] if project.settings.review == "required" else _new_entries(project, store, folder)
    with open_store(view) as own:
        with own.db.transaction():
            _replace_all(own, new_entries)
            own.state.team_files = {
                entry.id: str(view.checkout / FOLDER / name)
                for name, entry in folder.entries.items()
                if not changes.is_purged(store, entry)  # Its name has its words.
            }
        recall.update(view, own, _for_hooks, "")
    # The team's rules rank as rules do, though they are not the user's words.
    ranked = [replace(entry, trust="user") if is_rule(entry) else entry for entry in new_entries]
    files = hooks.loaded_by_all(project)
    loaded = [view.checkout / path.name if path.parent == project.root else path for path in files]
    chosen = context.choose(ranked, "", loaded, view.checkout)
    names = {entry.id: name for name, entry in folder.entries.items()}
    if _awaits_a_merge(store, folder) or (folder.entries and project.settings.review == "required"):
        watched |= checkout.refs
    data = {
        "format": FORMAT,
        "fixes_checked": True,
        "checkout": str(view.checkout),
        "files": folder.stamps,
        "watched": watched,
        "entries": [{**_for_hooks(entry), "file": names[entry.id]} for entry in chosen],
        "problems": folder.problems,
    }
    write_text(view.folder / FILE, json.dumps(data))
    (view.folder / TRIED).unlink(missing_ok=True)


def guarded(project: Project, store: Store, checkout: Checkout) -> list[Learning]:
    """The team's entries that have guards, and that sessions are told."""
    if project.settings.review == "required" or not any(e.guards for e in checkout.folder.entries.values()):
        return []
    return [entry for entry in _new_entries(project, store, checkout.folder) if entry.guards]


def write_declined(project: Project, store: Store) -> None:
    """List what a hook must not read straight from the folder: ids, and words.

    Of a purged entry we have only hashes, which hooks cannot work out. Then every file waits for the worker.
    """
    unused = store.learnings.all("proposed", "retired", "superseded")
    lines = [text for one in unused for text in (one.id, words_of(context.line(one)))]
    write_text(project.folder / DECLINED, EVERYTHING if store.erased.hashes() else "\n".join(lines))


def _new_entries(project: Project, store: Store, folder: Folder) -> list[Learning]:
    """Each lesson once, less those that the user already has or has turned down."""
    if not folder.entries:
        return []
    with open_store(project.profile(), create=False) as profile:
        own = [one for one in store.learnings.all() + profile.learnings.all() if one.status != "archived"]
    ids = {one.id for one in own if one.status != "proposed" or one.origin != "team"}
    decided = [
        one
        for one in own
        if one.status != "proposed" and one.origin != "wording" and one.note != changes.REMOVED
    ]
    said = {gist(one.text()) for one in decided}
    new_entries = [
        entry
        for entry in distinct(list(folder.entries.values()))
        if entry.id not in ids and gist(entry.text()) not in said and not changes.is_purged(store, entry)
    ]
    return duplicates.leave_out_repeats(new_entries, decided, store)


def distinct(entries: list[Learning]) -> list[Learning]:
    """The best of each lesson's versions, best first."""
    best: dict[str, Learning] = {}
    for entry in sorted(entries, key=lambda entry: (-entry.score(""), entry.id)):
        best.setdefault(gist(entry.text()), entry)
    return list(best.values())


def _replace_all(store: Store, entries: list[Learning]) -> None:
    before = {entry.id: entry for entry in store.learnings.all("active")}
    for entry in entries:
        old = before.pop(entry.id, entry)
        store.learnings.save(replace(entry, said_at=old.said_at, first_said_at=old.first_said_at))
    for old in before.values():
        store.learnings.save(replace(old, status="archived"))


def _awaits_a_merge(store: Store, folder: Folder) -> bool:
    """Whether a merge could change one of the user's entries with no change to the files."""
    versions = {entry.id: changes.version(entry) for entry in folder.entries.values()}
    return any(
        (file.written or versions.get(id, "") != file.committed)
        and (own := store.learnings.get(id))
        and own.status == "active"
        for id, file in store.shared.all().items()
    )


def _for_hooks(entry: Learning) -> dict[str, Any]:
    return {"id": entry.id, "line": context.line(entry), "topic": "", "block": "", "rule": is_rule(entry)}


def _stamps(paths: list[Path]) -> dict[str, list[int] | None]:
    return {str(path): stamp(str(path)) for path in paths}
