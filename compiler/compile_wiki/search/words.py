"""How well documents match a query's words.

FTS5's own rank does not compare between stores and knows nothing of files, so it only finds the holders.
"""

import math
from collections import Counter, defaultdict
from typing import NamedTuple

from compile_wiki.search.scope import Scope
from compile_wiki.search.split import MAX_CHARS
from compile_wiki.store.documents import Holder, Type

LONG_QUERY = 10  # In rare words. Matching that many of a longer query is a full match.
K1, B = 1.2, 0.75  # BM25's usual constants.
USUAL_CHARS = MAX_CHARS / 2


class WordMatch(NamedTuple):
    coverage: float  # The share of the query that the document holds, with rare words counting more.
    score: float  # BM25. A passage shares it half and half with its whole file.


def match_words(terms: list[str], scopes: list[Scope], types: list[Type]) -> list[dict[int, WordMatch]]:
    """For each scope, by document number."""
    holders = [{term: scope.store.documents.holding(term, types) for term in terms} for scope in scopes]
    total = sum(scope.store.documents.count(type) for scope in scopes for type in types)
    weights = _weights({term: sum(len(own[term]) for own in holders) for term in terms}, total)
    return [_match(own, weights, scope.file_sizes) for scope, own in zip(scopes, holders, strict=True)]


def _match(
    holders: dict[str, list[Holder]], weights: dict[str, float], sizes: dict[str, int]
) -> dict[int, WordMatch]:
    coverage: dict[Holder, float] = defaultdict(float)
    for term, own in holders.items():
        for holder in own:
            coverage[holder] += weights[term]
    files, matches = _match_files(holders, sizes), {}
    for (number, source, length), share in coverage.items():
        if source in files:
            score = (share * _saturated(1, length / USUAL_CHARS) + files[source]) / 2
        else:
            # Learnings and errors are all short, and a reason added to one should not cost it its rank.
            score = share * _saturated(1, 0.5)
        matches[number] = WordMatch(share, score)
    return matches


def _match_files(holders: dict[str, list[Holder]], sizes: dict[str, int]) -> dict[str, float]:
    """Passages are the unit of frequency and of length."""
    counts = {term: Counter(h.source for h in own if h.source in sizes) for term, own in holders.items()}
    weights = _weights({term: len(files) for term, files in counts.items()}, len(sizes))
    average = sum(sizes.values()) / (len(sizes) or 1)
    scores: dict[str, float] = defaultdict(float)
    for term, files in counts.items():
        for file, count in files.items():
            scores[file] += weights[term] * _saturated(count, sizes[file] / average)
    return scores


def _saturated(count: int, relative_length: float) -> float:
    return count / (count + K1 * (1 - B + B * relative_length))


def _weights(holders: dict[str, int], total: int) -> dict[str, float]:
    def rarity(count: int) -> float:
        return math.log(1 + (max(total - count, 0) + 0.5) / (count + 0.5))

    rarities = {term: rarity(count or 1) for term, count in holders.items()}
    whole = min(sum(rarities.values()), LONG_QUERY * rarity(1))
    return {term: value / whole for term, value in rarities.items()}
