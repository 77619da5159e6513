"""Find the learnings that a new one might repeat or reverse.

Similarity cannot tell which of the two it does, since opposites often score higher than paraphrases.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

from compile_wiki.core.learning import Learning
from compile_wiki.core.text.similarity import overlap
from compile_wiki.hook.shared.keywords import content_words
from compile_wiki.index.chroma import Index
from compile_wiki.reconcile import rules
from compile_wiki.store import Store

MOST_NEIGHBOURS = 5
DEPTH = 15  # How many hits of each search are considered.
MIN_COSINE = 0.4
MIN_OVERLAP = 0.2


@dataclass
class Pair:
    """A new learning and one of its neighbours."""

    new: Learning
    old: Learning
    cosine: float  # 0 without the embedding model.

    def __post_init__(self) -> None:
        self.relation = rules.judge(self.new, self.old, self.cosine)  # Until a model judges the pair.


def find(new: list[Learning], store: Store, index: Index | None, also: Sequence[Learning] = ()) -> list[Pair]:
    """Pair each new learning with its closest among the stored ones, `also`, and the new ones before it."""
    unstored = [*also, *new]
    by_id = {learning.id: learning for learning in unstored}
    first = len(also)
    cosines = _cosines(unstored, first, index)
    found = []
    with closing(Store()) as earlier:  # In memory, to search those that are not stored yet.
        for at, learning in enumerate(unstored):
            if at >= first:
                terms = content_words(learning.text())
                ids = set(cosines[at])
                for searched in (store, earlier):
                    ids.update(hit.id for hit, _ in searched.documents.matching(terms, "learning", DEPTH))
                others = [store.learnings.get(id) or by_id[id] for id in ids]
                found += _closest(learning, others, cosines[at])
            earlier.documents.put("learning", learning.id, learning.text())
    return found


def _cosines(unstored: list[Learning], first: int, index: Index | None) -> dict[int, dict[str, float]]:
    """For each position from `first` on, the cosines of its nearest learnings by their ids."""
    cosines: dict[int, dict[str, float]] = defaultdict(dict)
    if not index or first == len(unstored):
        return cosines
    vectors = index.embed([learning.text() for learning in unstored])
    if vectors is None:
        return cosines
    for at, hits in enumerate(index.nearest(vectors[first:], ["learning"], DEPTH), first):
        cosines[at] = {document.id: cosine for document, cosine in hits}
        scores = vectors[:at] @ vectors[at]
        cosines[at] |= {unstored[other].id: float(scores[other]) for other in scores.argsort()[-DEPTH:]}
    return cosines


def _closest(new: Learning, others: list[Learning], cosines: dict[str, float]) -> list[Pair]:
    scored = []
    for old in others:
        cosine, shared = cosines.get(old.id, 0), overlap(new.text(), old.text())
        # With the model at hand, shared words alone must say more before they are worth a judge's time.
        is_close = cosine >= MIN_COSINE or shared >= MIN_OVERLAP * (2 if cosine else 1)
        # Lint examples all read alike, and those of one rule share an id.
        if is_close and old.id != new.id and not (new.is_lint_example or old.is_lint_example):
            scored.append((-round(cosine + shared / 2, 3), old.id, old, cosine))
    return [Pair(new, old, cosine) for *_, old, cosine in sorted(scored)[:MOST_NEIGHBOURS]]
