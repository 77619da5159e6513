"""Carry changes between one project's store and the ledger."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from compile_wiki.actions.erase.learning import purge
from compile_wiki.core.learning import Learning, looks_like_id
from compile_wiki.core.project import Project
from compile_wiki.core.text.dates import timestamp
from compile_wiki.core.text.redact import Redactor
from compile_wiki.pipeline import publish
from compile_wiki.reconcile import policy
from compile_wiki.reconcile.redate import DATES
from compile_wiki.reconcile.status import NEEDS_REVIEW
from compile_wiki.store import Store
from compile_wiki.store.learnings import Step
from compile_wiki.sync.changes import PARTS, Change, cleaned, merged, winner
from compile_wiki.sync.ledger import Ledger


@dataclass
class Progress:
    """How far a store has come. It is saved in the store, along with the changes that it counts."""

    between: list[str]  # The ledger's machine and the project's name. With others, it starts again.
    revision: int = 0  # This and `change` say what has been collected from the store.
    change: int = 0
    row: int = 0  # This and `purged_row` say what has been taken from the ledger.
    purged_row: int = 0
    seen: dict[str, int] = field(default_factory=dict)
    to_compare: list[str] = field(default_factory=list)  # Ids that came, and may conflict with others.


class Replica:
    def __init__(self, project: Project, name: str, store: Store, ledger: Ledger) -> None:
        self.project, self.name, self.store, self.ledger = project, name, store, ledger
        self.redact = Redactor(project.settings.redact)
        self.problems: list[str] = []
        between, saved = [ledger.machine, name], store.state.sync_progress
        self.progress = Progress(**saved) if saved.get("between") == between else Progress(between)
        self.identity = store.state.identity
        self.writer = ledger.writer(self.identity)

    def save_progress(self) -> None:
        self.store.state.sync_progress = vars(self.progress)

    def collect(self) -> None:
        """Put the store's own changes in the ledger. After a kill, a second try finds no difference."""
        learnings, progress = self.store.learnings, self.progress
        with self.store.db.transaction():
            with self.ledger.db:
                self.ledger.note_root(self.identity, self.project.root)
                if purged := self.store.state.purged_unsynced:
                    self._add(Change(self.name, self.writer, 0, purged=purged))
                revision = learnings.revision()
                for learning in learnings.changed_since(progress.revision):
                    try:
                        self._collect(cleaned(learning, self.redact))
                    except ValueError as error:
                        self.problems.append(f"Sync left out {learning.id} of {self.project.root}: {error}.")
            self.store.state.purged_unsynced = []
            progress.revision, progress.change = revision, learnings.last_change()
            self.save_progress()

    def _add(self, change: Change) -> None:
        change.number = self.ledger.next_number(self.name, self.identity)
        self.ledger.add(change, self.ledger.log, made_here=self.identity)

    def _collect(self, learning: Learning) -> None:
        known = self.ledger.known_versions(self.name, learning.id, self.identity, self.progress.row)
        history = self.store.learnings.history(learning.id)
        steps = [step for step in history if step.change > self.progress.change]
        before = cleaned(merged(known), self.redact) if known else None
        if before and before.status == "active" and learning.note == NEEDS_REVIEW:
            learning = replace(learning, status="active", note=before.note)  # That is this machine's setting.
        is_from_page = [(step.kind, step.before) for step in steps] == [("edit", None)]
        if not before and is_from_page and self.ledger.versions(self.name, learning.id):
            return  # The store was lost, and the ledger knows more than the page did.
        parts = [part for part in PARTS if not before or _differs(part, before, learning, steps)]
        if not parts:
            return
        if any(step.is_by_hand for step in steps):
            parts.append("status")  # Whoever pins or edits a learning also wants it to stand.
        stamps = {}
        for part in parts:
            last = winner(known, part).stamps.get(part) if known else None
            stamps[part] = _stamp(part, last or policy.Stamp(), before, learning, steps)
        self._add(Change(self.name, self.writer, 0, self.progress.seen, learning, stamps))

    def take_purges(self) -> None:
        for row, mark in self.ledger.purged_after(self.name, self.progress.purged_row):
            if not looks_like_id(mark):
                self.store.erased.add_hash(mark)
            elif self.store.learnings.get(mark):
                purge(self.project, mark)
            self.progress.purged_row = row
            self.save_progress()

    def take_news(self) -> int:
        """Return how many learnings changed. The pages are not written yet."""
        progress, learnings = self.progress, self.store.learnings
        if not self.ledger.news(self.name, self.identity, progress.row):
            progress.row = self.ledger.last_row()
            self.save_progress()
            return 0
        # Whatever was edited up to this moment has to be in the ledger before it is merged.
        with publish.editing(self.project, self.store, "sync", then_publish=False):
            self.collect()
            news = self.ledger.news(self.name, self.identity, progress.row)
            for change in news:
                progress.seen[change.writer] = max(change.number, progress.seen.get(change.writer, 0))
            ids = dict.fromkeys(change.learning.id for change in news if change.learning)
            for id in ids:
                self._take(id)
            changed = learnings.changed_since(progress.revision)
            progress.to_compare = list(dict.fromkeys([*progress.to_compare, *ids]))
            progress.revision, progress.change = learnings.revision(), learnings.last_change()
            progress.row = self.ledger.last_row()
            self.save_progress()
        return len(changed)

    def _take(self, id: str) -> None:
        learning = cleaned(merged(self.ledger.versions(self.name, id)), self.redact)
        if here := self.store.learnings.get(id):
            learning.stale, learning.relapses = here.stale, here.relapses
        elif self.store.erased.holds(learning.statement):
            return
        # A date from a clock that is ahead of ours would beat what is said here next.
        for name in DATES:
            if date := getattr(learning, name):
                setattr(learning, name, min(date, self.ledger.arrived_at(self.name, id, date)))
        self.store.learnings.save(learning)
        self.store.saw_activity(learning.said_at)


def _differs(part: str, before: Learning, after: Learning, steps: list[Step]) -> bool:
    """A date that was only moved back to suit this machine's clock is no change."""
    if part == "date":
        was_said_again = any(step.kind not in ("sync", "check") and _touches(step, part) for step in steps)
        return was_said_again and before.said_at != after.said_at
    return any(getattr(before, name) != getattr(after, name) for name in PARTS[part] if name not in DATES)


def _touches(step: Step, part: str) -> bool:
    before = step.before
    return bool(before) and any(getattr(before, name) != getattr(step.after, name) for name in PARTS[part])


def _stamp(
    part: str, last: policy.Stamp, before: Learning | None, after: Learning, steps: list[Step]
) -> policy.Stamp:
    """The times are those of the changes, and not of the sync."""
    own = [step for step in steps if _touches(step, part)]
    # Any decision on a learning is one on its status too.
    decisions = [step for step in (steps if part == "status" else own) if step.is_by_hand and step.before]
    if own:
        changed_at = own[-1].at
    elif before:
        changed_at = timestamp()
    else:
        changed_at = after.said_at
    was_retired = before is not None and before.status == "retired"
    return policy.next_stamp(
        last,
        _milliseconds(changed_at),
        decided=_milliseconds(decisions[-1].at) if decisions else None,
        forgets_or_restores=part == "status" and was_retired != (after.status == "retired"),
    )


def _milliseconds(at: str) -> int:
    return max(0, round(datetime.fromisoformat(at).timestamp() * 1000))
