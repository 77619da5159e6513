"""Which learnings a text is about: a prompt, an error, or a part of a file."""

import math
from _sqlite3 import Connection, OperationalError
from functools import lru_cache

from compile_wiki.hook.shared.keywords import WHOLE, names, terms
from compile_wiki.hook.shared.recall import entries
from compile_wiki.hook.shared.snapshot import Entries, Entry

# In the table of terms, these mark the names that `delivery/names.py` finds for a learning.
NAME, HINT = "@", "~"
MARKS = NAME + HINT + WHOLE

MOST_CHARS, MOST_TERMS, MOST_NAMES, MOST_MATCHES = 6000, 80, 200, 20
# A term weighs 1 if only one learning has it, less as more do. A symbol's or a file's name weighs more.
NAME_WEIGHT = 2.0
TELLING = 0.5  # A term that weighs less adds its weight, but does not count as named or shared.
STRONG = 2.6  # The least total weight of a learning that the text is surely about.
LIKELY = 1.8  # And of one that may bear on it.
LEAST_TERMS = 3  # So many commoner terms will do too, if they are half of the text.
BY_CHANCE = 0.14  # Where both texts are long they share more, so a match must weigh more.
USUAL_TERMS = 30  # A longer prompt is mostly pasted output, in which any few words can turn up.


@lru_cache(maxsize=1)  # One text is looked up for the user, the project and the team.
def _terms_and_names(text: str) -> tuple[list[str], list[str]]:
    return terms(text[: MOST_CHARS // 2])[:MOST_TERMS], names(text)[:MOST_NAMES]


class Matches:
    def __init__(self, db: Connection, text: str, *, with_hints: bool = True) -> None:
        self._db = db
        self._size = db.execute("SELECT entries FROM state").fetchone()[0]
        self._asked, said = _terms_and_names(text[:MOST_CHARS])
        self._shared: dict[str, int] = {}
        self.weights: dict[str, float] = {}
        self.named: set[str] = set()  # The learnings about a file or a symbol that the text names.

        most = dict.fromkeys(self._asked, 1.0) | {NAME + name: NAME_WEIGHT for name in said}
        if with_hints:
            most |= {HINT + term: 1.0 for term in self._asked}
            # Written as code, a hint is as good as a name, which counts as a term too.
            most |= {HINT + name: NAME_WEIGHT + 1 for name in said}
        # `SELECT DISTINCT` would walk through every row of a common term.
        rows = ",".join(["(NULL)"] + ["(?)"] * len(most))
        sql = f"SELECT column1 FROM (VALUES {rows}) WHERE EXISTS (SELECT 1 FROM terms WHERE term = column1)"
        found = sorted(term for (term,) in db.execute(sql, list(most)))
        worths = self._worths(found)
        for term in found:
            self._weigh(term, most[term], worths.get(term.lstrip(MARKS), 1.0))

    def _weigh(self, term: str, most: float, worth: float) -> None:
        """Add the term's weight to the learnings that have it. A common term has none."""
        common = 10 + self._size // 100
        ids = self._db.execute("SELECT id FROM terms WHERE term = ? LIMIT ?", [term, common + 1]).fetchall()
        if len(ids) > common:
            return
        rarity = worth * (1 - math.log(len(ids)) / math.log(self._size + 100))
        for (id,) in ids:
            self.weights[id] = self.weights.get(id, 0) + most * rarity
            if rarity < TELLING:
                continue
            if most >= NAME_WEIGHT:
                self.named.add(id)
            elif not term.startswith(HINT):
                self._shared[id] = self._shared.get(id, 0) + 1

    def _worths(self, found: list[str]) -> dict[str, float]:
        """Less than 1 for each word that is all over the project, where any prompt may hold it."""
        sql = f"SELECT word, worth FROM common WHERE word IN ({','.join('?' * len(found))})"
        try:
            return dict(self._db.execute(sql, [term.lstrip(MARKS) for term in found]).fetchall())
        except OperationalError:  # An earlier version wrote the database, and the next run rebuilds it.
            return {}

    def likely(self) -> list[str]:
        """The ids of the learnings that may bear on the text, best first. That alone is too little."""
        ids = [id for id, weight in self.weights.items() if weight >= LIKELY]
        return sorted(ids, key=lambda id: -self.weights[id])[:MOST_MATCHES]

    def strong(self) -> Entries:
        """Up to three learnings that the text is surely about, best first."""
        return [entry for entry in entries(self._db, self.likely()) if self._is_strong(entry)][:3]

    def _is_strong(self, entry: Entry) -> bool:
        weight, shared, asked = self.weights[entry["id"]], self._shared.get(entry["id"], 0), len(self._asked)
        if entry["id"] in self.named:
            return weight >= STRONG
        if weight < BY_CHANCE * math.sqrt(asked * entry["terms"]):
            return False
        least = STRONG * math.sqrt(max(asked / USUAL_TERMS, 1))
        is_all_of_it = shared == asked > 1
        return weight >= least or is_all_of_it or shared >= max(LEAST_TERMS, asked / 2)
