"""How well documents match a query's words.

FTS5's own rank does not compare between stores and knows nothing of files, so it only finds the holders.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass

from compile_wiki.recall.shelf import Shelf
from compile_wiki.store.documents import Type

LONG_QUERY = 10  # In rare words. Matching that many of a longer query is a full match.
K1, B = 1.2, 0.75  # BM25's usual constants.
FILE_WEIGHT = 0.5


@dataclass(frozen=True)
class WordMatch:
    coverage: float  # The share of the query that the document holds, with rare words counting more.
    score: float  # That, and for a passage how well its whole file matches.


def match_words(terms: list[str], shelves: list[Shelf], types: list[Type]) -> list[dict[int, WordMatch]]:
    """For each shelf, by document number."""
    holders = [{term: shelf.store.documents.holding(term, types) for term in terms} for shelf in shelves]
    total = sum(shelf.store.documents.count(type) for shelf in shelves for type in types)
    weights = _weights({term: sum(len(own[term]) for own in holders) for term in terms}, total)
    matches = []
    for shelf, own in zip(shelves, holders, strict=True):
        coverage: dict[tuple[int, str], float] = defaultdict(float)
        for term, documents in own.items():
            for document in documents:
                coverage[document] += weights[term]
        files = _match_files(own, shelf.store.mined.sizes()) if "passage" in types else {}
        matches.append(
            {
                number: WordMatch(share, share + FILE_WEIGHT * (files.get(source, share) - share))
                for (number, source), share in coverage.items()
            }
        )
    return matches


def _match_files(holders: dict[str, list[tuple[int, str]]], sizes: dict[str, int]) -> dict[str, float]:
    """BM25 for whole files, with passages as the unit of frequency and of length."""
    counts = {term: Counter(file for _, file in own if file in sizes) for term, own in holders.items()}
    weights = _weights({term: len(files) for term, files in counts.items()}, len(sizes))
    average = sum(sizes.values()) / (len(sizes) or 1)
    scores: dict[str, float] = defaultdict(float)
    for term, files in counts.items():
        for file, count in files.items():
            scores[file] += weights[term] * count / (count + K1 * (1 - B + B * sizes[file] / average))
    return scores


def _weights(holders: dict[str, int], total: int) -> dict[str, float]:
    def rarity(count: int) -> float:
        return math.log(1 + (max(total - count, 0) + 0.5) / (count + 0.5))

    rarities = {term: rarity(count or 1) for term, count in holders.items()}
    whole = min(sum(rarities.values()), LONG_QUERY * rarity(1))
    return {term: value / whole for term, value in rarities.items()}
