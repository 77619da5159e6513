"""Reconcile learnings that were made on two machines, neither of which knew of the other's.

The verdicts are changes like any other. They travel, so machines agree even if their judges would not.
"""

from contextlib import suppress
from dataclasses import replace

from compile_wiki.core.errors import ProviderError
from compile_wiki.core.learning import Learning
from compile_wiki.core.templates import Template
from compile_wiki.core.text.dates import timestamp
from compile_wiki.index.chroma import Index
from compile_wiki.pipeline import publish
from compile_wiki.reconcile import neighbours, policy
from compile_wiki.reconcile.judge import judge
from compile_wiki.reconcile.neighbours import Pair
from compile_wiki.reconcile.status import IN_USE, MERGED, close, hand_over_guards, hold, supersede
from compile_wiki.store.learnings import Learnings
from compile_wiki.sync.changes import Change, merged, winner
from compile_wiki.sync.replica import Replica

COMPARED = (*IN_USE, "retired")


def settle(replica: Replica) -> None:
    """Compare what has come with what was here, and publish."""
    project, store = replica.project, replica.store
    pairs = _pairs(replica)
    _judge(replica, [pair for pair in pairs if "active" in (pair.new.status, pair.old.status)])
    # Repeats go first, so that a rule which was forgotten elsewhere replaces nothing.
    pairs.sort(key=lambda pair: (pair.relation != "same", sorted((pair.new.id, pair.old.id))))
    with publish.editing(project, store, "sync"):
        for pair in pairs:
            _settle(replica, pair)
        replica.progress.to_compare = []
        replica.save_progress()


def _pairs(replica: Replica) -> list[Pair]:
    learnings = replica.store.learnings
    own_number = replica.ledger.last_number_of(replica.name, replica.identity)
    latest = replica.progress.seen | {replica.writer: own_number}
    new = []
    for id in replica.progress.to_compare:
        learning = learnings.get(id)
        was_compared_there = any(_knew_all(change, latest) for change in _deciding(replica, id))
        if learning and learning.status in COMPARED and not was_compared_there:
            new.append(learning)
    if not new:
        return []
    found = neighbours.find(new, replica.store, Index(replica.project, replica.store))
    found += [Pair(one, old, 0) for one in new for old in learnings.worded(one.statement) if old.id != one.id]
    distinct = {frozenset((pair.new.id, pair.old.id)): pair for pair in found if pair.old.status in COMPARED}
    return [pair for pair in distinct.values() if not _have_met(replica, pair)]


def _knew_all(change: Change, latest: dict[str, int]) -> bool:
    others = latest.keys() - {change.writer}
    return all(change.seen.get(writer, 0) >= latest[writer] for writer in others)


def _deciding(replica: Replica, id: str) -> list[Change]:
    """The changes that gave a learning its words and its status."""
    versions = replica.ledger.versions(replica.name, id)
    return [winner(versions, "words"), winner(versions, "status")] if versions else []


def _have_met(replica: Replica, pair: Pair) -> bool:
    """Whether one store has held both as they are. What it or its owner made of them then stands."""
    both = _deciding(replica, pair.new.id) + _deciding(replica, pair.old.id)
    return any(all(map(change.knew, both)) for change in both)


def _judge(replica: Replica, pairs: list[Pair]) -> None:
    """If the model is out of reach, the rules' verdicts stand."""
    if not pairs or replica.project.settings.provider == "offline" or replica.project.settings.paused:
        return
    from compile_wiki.pipeline.compile import open_models  # Late: most syncs need no model.

    with suppress(ProviderError):
        models = open_models(replica.project)
        try:
            judge(pairs, models[1], Template.of(replica.project, "judge"))
        finally:
            for model in set(filter(None, models)):
                model.stop()


def _settle(replica: Replica, pair: Pair) -> None:
    learnings = replica.store.learnings
    one, other = learnings.get(pair.new.id), learnings.get(pair.old.id)
    if not one or not other or (one.text(), other.text()) != (pair.new.text(), pair.old.text()):
        return  # A person changed it while the judge was out.
    earlier, later = sorted((one, other), key=lambda learning: (_said_at(replica, learning), learning.id))
    if pair.relation == "same":
        _settle_repeat(learnings, earlier, later)
    elif earlier.status != "active" or later.status != "active":
        return
    elif pair.relation == "supersedes" and policy.later_wins(earlier, later):
        supersede(learnings, earlier, later)
    elif pair.relation == "supersedes" and earlier.pinned and later.pinned:
        earlier.pinned = False  # Both are a person's word, so the later holds.
        supersede(learnings, earlier, later)
    elif pair.relation in ("supersedes", "unsure"):
        held = policy.waits_after_sync(earlier, later, is_proved=pair.relation == "supersedes")
        if held:
            hold(held, earlier if held is later else later)
            learnings.save(held)


def _said_at(replica: Replica, learning: Learning) -> str:
    """As the logs have it, which is the same on every machine."""
    versions = replica.ledger.versions(replica.name, learning.id)
    return merged(versions).said_at if versions else learning.said_at


def _settle_repeat(learnings: Learnings, earlier: Learning, later: Learning) -> None:
    in_use = [one for one in (earlier, later) if one.status in IN_USE]
    if len(in_use) == 1 and "retired" in (earlier.status, later.status):
        close(learnings, replace(in_use[0], pinned=False), "retired", timestamp())
    elif len(in_use) == 2:
        repeat, kept = sorted(in_use, key=lambda one: (one.status == "active", policy.rank(one), one.id))
        kept.pinned, repeat.pinned = kept.pinned or repeat.pinned, False
        hand_over_guards(repeat, kept)
        learnings.save(kept)
        supersede(learnings, repeat, kept, note=MERGED)
