"""Move a learning from one status to another, and the notes that say why."""

from dataclasses import replace

from compile_wiki.core.learning import Learning, Status, make_id
from compile_wiki.core.text.lines import wording
from compile_wiki.store.learnings import Learnings

IN_USE = ("active", "proposed")  # A learning with any other status is closed.

NEEDS_REVIEW = "review is required"
ADDS_DETAIL = "it adds detail to"
MERGED = "it was merged"  # The note of a superseded learning whose successor still says all that it said.
WITHDRAWN = "it was taken back"  # The note of an archived learning that counts as never learned.


def close(learnings: Learnings, learning: Learning, status: Status, at: str, *, note: str = "") -> None:
    learning.status, learning.closed_at, learning.note, learning.replaces = status, at, note, ""
    learnings.save(learning)


def supersede(learnings: Learnings, old: Learning, new: Learning, *, note: str = "") -> None:
    old.superseded_by = new.id
    close(learnings, old, "superseded", new.said_at, note=note)


def hand_over_guards(old: Learning, new: Learning) -> None:
    """For when `new` takes the place of `old` and says the same. The caller saves both."""
    new.guards, old.guards = [*new.guards, *(guard for guard in old.guards if guard not in new.guards)], []


def hold(learning: Learning, other: Learning) -> None:
    """Make it wait for review, so that `other`, which it may conflict with, stands."""
    learning.status, learning.note = "proposed", f"it may repeat or reverse {other.id}"
    learning.replaces = other.id if other.status == "active" else ""
    learning.pinned = False


def reopen(learning: Learning) -> None:
    learning.status = "active"
    learning.closed_at = learning.superseded_by = learning.replaces = learning.note = ""


def successor(learnings: Learnings, learning: Learning) -> Learning | None:
    """The learning in use that has taken this one's place, however many steps later."""
    seen, later = {learning.id}, learnings.get(learning.superseded_by)
    while later and later.status == "superseded" and later.id not in seen:
        seen.add(later.id)
        later = learnings.get(later.superseded_by)
    return later if later and later.status in IN_USE else None


def confirming_sessions(learnings: Learnings, id: str) -> int:
    """How many sessions bear it out. The assistant's word does not count, since it may only repeat ours."""
    return len({seen.session for seen in learnings.evidence(id) if seen.role in ("user", "tool")})


def reword(learnings: Learnings, learning: Learning, statement: str, at: str, *, note: str = "") -> None:
    """Change the statement. The old one is kept as superseded, so that it is not learned again as new."""
    if wording(statement) != wording(learning.statement):
        old = replace(learning, id=make_id(learning.id, wording(learning.statement)), origin="wording")
        old.superseded_by, old.pinned, old.guards = learning.id, False, []
        close(learnings, old, "superseded", at, note=note)
    learning.statement = statement
