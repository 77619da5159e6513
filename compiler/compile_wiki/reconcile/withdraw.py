"""Undo what was learned from source lines that were taken back, or that are being read anew."""

from compile_wiki.core.learning import Learning
from compile_wiki.core.text.dates import timestamp
from compile_wiki.reconcile import policy
from compile_wiki.reconcile.status import IN_USE, WITHDRAWN, close, reopen, successor, supersede
from compile_wiki.store.learnings import Learnings


def withdraw(learnings: Learnings, lines: set[str]) -> None:
    """As if the lines had never been read. What a person has since accepted, edited or pinned stays."""
    withdrawn = learned_only_from(learnings, lines)
    replaced = [earlier.id for learning in withdrawn for earlier in learnings.replaced_by(learning.id)]
    archive_withdrawn(learnings, withdrawn)
    for earlier in map(learnings.require, replaced):
        if earlier.status == "proposed" and _was_active(learnings, earlier):
            reopen(earlier)
            learnings.save(earlier)
    for line in sorted(lines):
        for learning in learnings.seen_on(line):
            others = [seen for seen in learnings.evidence(learning.id) if seen.line not in lines]
            if others and policy.is_untouched(learning):
                learnings.remove_evidence_on(learning.id, line)
                is_unsaid = learning.is_compiled and all(seen.role != "user" for seen in others)
                if learning.trust == "user" and is_unsaid:
                    learning.trust = "assistant"
                    learnings.save(learning)


def learned_only_from(learnings: Learnings, lines: set[str]) -> list[Learning]:
    """The learnings that came from these source lines alone, and that no person has worked on."""
    seen = {learning.id: learning for line in sorted(lines) for learning in learnings.seen_on(line)}
    return [
        learning
        for learning in seen.values()
        if learning.status in (*IN_USE, "superseded")
        and policy.is_untouched(learning)
        and learning.origin != "upkeep"
        and not any(step.is_by_hand for step in learnings.history(learning.id))
        and not ((later := successor(learnings, learning)) and later.reviewed)
        and all(evidence.line in lines for evidence in learnings.evidence(learning.id))
    ]


def archive_withdrawn(learnings: Learnings, withdrawn: list[Learning]) -> None:
    """What they replaced waits for review, as a new reading may have missed a correction."""
    now = timestamp()
    for id in [learning.id for learning in withdrawn]:
        old = learnings.require(id)  # Withdrawing the one before may have changed it.
        replacement = successor(learnings, old)
        close(learnings, old, "archived", now, note=WITHDRAWN)
        for earlier in learnings.replaced_by(id):
            if earlier.origin == "wording":
                close(learnings, earlier, "archived", now, note=WITHDRAWN)
            elif replacement:
                supersede(learnings, earlier, replacement)
            else:
                reopen(earlier)
                earlier.status, earlier.note = "proposed", "what replaced it was taken back"
                learnings.save(earlier)


def _was_active(learnings: Learnings, learning: Learning) -> bool:
    """Whether it was active until it was last superseded."""
    steps = [step for step in learnings.history(learning.id) if step.verb == "superseded"]
    return bool(steps) and steps[-1].before is not None and steps[-1].before.status == "active"
