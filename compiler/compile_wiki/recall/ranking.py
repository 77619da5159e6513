"""Weigh the evidence that a document answers a query: its words, its meaning, and exact names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from compile_wiki.index.chroma import Hits, Index
from compile_wiki.recall.query import Query
from compile_wiki.recall.shelf import Result, Shelf
from compile_wiki.recall.words import WordMatch, match_words
from compile_wiki.store.documents import Type

DEPTH = 30  # How many results each kind of evidence puts forward, at the least.
NOISE_COSINE = 0.15  # What unrelated texts reach.
ENOUGH_COSINE = 0.3
ENOUGH_COVERAGE = 0.3
MEANING_WEIGHT = 0.5
LEARNING_BONUS = 0.02  # The most that a learning's own score adds.
OWN_ID = 2.0  # More than all other evidence together.
NO_WORDS = WordMatch(0, 0)


@dataclass
class Match:
    result: Result
    words: WordMatch
    cosine: float
    exact: float  # The share of the query that is names which the document holds.
    standing: float  # From a learning's score, between 0 and 1.

    @property
    def meaning(self) -> float:
        return max(self.cosine - NOISE_COSINE, 0)

    @property
    def is_relevant(self) -> bool:
        """Words or meaning may be enough alone, or make up the amount between them."""
        meaning = self.meaning / (ENOUGH_COSINE - NOISE_COSINE)
        return bool(self.exact) or self.words.coverage / ENOUGH_COVERAGE + meaning >= 1


def rank(
    query: Query, shelves: list[Shelf], types: list[Type], limit: int, keyword: bool
) -> tuple[list[Result], list[str]]:
    """The best results, and what limited the search."""
    shelves = [shelf for shelf in shelves if any(map(shelf.store.documents.has, types))]
    depth = max(DEPTH, limit)
    matches: list[Match] = []
    limitations = []
    for shelf, words in zip(shelves, match_words(query.terms, shelves, types), strict=True):
        close, limitation = ({}, "") if keyword else _by_meaning(query, shelf, types, depth)
        matches += _matches(query, shelf, types, depth, words, close)
        limitations.append(limitation)
    return _fuse([match for match in matches if match.is_relevant])[:limit], limitations


def _by_meaning(query: Query, shelf: Shelf, types: list[Type], depth: int) -> tuple[dict[int, float], str]:
    def is_enough(hits: Hits) -> bool:
        shown = filter(None, (shelf.result(document) for document, _ in hits))
        return hits[-1][1] < NOISE_COSINE or len({result.place for result in shown}) >= depth

    index = Index(shelf.project, shelf.store)
    vector = index.embed_query(query.text)
    hits = [] if vector is None else index.nearest_until(vector, types, is_enough)
    return {document.number: cosine for document, cosine in hits}, index.limitation


def _matches(
    query: Query,
    shelf: Shelf,
    types: list[Type],
    depth: int,
    words: dict[int, WordMatch],
    close: dict[int, float],
) -> Iterator[Match]:
    exact, today = _by_name(query, shelf, types), shelf.store.today()
    by_words = sorted(words, key=lambda number: -words[number].score)
    by_name = sorted(exact, key=lambda number: (-exact[number], -words.get(number, NO_WORDS).score))
    by_meaning = sorted(close, key=lambda number: -close[number])
    results = (
        _shown(shelf, by_words, depth) | _shown(shelf, by_name, depth) | _shown(shelf, by_meaning, depth)
    )
    for number, result in results.items():
        score = result.learning.score(today) if result.learning else 0
        evidence = words.get(number, NO_WORDS), close.get(number, 0), exact.get(number, 0)
        yield Match(result, *evidence, standing=score / (score + 3))


def _shown(shelf: Shelf, numbers: Iterable[int], depth: int) -> dict[int, Result]:
    """The first that pass the filters, however far down they are."""
    results, places = {}, set()
    for number in numbers:
        document = shelf.store.documents.get(number)
        if document and (result := shelf.result(document)):
            results[number] = result
            places.add(result.place)
            if len(places) == depth:
                break
    return results


def _by_name(query: Query, shelf: Shelf, types: list[Type]) -> dict[int, float]:
    documents = shelf.store.documents
    exact: dict[int, float] = defaultdict(float)
    for name in query.names:
        holders = {d for d in documents.containing(name.text, name.phrase) if name.is_in(d.text)}
        holders |= {document for document, files in documents.tied_to(name.text) if name.is_in(files)}
        for document in holders:
            if document.type in types:
                exact[document.number] += name.share
    for document in documents.with_ids([token.lower() for token in query.tokens], types):
        exact[document.number] += OWN_ID
    return exact


def _fuse(matches: list[Match]) -> list[Result]:
    """Best first, with one result for each mined file: its best passage, with the best of each evidence."""
    most_words = max((match.words.score for match in matches), default=0) or 1
    most_meaning = max((match.meaning for match in matches), default=0)
    weight = MEANING_WEIGHT if most_meaning else 0

    def score(group: list[Match]) -> float:
        return (
            (1 - weight) * max(match.words.score for match in group) / most_words
            + weight * max(match.meaning for match in group) / (most_meaning or 1)
            + max(match.exact for match in group)
            + LEARNING_BONUS * group[0].standing
        )

    groups = defaultdict(list)
    for match in matches:
        groups[match.result.place].append(match)
    results = [
        replace(max(group, key=lambda match: score([match])).result, score=round(score(group), 4))
        for group in groups.values()
    ]
    return sorted(results, key=lambda result: (-result.score, len(result.text), result.id))
