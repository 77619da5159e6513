"""Weigh the evidence that a document answers a query: its words, its meaning, and exact names."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean

from compile_wiki.index.chroma import Hits, Index
from compile_wiki.search.query import Query
from compile_wiki.search.scope import Result, Scope
from compile_wiki.search.words import WordMatch, match_words
from compile_wiki.store.documents import Type

DEPTH = 30  # How many results each kind of evidence puts forward, at the least.
FEW = 500  # Up to so many candidates, comparing each is quicker than looking for them among the rest.
CLOSEST_PASSAGES = 3  # How many of a file's passages tell what it is about.
NOISE_COSINE = 0.2  # What unrelated texts reach.
ENOUGH_COSINE = 0.35
ENOUGH_COVERAGE = 0.3
NEAR_THE_BEST = 0.5
LEARNING_BONUS = 0.02  # The most that a learning's own score adds.
OWN_ID = 2.0  # More than all other evidence together.
NO_WORDS = WordMatch(0, 0)
LOOSE = "Nothing matches well. These passages only share a word or two with the query."


@dataclass(frozen=True)
class Match:
    result: Result
    words: WordMatch
    cosine: float
    meaning: float  # The cosine, or for a passage that of its file.
    exact: float  # The share of the query that is names which the document holds.
    standing: float  # From a learning's score, between 0 and 1.

    @property
    def is_convincing(self) -> bool:
        """Words or meaning may be enough alone, or make up the amount between them."""
        closeness = max(self.cosine - NOISE_COSINE, 0) / (ENOUGH_COSINE - NOISE_COSINE)
        return bool(self.exact) or self.words.coverage / ENOUGH_COVERAGE + closeness >= 1


def rank(
    query: Query, scopes: list[Scope], types: list[Type], limit: int, keyword: bool
) -> tuple[list[Result], list[str]]:
    """The best results, and what limited the search."""
    scopes = [scope for scope in scopes if any(map(scope.store.documents.has, types))]
    depth = max(DEPTH, limit)
    matches: list[Match] = []
    limitations = []
    for scope, words in zip(scopes, match_words(query.terms, scopes, types), strict=True):
        hits, limitation = ([], "") if keyword else _by_meaning(query, scope, types, depth)
        matches += _matches(scope, depth, words, hits, _by_name(query, scope, types))
        limitations.append(limitation)
    if not any(match.is_convincing for match in matches):
        # A weak passage may still be worth a look, but a weak learning would be mistaken for the rule.
        matches = [match for match in matches if match.result.type == "passage" and match.words.coverage]
        if matches:
            limitations.append(LOOSE)
    return _fuse(matches)[:limit], limitations


def _by_meaning(query: Query, scope: Scope, types: list[Type], depth: int) -> tuple[Hits, str]:
    def is_enough(hits: Hits) -> bool:
        shown = filter(None, (scope.result(document) for document, _ in hits))
        return hits[-1][1] < NOISE_COSINE / 2 or len({result.place for result in shown}) >= depth

    index = Index(scope.project, scope.store)
    vector = index.embed_query(query.text)
    if vector is None:
        hits = []
    elif scope.candidates is not None and len(scope.candidates) <= FEW:
        hits = index.compare(vector, types, scope.candidates)
    else:
        hits = index.nearest_until(vector, types, is_enough)
    return hits, index.limitation


def _by_name(query: Query, scope: Scope, types: list[Type]) -> dict[int, float]:
    documents = scope.store.documents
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


def _matches(
    scope: Scope, depth: int, words: dict[int, WordMatch], hits: Hits, exact: dict[int, float]
) -> Iterator[Match]:
    cosines = {document.number: cosine for document, cosine in hits}
    orders = (
        sorted(words, key=lambda number: -words[number].score),
        sorted(cosines, key=lambda number: -cosines[number]),
        sorted(exact, key=lambda number: (-exact[number], -words.get(number, NO_WORDS).score)),
    )
    results = {number: result for order in orders for number, result in _shown(scope, order, depth)}
    files, today = _file_cosines(hits, scope.file_sizes), scope.store.today()
    for number, result in results.items():
        cosine = cosines.get(number, 0)
        score = result.learning.score(today) if result.learning else 0
        yield Match(
            result,
            words.get(number, NO_WORDS),
            cosine,
            meaning=max(files.get(result.source, cosine) if result.type == "passage" else cosine, 0),
            exact=exact.get(number, 0),
            standing=score / (score + 3),
        )


def _shown(scope: Scope, numbers: list[int], depth: int) -> Iterator[tuple[int, Result]]:
    """The results among these documents that pass the filters, in order, up to `depth` places."""
    places = set()
    for number in numbers:
        if scope.candidates is not None and number not in scope.candidates:
            continue
        document = scope.store.documents.get(number)
        if document and (result := scope.result(document)):
            yield number, result
            places.add(result.place)
            if len(places) == depth:
                return


def _file_cosines(hits: Hits, sizes: dict[str, int]) -> dict[str, float]:
    """The mean of each file's closest passages. Those not among the hits count as the furthest hit."""
    files = defaultdict(list)
    for document, cosine in hits:
        if document.source in sizes:
            files[document.source].append(cosine)
    unseen = [min(map(min, files.values()), default=0)] * CLOSEST_PASSAGES
    return {
        file: fmean(sorted(cosines + unseen, reverse=True)[: min(CLOSEST_PASSAGES, sizes[file])])
        for file, cosines in files.items()
    }


def _fuse(matches: list[Match]) -> list[Result]:
    """Best first. A weak match is left out if a convincing one is much better."""
    most_words = max((match.words.score for match in matches), default=0) or 1
    most_meaning = max((match.meaning for match in matches), default=0)

    def score(match: Match, meaning: float) -> float:
        words = match.words.score / most_words
        shared = (words + meaning / most_meaning) / 2 if most_meaning else words
        return round(shared + match.exact + LEARNING_BONUS * match.standing, 4)

    places = defaultdict(list)
    for match in matches:
        places[match.result.place].append(match)
    convincing: list[Result] = []
    weak: list[Result] = []
    for own in places.values():
        best = max(own, key=lambda match: score(match, match.cosine))
        result = replace(best.result, score=max(score(match, match.meaning) for match in own))
        if any(match.is_convincing for match in own):
            convincing.append(result)
        else:
            weak.append(result)
    least = max((result.score for result in convincing), default=0) * NEAR_THE_BEST
    results = convincing + [result for result in weak if result.score >= least]
    return sorted(results, key=lambda result: (-result.score, len(result.text), result.id))
