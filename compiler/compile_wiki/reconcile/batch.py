"""Reconcile a batch of candidates: first compare, which may call a model, then apply, which is quick."""

from collections import defaultdict
from dataclasses import dataclass

from compile_wiki.core.learning import Candidate, Learning
from compile_wiki.core.templates import Template
from compile_wiki.core.text.lines import wording
from compile_wiki.index.chroma import Index
from compile_wiki.llm.request import Model
from compile_wiki.reconcile import fixes, neighbours
from compile_wiki.reconcile.apply import Reconciler
from compile_wiki.reconcile.judge import judge
from compile_wiki.reconcile.rules import Relation
from compile_wiki.reconcile.status import WITHDRAWN
from compile_wiki.reconcile.withdraw import archive_withdrawn, learned_only_from
from compile_wiki.store import Store
from compile_wiki.store.erased import ERASED


@dataclass
class Judged:
    candidates: list[Candidate]
    verdicts: dict[str, list[tuple[str, Relation]]]  # By a candidate's id: how it stands to each neighbour.
    reread: set[str]  # Source lines that were read anew. What they no longer teach is withdrawn.

    def apply(self, store: Store, *, review_required: bool = False) -> dict[str, str]:
        """For each candidate that was merged, return the id of the learning that took it in."""
        found_again = {wording(candidate.learning.statement) for candidate in self.candidates}
        earlier = learned_only_from(store.learnings, self.reread)
        missed = [old for old in earlier if wording(old.statement) not in found_again]
        archive_withdrawn(store.learnings, missed)
        reconciler = Reconciler(store.learnings, review_required)
        for candidate in self.candidates:
            statement = candidate.learning.statement
            # A purge may have cut words out of a candidate that was still queued.
            if ERASED not in statement and not store.erased.holds(statement):
                fixes.check_new(store, candidate)
                reconciler.apply(candidate, self.verdicts[candidate.learning.id])
        return reconciler.merged_into


def compare(
    candidates: list[Candidate],
    store: Store,
    index: Index | None,
    model: Model | None,
    prompt: Template,
    known_elsewhere: list[Learning] | None = None,
    reread: set[str] | None = None,
) -> Judged:
    """What only repeats a learning `known_elsewhere` is left out."""
    elsewhere, reread = known_elsewhere or [], reread or set()
    distinct = {candidate.learning.id: candidate for candidate in candidates}.values()
    candidates = sorted(distinct, key=lambda candidate: (candidate.evidence.at, candidate.evidence.line))
    new = [candidate.learning for candidate in candidates]
    outgoing = {learning.id for learning in learned_only_from(store.learnings, reread)}
    outgoing -= {learning.id for learning in new}
    pairs = neighbours.find(new, store, index, elsewhere)
    pairs = [pair for pair in pairs if pair.old.id not in outgoing and pair.old.note != WITHDRAWN]
    judge(pairs, model, prompt)
    verdicts = defaultdict(list)
    for pair in pairs:
        verdicts[pair.new.id].append((pair.old.id, pair.relation))
    repeats = {(learning.id, "same") for learning in elsewhere}
    kept = [candidate for candidate in candidates if repeats.isdisjoint(verdicts[candidate.learning.id])]
    return Judged(kept, verdicts, reread)
