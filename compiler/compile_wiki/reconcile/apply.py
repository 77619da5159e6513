"""Turn judged candidates into changes in the store. `policy` decides who wins."""

from dataclasses import dataclass, field

from compile_wiki.core.learning import Candidate, Learning
from compile_wiki.reconcile import policy
from compile_wiki.reconcile.rules import Relation
from compile_wiki.reconcile.status import (
    ADDS_DETAIL,
    IN_USE,
    MERGED,
    NEEDS_REVIEW,
    WITHDRAWN,
    confirming_sessions,
    hold,
    reopen,
    reword,
    successor,
    supersede,
)
from compile_wiki.store.learnings import Learnings


@dataclass
class Reconciler:
    learnings: Learnings
    review_required: bool = False
    merged_into: dict[str, str] = field(default_factory=dict)  # By a candidate's id, the learning's.
    added: set[str] = field(default_factory=set)

    def apply(self, candidate: Candidate, verdicts: list[tuple[str, Relation]]) -> None:
        """`verdicts` say how the candidate stands to learnings that are stored or were applied before it."""
        new = candidate.learning
        if self.review_required and new.status == "active":
            new.status, new.note = "proposed", NEEDS_REVIEW
        related = self._related(new, verdicts)
        duplicates = [(old, relation) for old, relation in related if relation in ("same", "refines")]
        duplicates.sort(key=lambda pair: (pair[0].status != "active", pair[0].status != "proposed"))
        if duplicates:
            stored = self._merge(candidate, *duplicates[0])
        else:
            stored = self._add_if_worth_it(candidate, related)
        if stored is None:
            return
        for other, relation in related:
            current = self.learnings.get(other.id)
            if current and current.id != stored.id and stored.status in IN_USE:
                if relation == "supersedes":
                    self._settle_conflict(stored, current)
                elif relation == "unsure" and not duplicates and stored.status == "active":
                    self._settle_doubt(stored, current)

    def _related(
        self, new: Learning, verdicts: list[tuple[str, Relation]]
    ) -> list[tuple[Learning, Relation]]:
        """The learnings as they are now, since people may have edited them while the judge was out."""
        found = [(self.learnings.get(self.merged_into.get(id, id)), relation) for id, relation in verdicts]
        found.insert(0, (self.learnings.get(new.id), "same"))
        found += [(old, "same") for old in self.learnings.worded(new.statement) if new.fix in ("", old.fix)]
        related: list[tuple[Learning, Relation]] = []
        for old, relation in found:
            if not old or old.note == WITHDRAWN:
                continue
            whole = successor(self.learnings, old) if old.note == MERGED else None
            if not whole:
                related.append((old, relation))
            elif relation != "refines":  # Refining one part would drop the others.
                related.append((whole, relation))
        return related

    def _add_if_worth_it(
        self, candidate: Candidate, related: list[tuple[Learning, Relation]]
    ) -> Learning | None:
        """What would only lengthen the review is dropped, or archived at once."""
        new = candidate.learning
        is_doubtful = new.status != "active" or any(relation == "unsure" for _, relation in related)
        if policy.is_routine_fix(new) and is_doubtful and new.note != NEEDS_REVIEW:
            return None
        # One that may repeat or reverse an active entry is always worth a look.
        if not any(old.status == "active" and relation != "distinct" for old, relation in related):
            waiting = self.learnings.count("proposed")
            if not policy.is_worth_review(candidate, waiting):
                return None
            if not (candidate.guess or self.review_required) and policy.is_crowded_out(new, waiting):
                new.status, new.closed_at = "archived", new.said_at
                new.note = f"{new.note}, and too much already waited for review"
        return self._add(candidate)

    def _add(self, candidate: Candidate) -> Learning:
        self.learnings.save(candidate.learning)
        self.learnings.add_evidence(candidate.learning.id, candidate.evidence)
        self.added.add(candidate.learning.id)
        return candidate.learning

    def _merge(self, candidate: Candidate, old: Learning, relation: Relation) -> Learning | None:
        """Merge the candidate into `old`. Return `old` if that confirmed it, and otherwise None."""
        new, evidence = candidate.learning, candidate.evidence
        sightings = self.learnings.evidence(old.id)
        is_fresh = old.id in self.added or any(seen.session == evidence.session for seen in sightings)
        is_reread = any(seen.line == evidence.line for seen in sightings)
        may_refine = relation == "refines" and not is_reread and not policy.outranks(old, new)
        if may_refine and policy.refinement_needs_review(old, new):
            new.status, new.replaces = "proposed", old.id
            if old.guards or not new.note:
                new.note = f"{ADDS_DETAIL} {old.id}"
            self._add(candidate)
            return None
        self.merged_into[new.id] = old.id
        # In a later session, the assistant may only be repeating what we told it.
        if is_reread or (evidence.role == "assistant" and not is_fresh):
            return None
        if old.status not in IN_USE:
            conflicting = successor(self.learnings, old)
            if not policy.comes_back(old, new, conflicting):
                self.learnings.add_evidence(old.id, evidence)
                return None
            reopen(old)
            old.status, old.note, old.origin, old.reviewed = new.status, new.note, new.origin, False
            old.guards = [guard | {"mode": "watch"} for guard in old.guards]  # Only a command raises one.
        else:
            conflicting = self.learnings.get(old.replaces)
            if old.status == "proposed" and new.status == "active" and not policy.outranks(old, new):
                reopen(old)
                may_refine = True  # The new wording needs no review, so it replaces the one that did.
        if may_refine and policy.may_reword(old):
            reword(self.learnings, old, new.statement, new.said_at)
            old.why, old.fix = new.why or old.why, new.fix or old.fix
        self._confirm(old, candidate)
        if conflicting and conflicting.status in IN_USE:
            self._settle_conflict(old, conflicting)
        return old

    def _confirm(self, old: Learning, candidate: Candidate) -> None:
        new = candidate.learning
        self.learnings.add_evidence(old.id, candidate.evidence)
        sessions = confirming_sessions(self.learnings, old.id)
        if not old.is_compiled:
            sessions += 1  # For the time when it was first written.
        old.sessions = max(old.sessions, sessions)
        if not policy.outranks(old, new):
            old.said_at = policy.last_said(new, [old])
            old.trust, old.importance = new.trust, max(old.importance, new.importance)
        if policy.may_add_files(old, new):
            old.files = list(dict.fromkeys(old.files + new.files))[:8]
        self.learnings.save(old)

    def _settle_conflict(self, stored: Learning, other: Learning) -> None:
        """Of two learnings that cannot both hold, supersede one or make it wait for review."""
        if other.status not in IN_USE:
            if policy.was_overruled(stored, other, successor(self.learnings, other)):
                supersede(self.learnings, stored, other)
            return
        earlier, later = policy.earlier_and_later(other, stored)
        if policy.later_wins(earlier, later):
            conflicting = self.learnings.get(earlier.replaces)
            supersede(self.learnings, earlier, later)
            if conflicting and conflicting.status == "active" and conflicting.id != later.id:
                later.replaces = later.replaces or conflicting.id
                self.learnings.save(later)
        elif policy.later_waits(earlier, later):
            later.status, later.replaces = "proposed", earlier.id
            later.note = later.note or f"it conflicts with {earlier.id}"
            self.learnings.save(later)

    def _settle_doubt(self, new: Learning, other: Learning) -> None:
        """Nothing could tell whether the two conflict, so one of them may have to wait for review."""
        if policy.is_routine_fix(other) and other.status == "active":
            return
        if held := policy.waits_in_doubt(new, other):
            hold(held, other if held is new else new)
            self.learnings.save(held)
