"""Find what each new remark or entry should be read with: its subject."""

from dataclasses import dataclass

from compile_wiki.core.learning import Learning, Remark
from compile_wiki.core.text.similarity import overlap
from compile_wiki.hook.shared.keywords import content_words
from compile_wiki.index.chroma import Index
from compile_wiki.reconcile import policy
from compile_wiki.reconcile.neighbours import MIN_COSINE, MIN_OVERLAP
from compile_wiki.reconcile.status import IN_USE, MERGED, successor
from compile_wiki.reflect.closeness import Closeness
from compile_wiki.store import Store
from compile_wiki.store.documents import Type

Note = Learning | Remark

SEARCHED: list[Type] = ["learning", "remark"]
DEPTH = 12
MOST_RELATED = 8


@dataclass
class Subject:
    new: Note
    related: list[Note]  # The closest first.
    instructions: list[str]  # The lines of the instruction files that may say the same.

    def notes(self) -> list[Note]:
        return [self.new, *self.related]


def subjects_of(ids: list[str], store: Store, index: Index, instructions: list[str]) -> list[Subject]:
    """The subjects that are worth a call, ordered so that those with notes in common follow each other."""
    # Sorted, so that a request does not depend on which extraction ended first, and the cache can answer it.
    new = [note for id in sorted(ids) if (note := _stored(store, id)) and _is_open(note)]
    vectors = index.embed([note.text() for note in new])
    nearest = [[] for _ in new] if vectors is None else index.nearest(vectors, SEARCHED, DEPTH)
    said = Closeness(index).repeated_lines([note.text() for note in new], instructions)
    subjects = {}
    for note, hits, lines in zip(new, nearest, said, strict=True):
        related = _related(store, note, {document.id: cosine for document, cosine in hits})
        # One session cannot tell a habit from a one-off, and extraction has already read it as a whole.
        sessions = set().union(*(sessions_of(store, one) for one in [note, *related]))
        replaced = _replaced_by(store, note)
        may_be_a_copy = lines and isinstance(note, Learning) and note.trust != "user"
        may_be_outdated = replaced or note.id in store.state.changed_in_code
        if may_be_a_copy or may_be_outdated or (related and len(sessions) != 1):
            subjects[note.id] = Subject(note, replaced + related, lines if may_be_a_copy else lines[:1])
    return _in_order(subjects)


def sessions_of(store: Store, note: Note) -> set[str]:
    """A learning with no quote, such as one that a person typed on a page, counts as a session of its own."""
    if isinstance(note, Remark):
        return {note.evidence.session}
    return {seen.session for seen in store.learnings.evidence(note.id)} or {note.id}


def _stored(store: Store, id: str) -> Note | None:
    return store.learnings.get(id) or store.remarks.get(id)


def _is_open(note: Note) -> bool:
    if isinstance(note, Remark):
        return not note.learning
    return note.status in IN_USE and not policy.is_routine_fix(note)


def _replaced_by(store: Store, note: Note) -> list[Note]:
    """The entries that this one reversed. Part of each may still hold."""
    replaced = store.learnings.replaced_by(note.id)
    losers: list[Note] = [old for old in replaced if old.origin != "wording" and old.note != MERGED]
    return losers[-2:]


def _related(store: Store, note: Note, cosines: dict[str, float]) -> list[Note]:
    terms = content_words(note.text())
    matches = {found.id for type in SEARCHED for found, _ in store.documents.matching(terms, type, DEPTH)}
    scored = []
    for id in matches.union(cosines):
        if other := _stored(store, id):
            cosine, shared = cosines.get(id, 0), overlap(note.text(), other.text())
            if cosine >= MIN_COSINE or shared >= MIN_OVERLAP * (2 if cosines else 1):
                scored.append((-round(cosine + shared / 2, 3), id, other))
    related = {shown.id: shown for *_, other in sorted(scored) for shown in _as_shown(store, other)}
    related.pop(note.id, None)
    return list(related.values())[:MOST_RELATED]


def _as_shown(store: Store, note: Note) -> list[Note]:
    """What stands for the note today. What the user rejected or reworded is shown too, as a warning."""
    if isinstance(note, Learning):
        learning = note
    elif note.learning:
        learning = store.learnings.require(note.learning)
    else:
        return [note]
    if policy.is_routine_fix(learning):
        return []
    if learning.status in (*IN_USE, "retired"):
        return [learning]
    later = successor(store.learnings, learning)
    if later and later.own_words and learning.origin == "wording":
        return [later, learning]
    return [later] if later else []


def _in_order(subjects: dict[str, Subject]) -> list[Subject]:
    """Each subject is followed by those of its related notes, the closest first, and then by theirs."""
    ordered: list[Subject] = []
    for id in list(subjects):
        waiting = [id]
        while waiting:
            if subject := subjects.pop(waiting.pop(0), None):
                ordered.append(subject)
                waiting += [note.id for note in subject.related[:3]]
    return ordered
