"""Mend stored dates that lie in the future, since what has one would beat every later correction."""

from datetime import UTC, datetime, timedelta

from compile_wiki.core.learning import Learning
from compile_wiki.core.text.dates import in_order_until, timestamp
from compile_wiki.reconcile import policy
from compile_wiki.reconcile.status import reopen, supersede
from compile_wiki.store import Store
from compile_wiki.store.learnings import Learnings

DATES = ("said_at", "first_said_at", "closed_at")
LEEWAY = timedelta(minutes=1)  # A clock that is set right moves back a little.


def redate(store: Store) -> None:
    """Each such date becomes the time at which it was stored, and they keep their order."""
    learnings, now = store.learnings, datetime.now(UTC)
    limit = timestamp(now + LEEWAY)
    # For what was stored while this machine's own clock was ahead.
    fallback = learnings.last_change_until(timestamp(now)) or timestamp(now - timedelta(days=1))
    misdated = learnings.dated_after(limit)
    stored: dict[str, str] = {}
    for learning in misdated:
        for name in DATES:
            if (date := getattr(learning, name)) > limit:
                steps = [step for step in learnings.history(learning.id) if getattr(step.after, name) == date]
                at = min(steps[0].at, timestamp(now)) if steps and steps[0].at <= limit else fallback
                stored[date] = min(at, stored.get(date, at))
    mended = in_order_until(stored)
    with learnings.change("check"):
        for learning in misdated:
            for name in DATES:
                date = getattr(learning, name)
                setattr(learning, name, mended.get(date, date))
            learnings.save(learning)
            for seen in learnings.evidence(learning.id):
                if seen.at > limit:
                    learnings.date_evidence(learning.id, seen.line, mended.get(seen.at, learning.said_at))
        for learning in sorted(misdated, key=lambda learning: learning.said_at, reverse=True):
            _restore_if_later(learnings, learning)
        store.failures.bring_back_to(fallback, limit)
        for handoff in store.handoffs.after(limit):
            handoff.at, handoff.summarised_at = fallback, min(handoff.summarised_at, fallback)
            store.handoffs.save(handoff)


def _restore_if_later(learnings: Learnings, correction: Learning) -> None:
    """Bring back a correction that lost only to a wrong date."""
    if correction.status != "superseded" or correction.origin == "wording":
        return
    winner = learnings.get(correction.superseded_by)
    if not winner or winner.status != "active" or winner.reviewed or winner.said_at >= correction.said_at:
        return
    if policy.later_wins(winner, correction):
        reopen(correction)
        learnings.save(correction)
        supersede(learnings, winner, correction)
