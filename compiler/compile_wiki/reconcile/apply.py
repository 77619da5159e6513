"""Turn judged candidates into changes. The later utterance wins, in whatever order they are compiled."""

from dataclasses import dataclass, field

from compile_wiki.core.learning import TRUST_WEIGHT, Candidate, Learning
from compile_wiki.core.text.lines import wording
from compile_wiki.reconcile.rules import Relation
from compile_wiki.reconcile.status import NEEDS_REVIEW, close, reopen, reword, successor, supersede
from compile_wiki.store.learnings import Learnings

IN_USE = ("active", "proposed")
REREAD = "it was taken back"  # Archived as if it had never been: it is nobody's neighbour.


@dataclass
class Reconciler:
    learnings: Learnings
    review_required: bool = False
    merged_into: dict[str, str] = field(default_factory=dict)
    added: set[str] = field(default_factory=set)

    def apply(self, candidate: Candidate, verdicts: list[tuple[str, Relation]]) -> None:
        """`verdicts` say how the candidate stands to learnings that are stored or were applied before it."""
        new = candidate.learning
        if self.review_required and new.status == "active":
            new.status, new.note = "proposed", NEEDS_REVIEW
        related = self._related(new, verdicts)
        twins = [(old, relation) for old, relation in related if relation in ("same", "refines")]
        twins.sort(key=lambda twin: (twin[0].status != "active", twin[0].status != "proposed"))
        subject = self._merge(candidate, *twins[0]) if twins else self._add(candidate)
        if subject is None:
            return
        for other, relation in related:
            current = self.learnings.get(other.id)
            if current and current.id != subject.id and subject.status in IN_USE:
                if relation == "supersedes":
                    self._contest(subject, current)
                elif relation == "unsure" and not twins and subject.status == "active":
                    self._suspect(subject, current)

    def _related(
        self, new: Learning, verdicts: list[tuple[str, Relation]]
    ) -> list[tuple[Learning, Relation]]:
        """The learnings as they are now, since people may have edited them while the judge was out."""
        found = [(self.learnings.get(self.merged_into.get(id, id)), relation) for id, relation in verdicts]
        found.insert(0, (self.learnings.get(new.id), "same"))
        found += [(old, "same") for old in self.learnings.worded(new.statement) if new.fix in ("", old.fix)]
        return [(old, relation) for old, relation in found if old and old.note != REREAD]

    def _add(self, candidate: Candidate) -> Learning:
        self.learnings.save(candidate.learning)
        self.learnings.add_evidence(candidate.learning.id, candidate.evidence)
        self.added.add(candidate.learning.id)
        return candidate.learning

    def _merge(self, candidate: Candidate, old: Learning, relation: Relation) -> Learning | None:
        """Return the learning that carries the candidate's word from here on, if it has anything to say."""
        new, evidence = candidate.learning, candidate.evidence
        sightings = self.learnings.evidence(old.id)
        is_fresh = old.id in self.added or any(seen.session == evidence.session for seen in sightings)
        is_reread = any(seen.line == evidence.line for seen in sightings)
        may_refine = relation == "refines" and not is_reread and not _outranks(old, new)
        is_guarded = old.pinned or old.own_words or (old.status == "active" and new.status == "proposed")
        if may_refine and is_guarded and old.status == "active":
            new.status, new.replaces, new.note = "proposed", old.id, new.note or f"it adds detail to {old.id}"
            self._add(candidate)
            return None
        self.merged_into[new.id] = old.id
        # The assistant may only be repeating what we told it.
        if is_reread or (evidence.role == "assistant" and not is_fresh):
            return None
        if old.status not in IN_USE:
            rival = successor(self.learnings, old)
            if not _comes_back(old, new, rival):
                self.learnings.add_evidence(old.id, evidence)
                return None
            reopen(old)
            old.status, old.note, old.origin, old.reviewed = new.status, new.note, new.origin, False
        else:
            rival = self.learnings.get(old.replaces)
            if old.status == "proposed" and new.status == "active" and not _outranks(old, new):
                reopen(old)
                may_refine = True  # The wording that was in doubt gives way to the one that is not.
        if may_refine and not old.own_words:
            reword(self.learnings, old, new.statement, new.said_at)
            old.why, old.fix = new.why or old.why, new.fix or old.fix
        self._confirm(old, candidate)
        if rival and rival.status in IN_USE:
            self._contest(old, rival)
        return old

    def _confirm(self, old: Learning, candidate: Candidate) -> None:
        new = candidate.learning
        self.learnings.add_evidence(old.id, candidate.evidence)
        sightings = self.learnings.evidence(old.id)
        confirming = {seen.session for seen in sightings if seen.role != "assistant"}
        old.sessions = max(old.sessions, len(confirming) + (old.origin != "session"))
        if not _outranks(old, new):
            old.said_at = max(old.said_at, new.said_at) if old.trust == new.trust else new.said_at
            old.trust, old.importance = new.trust, max(old.importance, new.importance)
        old.files = list(dict.fromkeys(old.files + new.files))[:8]
        self.learnings.save(old)

    def _contest(self, subject: Learning, other: Learning) -> None:
        """Settle two learnings that cannot both hold."""
        if other.status not in IN_USE:
            was_overruled = other.status == "superseded" and other.said_at > subject.said_at
            heir = successor(self.learnings, other)
            is_held = subject.status == "active" and heir and heir.status == "proposed"
            is_guarded = subject.pinned or is_held or _outranks(subject, other)
            if was_overruled and other.origin != "wording" and not is_guarded:
                supersede(self.learnings, subject, other)
            return
        earlier, later = (other, subject) if subject.said_at >= other.said_at else (subject, other)
        is_held = later.status == "proposed" and earlier.status == "active"
        if not (earlier.pinned or is_held or _outranks(earlier, later)):
            rival = self.learnings.get(earlier.replaces)
            supersede(self.learnings, earlier, later)
            if rival and rival.status == "active" and rival.id != later.id:
                later.replaces = later.replaces or rival.id
                self.learnings.save(later)
        elif not later.pinned and (earlier.status == "active" or later.status == "proposed"):
            later.status, later.replaces = "proposed", earlier.id
            later.note = later.note or f"it conflicts with {earlier.id}"
            self.learnings.save(later)

    def _suspect(self, new: Learning, other: Learning) -> None:
        """With no verdict, the later of the two waits, or the new one if a person has judged the other."""
        is_users_later_word = new.trust == "user" and "" < other.closed_at < new.said_at
        if other.status in ("archived", "proposed") or is_users_later_word:
            return
        is_open = other.status == "active" and not other.reviewed and not other.pinned
        kept, held = (new, other) if is_open and other.said_at > new.said_at else (other, new)
        held.status, held.note = "proposed", f"it may repeat or reverse {kept.id}"
        held.replaces = kept.id if kept.status == "active" else ""
        self.learnings.save(held)

    def clear_for_rereading(self, lines: set[str], candidates: list[Candidate], at: str) -> None:
        """Archive what came from these lines alone, unless a person has touched it or it was found again."""
        found_again = {wording(candidate.learning.statement) for candidate in candidates}
        for old in rereadable(self.learnings, lines):
            if wording(old.statement) not in found_again:
                self._take_back(self.learnings.require(old.id), at)

    def _take_back(self, old: Learning, at: str) -> None:
        """What it replaced waits for review, since the new reading may only have missed the correction."""
        heir = successor(self.learnings, old)
        close(self.learnings, old, "archived", at, note=REREAD)
        for earlier in self.learnings.replaced_by(old.id):
            if earlier.origin == "wording":
                close(self.learnings, earlier, "archived", at, note=REREAD)
            elif heir:
                supersede(self.learnings, earlier, heir)
            else:
                reopen(earlier)
                earlier.status, earlier.note = "proposed", "what replaced it was taken back"
                self.learnings.save(earlier)


