"""Take back what a compile, an import or an upkeep pass did, but nothing that people have done since."""

from dataclasses import replace
from itertools import chain

from compile_wiki.core.learning import Learning
from compile_wiki.core.text.dates import timestamp
from compile_wiki.reconcile import policy
from compile_wiki.reconcile.status import IN_USE, MERGED, WITHDRAWN, close, successor
from compile_wiki.store.learnings import Learnings, Step

UNDOABLE = ("compile", "import", "upkeep")


def latest(learnings: Learnings) -> list[Step]:
    """The steps of the last pass that changed more than a count or a date, and has not been undone."""
    published = map(learnings.published_in, learnings.publications())
    # While the pages are on hold, the last pass has not been published.
    for together in chain([learnings.unpublished()], published):
        steps = [step for step in together if step.kind in UNDOABLE and not step.undone]
        if any(step.verb not in ("confirmed", "updated") for step in steps):
            return steps
    return []


def take_back(learnings: Learnings, steps: list[Step]) -> list[Learning]:
    """Return the learnings that were left as they are, because someone has worked on them since."""
    kept, changes = [], {step.change for step in steps}
    # What is to be active again comes last, when it is known whether its successor has gone.
    for step in sorted(_joined(steps), key=lambda step: (_reactivates(step), -step.change)):
        learning = learnings.get(step.after.id)
        if not learning:
            continue
        later = [other for other in learnings.history(learning.id) if other.change > step.change]
        was_touched = any(other.is_by_hand or _is_by_hand_elsewhere(other) for other in later)
        if was_touched or (_reactivates(step) and _is_still_replaced(learnings, learning, steps)):
            if learning.status == "active":
                kept.append(learning)
        elif step.before:
            _restore_fields(learnings, learning, step)
            for change in changes:
                learnings.remove_evidence(learning.id, change)
        elif learning.origin in ("wording", "upkeep", "import"):
            close(learnings, learning, "archived", timestamp(), note=WITHDRAWN)
        elif learning.status in IN_USE or learning.note == MERGED:
            close(learnings, learning, "retired", timestamp(), note="it was undone")
    learnings.mark_undone(changes)
    return kept


def bring_back(learnings: Learnings, steps: list[Step]) -> None:
    """Make steps that were undone count again, by taking back what undid them."""
    undoing = {}
    for step in steps:
        later = [other for other in learnings.history(step.after.id) if other.change > step.change]
        if undos := [other for other in later if other.kind == "undo" and not other.undone]:
            undoing[step.after.id] = undos[-1]
    take_back(learnings, list(undoing.values()))
    learnings.mark_undone({step.change for step in steps}, undone=False)


def _joined(steps: list[Step]) -> list[Step]:
    """One step for each learning, from its first state to its last. A compile can change it several times."""
    joined: dict[str, Step] = {}
    for step in sorted(steps, key=lambda step: step.change):
        first = joined.get(step.after.id, step)
        joined[step.after.id] = replace(step, before=first.before)
    return list(joined.values())


def _is_by_hand_elsewhere(step: Step) -> bool:
    """Whether a sync brought a version that a person has pinned, written or accepted."""
    return step.kind == "sync" and not policy.is_untouched(step.after)


def _reactivates(step: Step) -> bool:
    return step.before is not None and step.before.status == "active" and step.after.status != "active"


def _is_still_replaced(learnings: Learnings, learning: Learning, steps: list[Step]) -> bool:
    """Whether what replaced it is still in use. One that was merged comes back even so."""
    if steps[0].kind == "upkeep" or learning.note == MERGED:
        return False
    return successor(learnings, learning) is not None


def _restore_fields(learnings: Learnings, learning: Learning, step: Step) -> None:
    """A field that a later compile has changed again keeps its later value."""
    for name, value in vars(step.before).items():
        if getattr(learning, name) == getattr(step.after, name):
            setattr(learning, name, value)
    learnings.save(learning)
