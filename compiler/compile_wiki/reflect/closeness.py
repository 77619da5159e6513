"""Judge with no model whether two texts say the same thing, by their words and their embeddings."""

from collections import defaultdict
from collections.abc import Sequence, Set

import numpy as np

from compile_wiki.core.learning import Learning, Remark
from compile_wiki.core.text.similarity import stems
from compile_wiki.extract.offline import cues, signals
from compile_wiki.extract.offline.statements import without_opening
from compile_wiki.index.chroma import Index
from compile_wiki.index.embeddings import Vectors
from compile_wiki.reconcile.rules import bans, judge

# To repeat an entry. A plain order needs more: "Run make build" is close to "Always run make lint".
REPEATS, ORDER_REPEATS = 0.42, 0.52
HEADING_WORDS = 3
MOST_LINES = 3
SAME_WORDS = 0.75
# Words alone prove less than words that an embedding bears out.
WORDS_ALONE = 0.85


class Closeness:
    def __init__(self, index: Index) -> None:
        self.index = index
        self._vectors: dict[str, Vectors] = {}

    def table(self, texts: list[str], others: list[str], topics: Set[str] = frozenset()) -> Vectors:
        """A row for each text and a column for each of the others, from 0 to 1.

        Sharing one of the stems in `topics` counts only between texts that share nearly all their words.
        """
        own, theirs = [stems(text) for text in texts], [stems(text) for text in others]
        words = _shared_words(own, theirs, frozenset())
        if topics:
            words = np.where(words >= SAME_WORDS, words, _shared_words(own, theirs, topics))
        rows, columns = self._embed(texts), self._embed(others)
        if rows is None or columns is None:
            return words * np.float32(WORDS_ALONE)
        are_read = np.outer(list(map(self.index.can_read, texts)), list(map(self.index.can_read, others)))
        return np.where(are_read, (rows @ columns.T + words) / 2, words * WORDS_ALONE).astype(np.float32)

    def repeated_entries(self, remarks: Sequence[Remark], entries: Sequence[Learning]) -> dict[str, str]:
        """For the id of each remark that seems to say an entry again, the id of that entry."""
        if not remarks or not entries:
            return {}
        table = self.table([one.statement for one in remarks], [one.statement for one in entries])
        repeated = {}
        for remark, row in zip(remarks, table, strict=True):
            entry = entries[row.argmax()]
            needed = ORDER_REPEATS if _is_plain_order(remark.evidence.quote) else REPEATS
            if row.max() >= needed and not _is_opposite(remark, entry):
                repeated[remark.id] = entry.id
        return repeated

    def repeated_lines(self, texts: list[str], lines: list[str]) -> list[list[str]]:
        """For each text, the few lines of the instruction files that it may say again, the closest first."""
        if not texts or not lines:
            return [[] for _ in texts]
        return [
            [
                lines[number]
                for number in np.argsort(-row, kind="stable")[:MOST_LINES]
                if row[number] >= REPEATS
            ]
            for row in self.table(texts, lines)
        ]

    def _embed(self, texts: list[str]) -> "Vectors | None":
        if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            vectors = self.index.embed(new)
            if vectors is None:
                return None
            self._vectors.update(zip(new, vectors, strict=True))
        return np.array([self._vectors[text] for text in texts])


def instructs(line: str) -> bool:
    """Whether a line of an instruction file asks for something, and is no heading or description."""
    said = without_opening(line)
    is_sentence = said.endswith(".") or len(said.split()) > HEADING_WORDS
    return is_sentence and bool(cues.COMMAND.match(said) or signals.score(signals.PERSON, said) >= 2)


def _is_opposite(remark: Remark, entry: Learning) -> bool:
    """Opposites are as close as paraphrases."""
    return bans(remark.statement, entry.statement) or judge(remark.as_learning(), entry) == "supersedes"


def _is_plain_order(quote: str) -> bool:
    return bool(cues.COMMAND.match(quote)) and not signals.CORRECTS.search(quote) and "?" not in quote


def _shared_words(own: list[list[str]], theirs: list[list[str]], ignored: Set[str]) -> Vectors:
    """The number of stems that two texts share, over the geometric mean of their lengths."""
    holders = defaultdict(list)
    for column, words in enumerate(theirs):
        for stem in set(words) - ignored:
            holders[stem].append(column)
    shared = np.zeros((len(own), len(theirs)), np.float32)
    for row, words in enumerate(own):
        for stem in set(words):
            shared[row, holders[stem]] += 1
    lengths = (np.array([len(set(words)) or 1 for words in some], np.float32) for some in (own, theirs))
    return np.asarray(shared / np.sqrt(np.outer(*lengths)))
