"""Weigh the evidence that a document answers a query: its words, its file's words, its meaning, its names."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from compile_wiki.index.chroma import Index
from compile_wiki.recall.query import Query
from compile_wiki.recall.shelf import Result, Shelf
from compile_wiki.store.documents import Document, Type

DEPTH = 60  # How many candidates each kind of evidence may put forward.
NOISE_COSINE = 0.1  # What unrelated texts reach.
SURE_COSINE = 0.3
ENOUGH_WORDS = 0.3
LONG_QUERY = 10  # In rare words. A longer query need not match more of them.
LEARNING_BONUS = 0.03


@dataclass
class Match:
    shelf: Shelf
    document: Document
    result: Result
    coverage: float = 0.0  # The share of the query that it holds, with rare words counting more.
    words: float = 0.0
    cosine: float = 0.0
    exact: float = 0.0  # The share of the query that is names which it holds. 2 for its own id.


class Words:
    """Scores like BM25, but with one idea of rarity for all stores, so that their scores compare."""

    def __init__(self, query: Query, shelves: list[Shelf], types: list[Type]) -> None:
        self.holders = {
            shelf: {term: shelf.store.documents.holding(term, types) for term in query.terms}
            for shelf in shelves
        }
        total = sum(shelf.store.documents.count(type) for shelf in shelves for type in types)
        self.rarity = {
            term: _rarity(sum(len(own[term]) for own in self.holders.values()), total) for term in query.terms
        }
        self.whole = min(sum(self.rarity.values()), LONG_QUERY * _rarity(1, total)) or 1.0

    def coverage(self, shelf: Shelf) -> Counter[int]:
        shares: dict[int, float] = defaultdict(float)
        for term, holders in self.holders[shelf].items():
            share = self.rarity[term] / self.whole
            for number in holders:
                shares[number] += share
        return Counter(shares)


def _rarity(holders: int, total: int) -> float:
    holders = max(holders, 1)
    return math.log(1 + (max(total - holders, 0) + 0.5) / (holders + 0.5))


def rank(
    query: Query, shelves: list[Shelf], types: list[Type], limit: int, keyword: bool
) -> tuple[list[Result], list[str]]:
    """The best results, and what limited the search."""
    shelves = [shelf for shelf in shelves if any(map(shelf.store.documents.count, types))]
    words, depth = Words(query, shelves, types), max(DEPTH, limit)
    matches: list[Match] = []
    limitations = []
    for shelf in shelves:
        documents, coverage = shelf.store.documents, words.coverage(shelf)
        close: dict[Document, float] = {}
        if not keyword and query.tokens:
            index = Index(shelf.project, shelf.store)
            if (vectors := index.embed([query.text])) is not None:
                close = dict(index.nearest(vectors, types, depth)[0])
            limitations.append(index.limitation)
        found = filter(None, (documents.get(number) for number, _ in coverage.most_common()))
        for document in {*islice(filter(shelf.result, found), depth), *close}:
            if result := shelf.result(document):
                share = coverage[document.number]
                matches.append(Match(shelf, document, result, share, share, close.get(document, 0)))
    kept = [m for m in matches if m.coverage >= ENOUGH_WORDS or m.cosine >= SURE_COSINE]
    results = [replace(m.result, score=round((m.words + m.cosine) / 2, 4)) for m in kept]
    return sorted(results, key=lambda result: (-result.score, result.id))[:limit], limitations
