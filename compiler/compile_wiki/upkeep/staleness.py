"""Mark learnings as stale when what they name has left the code, or a value that they state has changed.

Each compile does this, with no model.
"""

import logging
from contextlib import suppress
from pathlib import Path

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.git.repository import WORD, Repository
from compile_wiki.core.learning import Learning
from compile_wiki.core.project import Project
from compile_wiki.core.text.lines import clip
from compile_wiki.core.text.redact import Redactor
from compile_wiki.reconcile import policy
from compile_wiki.store import Store
from compile_wiki.upkeep import losses
from compile_wiki.upkeep.losses import Loss
from compile_wiki.upkeep.values import Change
from compile_wiki.upkeep.words import stated_values, symbols_in

log = logging.getLogger(__name__)


def is_due(project: Project, store: Store) -> bool:
    """Whether a check could find anything, though no transcript has grown."""
    if any(map(_names, store.learnings.changed_since(store.state.checked_revision))):
        return True
    with suppress(CompileWikiError):
        return store.mentions.any() and Repository(project.root).tips != store.state.checked_tips
    return False


def check(project: Project, store: Store, *, everything: bool = False) -> None:
    """Set or clear `stale`, and follow renames, for the learnings that changed or that commits touched."""
    revision, repository = store.learnings.revision(), Repository(project.root)
    changed = store.learnings.changed_since(store.state.checked_revision)
    with store.db.transaction():
        for learning in changed:
            store.mentions.put(learning.id, _names(learning))
    try:
        tips = repository.tips if store.mentions.any() else []
        due = store.learnings.all("active") if everything else changed + _touched(repository, store, tips)
        due = list({learning.id: learning for learning in due if learning.status == "active"}.values())
        found = find(repository, store, due)
    except CompileWikiError as error:
        log.warning("%s", error)  # `lint` tells the user. It is no reason to hold a compile up.
        return
    with store.db.transaction():
        is_undisturbed = revision == store.learnings.revision()
        marks = store.state.stale_marks
        for learning in due:
            if (learning.stale or learning.id in found) and store.learnings.get(learning.id) == learning:
                loss, old_mark = found.get(learning.id, Loss()), marks.get(learning.id)
                _mark(store, learning, loss, marks)
                if learning.stale and loss.changed and loss.mark() != old_mark:
                    _tell_reflection(project, store, learning.id, loss.changed)
        told = store.state.changed_in_code
        store.state.changed_in_code = {id: told[id] for id in told if _is_withheld(store.learnings.get(id))}
        store.state.stale_marks = marks
        store.state.checked_revision = store.learnings.revision() if is_undisturbed else revision
        store.state.checked_tips = tips


def find(repository: Repository, store: Store, learnings: list[Learning]) -> dict[str, Loss]:
    """The losses, less those of learnings that a person has restored in spite of them."""
    learnings = [one for one in learnings if not one.is_lint_example]  # An example outlives its code.
    found = losses.find(repository, learnings, lambda id: {e.branch for e in store.learnings.evidence(id)})
    marks = store.state.stale_marks
    for learning in learnings:
        loss = found.get(learning.id)
        is_restored = learning.reviewed and not (learning.stale or policy.is_protected(learning))
        if loss and is_restored and marks.get(learning.id) == loss.mark():
            loss.gone, loss.changed = [], []
    return found


def _names(learning: Learning) -> list[str]:
    if learning.status != "active":
        return []
    settings = WORD.findall(" ".join(stated_values(learning.text())))
    return [Path(path).name for path in learning.all_files()] + symbols_in(learning.text()) + settings


def _touched(repository: Repository, store: Store, tips: list[str]) -> list[Learning]:
    old_tips = store.state.checked_tips
    if tips == old_tips:
        return []
    with suppress(CompileWikiError):  # An old tip may have been pruned.
        if tips and old_tips:
            ids = store.mentions.of(repository.names_changed_since(old_tips))
            return list(filter(None, map(store.learnings.get, ids)))
    return store.learnings.all("active")


def _mark(store: Store, learning: Learning, loss: Loss, marks: dict[str, str]) -> None:
    was_stale = learning.stale
    # Code that departs from the user's rule may be the thing that is wrong, so `lint` only reports that.
    is_outdated = bool(loss.gone) or (bool(loss.changed) and not learning.is_rule)
    learning.stale = is_outdated and not policy.is_protected(learning)
    if learning.stale:
        marks[learning.id] = loss.mark()
    elif was_stale:
        marks.pop(learning.id, None)
    if loss.moved and not policy.is_protected(learning):
        files = [loss.moved.get(path, path) for path in learning.files]
        learning.files = list(dict.fromkeys([*files, *loss.moved.values()]))
        store.mentions.put(learning.id, _names(learning))
    store.learnings.save(learning)


def _tell_reflection(project: Project, store: Store, id: str, changes: list[Change]) -> None:
    """Have the next reflection amend or expire the learning."""
    redact, told = Redactor(project.settings.redact), []
    for change in changes[:3]:
        old, new = (clip(redact(line), 120) for line in (change.old_line, change.new_line))
        told.append(f"{redact(change.file)}: `{old}` became `{new}`")
    store.state.changed_in_code |= {id: "; ".join(told)}
    store.unreflected.add([id], due=True)


def _is_withheld(learning: Learning | None) -> bool:
    return bool(learning and learning.status == "active" and learning.stale)
