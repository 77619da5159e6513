"""Find the learnings that a new one might repeat or reverse.

Similarity cannot tell which of the two it does, since opposites often score higher than paraphrases.
"""

from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass

from compile_wiki.core.learning import Learning
from compile_wiki.core.text.similarity import overlap
from compile_wiki.hook.shared.keywords import content_words
from compile_wiki.index.chroma import Index
from compile_wiki.store import Store

LIMIT = 5
DEPTH = 15
MIN_COSINE = 0.4
MIN_OVERLAP = 0.2


@dataclass(frozen=True)
class Neighbour:
    learning: Learning
    cosine: float  # 0 without the embedding model.


def find(
    new: list[Learning], store: Store, index: Index | None, also: list[Learning] | None = None
) -> list[list[Neighbour]]:
    """For each new learning, its closest among the stored ones, `also`, and the new ones before it."""
    unstored = [*(also or []), *new]
    by_id = {learning.id: learning for learning in unstored}
    first = len(unstored) - len(new)
    cosines = _cosines(unstored, first, index)
    found = []
    with closing(Store()) as earlier:
        for at, learning in enumerate(unstored):
            if at >= first:
                terms = content_words(learning.text())
                matches = [
                    d.id for s in (store, earlier) for d, _ in s.documents.matching(terms, "learning", DEPTH)
                ]
                close = cosines.get(at, {})
                others = (store.learnings.get(id) or by_id[id] for id in {*matches, *close})
                found.append(_best(learning, [Neighbour(other, close.get(other.id, 0)) for other in others]))
            earlier.documents.put("learning", learning.id, learning.text())
    return found


def _cosines(unstored: list[Learning], first: int, index: Index | None) -> dict[int, dict[str, float]]:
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


def _best(learning: Learning, others: list[Neighbour]) -> list[Neighbour]:
    scored = []
    for other in others:
        shared = overlap(learning.text(), other.learning.text())
        # With the model at hand, shared words alone must say more before they are worth a judge's time.
        is_close = other.cosine >= MIN_COSINE or shared >= MIN_OVERLAP * (2 if other.cosine else 1)
        if is_close and other.learning.id != learning.id:
            scored.append((-round(other.cosine + shared / 2, 3), other.learning.id, other))
    return [other for *_, other in sorted(scored)[:LIMIT]]