def rereadable(learnings: Learnings, lines: set[str]) -> list[Learning]:
    seen = {learning.id: learning for line in sorted(lines) for learning in learnings.seen_on(line)}
    return [
        learning
        for learning in seen.values()
        if learning.status in (*IN_USE, "superseded")
        and not (learning.reviewed or learning.pinned or learning.own_words or learning.origin == "upkeep")
        and not any(step.is_by_hand for step in learnings.history(learning.id))
        and not ((later := successor(learnings, learning)) and later.reviewed)
        and all(evidence.line in lines for evidence in learnings.evidence(learning.id))
    ]


def _comes_back(old: Learning, new: Learning, rival: Learning | None) -> bool:
    """Whether saying it again reopens a closed learning, whose place `rival` has taken."""
    if rival and old.status == "superseded" and old.origin != "wording":
        is_users_later_word = new.trust == "user" and new.said_at > rival.said_at
        if is_users_later_word or _outranks(new, rival):
            return True  # Had these words been compiled first, the rival could not have replaced them.
    is_trusted = new.trust == "user" or (old.status == "archived" and new.trust == "observed")
    return is_trusted and new.said_at > old.closed_at


def _outranks(one: Learning, other: Learning) -> bool:
    return TRUST_WEIGHT[one.trust] > TRUST_WEIGHT[other.trust]
