"""Take in what the team merged, for the entries that are in this person's store too."""

from dataclasses import replace

from compile_wiki.core.learning import Learning, fingerprint
from compile_wiki.core.project import Project
from compile_wiki.core.text.dates import timestamp
from compile_wiki.core.text.redact import Redactor
from compile_wiki.reconcile.rules import gist
from compile_wiki.reconcile.status import NEEDS_REVIEW, close, reopen, reword
from compile_wiki.store import Store, open_store
from compile_wiki.store.pages import SharedFile
from compile_wiki.team import commits
from compile_wiki.team.folder import Folder, redacted

REMOVED = "the team removed it"


def version(entry: Learning) -> str:
    """Only the words count, so that neither a formatter nor a rising importance makes a new version."""
    return fingerprint(entry.statement, entry.why, entry.fix)


def track(store: Store, folder: Folder) -> None:
    """Start to follow the files whose entries are in the user's store."""
    known = store.shared.all()
    for entry in folder.entries.values():
        if entry.id not in known and (own := store.learnings.get(entry.id)):
            store.shared.save(SharedFile(entry.id, version(own)))


def take(project: Project, store: Store, merged: dict[str, commits.Committed]) -> None:
    """Follow the default branch, also when it is reset. Whatever else is checked out changes nothing."""
    known = store.shared.all()
    changed = {
        id: file
        for id, file in merged.items()
        if id in known and (file.blob != known[id].blob or not known[id].age)
    }
    entries = commits.entries(project.checkout, list(changed.values()))
    redact, notices = Redactor(project.settings.redact), []
    for (id, file), entry in zip(changed.items(), entries, strict=True):
        record, own = known[id], store.learnings.get(id)
        if own and own.guards and own.reviewed:
            notices += _keep_guarded(record, own, entry if file.blob else None)
        elif own and not file.blob:
            notices += _take_removal(store, record, own)
        elif own and entry:
            notices += _take_words(store, record, own, redacted(entry, redact))
        store.shared.save(replace(record, blob=file.blob, age=file.age))
    store.set_notices(notices)


def _keep_guarded(record: SharedFile, own: Learning, entry: Learning | None) -> list[str]:
    """A repository's files must not end a person's guard, nor change the rule that it gives as its reason."""
    words = version(entry) if entry else ""
    if record.knows(words) or words == version(own):
        record.note_committed(words)
        return []
    return [f"The team changed or removed {own.id}. Yours stays as it is, since it has a guard."]


def _take_removal(store: Store, record: SharedFile, own: Learning) -> list[str]:
    is_ours = "" in record.written
    record.committed, record.written = "", []
    if is_ours or own.status not in ("active", "proposed", "archived"):
        return []
    own.pinned = False
    close(store.learnings, own, "retired", timestamp(), note=REMOVED)
    return [f"The team removed {own.id}, so it is retired. `compile-wiki restore {own.id}` keeps it for you."]


def _take_words(store: Store, record: SharedFile, own: Learning, entry: Learning) -> list[str]:
    words = version(entry)
    if own.note == REMOVED:
        reopen(own)
    elif record.knows(words) or words == version(own):
        record.note_committed(words)
        return []
    elif own.status in ("retired", "superseded") or store.erased.holds(entry.statement):
        return []  # The user dropped it. The record is not updated, so `share` leaves the file alone.
    record.committed, record.written = words, []
    reword(store.learnings, own, entry.statement, entry.said_at)
    # These are no longer the user's words, so they lose what the user's words had earned.
    own.pinned = own.reviewed = own.own_words = False
    for name in ("why", "fix", "kind", "files", "importance", "trust", "said_at"):
        setattr(own, name, getattr(entry, name))
    if earlier := _as_it_last_stood(store, own.id, words):  # A change that is taken back costs nothing.
        for name in ("pinned", "reviewed", "own_words", "trust"):
            setattr(own, name, getattr(earlier, name))
    store.learnings.save(own)
    return [f"The team changed {own.id}. See `compile-wiki diff`."]


def _as_it_last_stood(store: Store, id: str, words: str) -> Learning | None:
    """The entry when it last was active with these words."""
    past = [step.after for step in store.learnings.history(id)]
    return next((one for one in reversed(past) if one.status == "active" and version(one) == words), None)


def keep_out(store: Store, versions: list[Learning]) -> None:
    """For a purge: leave the hashes by which the entry is known in the team's folder."""
    for one in versions:
        store.erased.add(one.id)
        store.erased.add(gist(one.text()))
        if one.origin == "team":
            store.shared.save(SharedFile(one.id))  # Its file is not ours, so `share` must leave it.


def is_purged(store: Store, entry: Learning) -> bool:
    """Whether the user purged this entry, in these words or in others."""
    return any(map(store.erased.holds, (entry.id, entry.statement, gist(entry.text()))))


def propose(store: Store, entries: list[Learning]) -> None:
    """With review required, the team's entries wait in the user's own store like everything else."""
    for entry in entries:
        if not store.learnings.get(entry.id):
            _copy(store, replace(entry, status="proposed", note=f"it is the team's, and {NEEDS_REVIEW}"))


def only_the_teams(project: Project, store: Store, id: str) -> Learning | None:
    """The team's entry with this id, unless the user's store has one."""
    with open_store(project.team(), create=False) as view:
        entry = view.learnings.get(id.strip().lower())
    return entry if entry and entry.status == "active" and not store.learnings.get(entry.id) else None


def adopt(project: Project, store: Store, id: str) -> None:
    """If the id is a team entry's, copy it, so that the user's decision about it has somewhere to live."""
    if entry := only_the_teams(project, store, id):
        _copy(store, replace(entry, status="archived"))


def _copy(store: Store, entry: Learning) -> None:
    store.learnings.save(entry)
    store.shared.save(SharedFile(entry.id, version(entry)))
