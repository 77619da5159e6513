"""Add, edit, forget, restore or pin a learning, for a person or an agent, by a command or on a page."""

from dataclasses import dataclass

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.learning import Learning, make_id
from compile_wiki.core.text.dates import timestamp
from compile_wiki.reconcile import neighbours, policy
from compile_wiki.reconcile.status import (
    ADDS_DETAIL,
    IN_USE,
    MERGED,
    close,
    hand_over_guards,
    reopen,
    reword,
    successor,
    supersede,
)
from compile_wiki.store import Store

ASKED_TO_FORGET = "the agent asked to remove it"
AGENT_CHANGED = "the agent changed your entry"
GUARD_STAYS = "it was deleted from its page, and has a guard, so it stays until you reject it"


@dataclass
class Curator:
    """Acts for a person, or for the agent, whose word counts as a claim and never outweighs a person's."""

    store: Store
    by_agent: bool = False
    at: str = ""
    on_page: bool = False  # We cannot always tell who edited a page, so no edit starts or stops a guard.

    def __post_init__(self) -> None:
        self.learnings = self.store.learnings
        self.at = self.at or timestamp()

    def may_change(self, learning: Learning) -> bool:
        return not self.by_agent or policy.agent_may_change(learning)

    def add(self, new: Learning) -> Learning:
        """Return the learning that now says this, which may be one that we already had."""
        for known in self.learnings.worded(new.statement):
            if known.origin != "wording" and new.fix in ("", known.fix):
                return self.restore(known)
        while self.learnings.get(new.id):
            new.id = make_id(new.id)
        new.said_at = new.first_said_at = self.at
        if self.by_agent:
            new.trust, new.origin, new.pinned = "assistant", "agent", False
        else:
            new.trust, new.origin, new.reviewed, new.own_words = "user", "person", True, True
        self._settle_conflicts(new)
        self.learnings.save(new)
        return new

    def _settle_conflicts(self, new: Learning) -> None:
        """Supersede the learnings that `new` reverses. If the agent may not, `new` waits for review."""
        for pair in neighbours.find([new], self.store, None):
            old, relation = pair.old, pair.relation
            if relation == "distinct" or new.id in (old.id, old.superseded_by):
                continue
            is_active = old.status == "active"
            if not self.may_change(old) or (self.by_agent and old.status in ("retired", "superseded")):
                new.status, new.note = "proposed", f"the agent wrote it, and it may go against {old.id}"
                new.replaces = old.id if is_active else new.replaces
            elif relation != "supersedes" or not is_active:
                continue
            elif self.on_page and old.guards:
                new.status, new.replaces = "proposed", old.id
                new.note = f"it conflicts with {old.id}, which has a guard"
            elif not policy.may_be_superseded(old):
                new.replaces, new.note = old.id, f"it conflicts with {old.id}, which is pinned"
            elif new.status == "active":
                supersede(self.learnings, old, new)

    def edit(self, learning: Learning, statement: str, why: str, fix: str) -> None:
        if (statement, why, fix) == (learning.statement, learning.why, learning.fix):
            return
        if not self.may_change(learning):
            id = make_id(learning.id, statement, why, fix)
            if not self.learnings.get(id):
                proposal = Learning(id, learning.kind, statement, self.at, why, fix, learning.topic)
                proposal.status, proposal.origin, proposal.replaces = "proposed", "agent", learning.id
                proposal.note = AGENT_CHANGED
                self.learnings.save(proposal)
            return
        reword(self.learnings, learning, statement, self.at)
        learning.why, learning.fix, learning.said_at, learning.relapses = why, fix, self.at, 0
        if self.by_agent:
            learning.trust = "assistant"
            self._settle_conflicts(learning)
        else:
            learning.trust, learning.reviewed, learning.own_words = "user", True, True
            learning.stale = False
        self.learnings.save(learning)

    def forget(self, learning: Learning) -> None:
        if self.on_page and learning.guards and not self.by_agent:
            learning.note = GUARD_STAYS
            self.learnings.save(learning)
        elif not self.by_agent:
            learning.pinned = False
            close(self.learnings, learning, "retired", self.at)
        elif learning.status == "active" and not self.may_change(learning):
            learning.note = ASKED_TO_FORGET
            self.learnings.save(learning)
        elif learning.status in IN_USE and self.may_change(learning):
            close(self.learnings, learning, "archived", self.at, note="the agent removed it")

    def restore(self, learning: Learning) -> Learning:
        """Make it active as a person's choice: it takes the place of what it conflicts with."""
        if self.by_agent:
            if learning.status not in IN_USE:
                later = successor(self.learnings, learning)
                learning.status, learning.note = "proposed", "the agent asked to bring it back"
                learning.replaces = later.id if later else ""
                self.learnings.save(learning)
            return learning
        conflicting = self._in_its_place(learning)
        is_guarded = learning.guards or (conflicting and conflicting.guards)
        if self.on_page and is_guarded and learning.status != "active":
            learning.status, learning.replaces = "proposed", conflicting.id if conflicting else ""
            learning.note = "it was put on a page, and accepting it starts or stops a guard"
            self.learnings.save(learning)
            return learning
        is_rewording = learning.origin == "wording" or learning.note.startswith((ADDS_DETAIL, AGENT_CHANGED))
        if learning.status != "active":
            learning.said_at = max(learning.said_at, self.at)
        if learning.origin == "wording":
            learning.origin = "person"
        reopen(learning)
        learning.reviewed, learning.trust, learning.stale = True, "user", False
        if conflicting and conflicting.id != learning.id and conflicting.status in IN_USE:
            learning.pinned, conflicting.pinned = learning.pinned or conflicting.pinned, False
            if is_rewording:
                hand_over_guards(conflicting, learning)
            supersede(self.learnings, conflicting, learning)
        self.learnings.save(learning)
        return learning

    def _in_its_place(self, learning: Learning) -> Learning | None:
        """What would conflict with the learning if it were active."""
        if learning.note == MERGED:
            return None  # What it was merged into says more, and does not contradict it.
        other = self.learnings.get(learning.replaces) or successor(self.learnings, learning)
        if other and other.status == "superseded":
            return successor(self.learnings, other)
        return other

    def pin(self, learning: Learning, on: bool = True) -> None:
        if self.by_agent:
            raise only_a_person("pin or unpin")
        if on:
            self.restore(learning)
        learning.pinned = on
        self.learnings.save(learning)


def only_a_person(action: str) -> CompileWikiError:
    return CompileWikiError(f"Only a person can {action}. Run this in a terminal outside the agent.")
