"""Undo what was learned from words that were taken back, so that it is as if they had never been read."""

from compile_wiki.core.learning import Learning
from compile_wiki.core.text.dates import timestamp
from compile_wiki.reconcile import policy
from compile_wiki.reconcile.apply import Reconciler, rereadable
from compile_wiki.reconcile.status import reopen
from compile_wiki.store.learnings import Learnings


def withdraw(learnings: Learnings, lines: set[str]) -> None:
    """What a person has since accepted, edited or pinned stays."""
    outgoing = {learning.id for learning in rereadable(learnings, lines)}
    replaced = [earlier.id for id in outgoing for earlier in learnings.replaced_by(id)]
    Reconciler(learnings).clear_for_rereading(lines, [], timestamp())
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


def _was_active(learnings: Learnings, learning: Learning) -> bool:
    """Whether it was active until it was last superseded."""
    steps = [step for step in learnings.history(learning.id) if step.verb == "superseded"]
    return bool(steps) and steps[-1].before is not None and steps[-1].before.status == "active"
