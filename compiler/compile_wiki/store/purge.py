"""Take a learning, or secrets, out of every table of the store."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from compile_wiki.hook.shared.keywords import content_words
from compile_wiki.store.database import Table
from compile_wiki.store.documents import Documents
from compile_wiki.store.erased import ERASED

# The tables with rows that belong to a learning, and the column that holds its id.
_BY_ID = {"learnings": "id", "evidence": "learning", "history": "learning", "deliveries": "id"}
# Every column that holds what was said or run, by the name that a user knows it by.
_PLACES = {
    "learnings": ("learnings.statement", "learnings.why", "learnings.fix", "history.before", "history.after"),
    "quotes": ("evidence.quote",),
    "remarks": ("remarks.statement", "remarks.quote"),
    "past errors": ("failures.command", "failures.error", "failures.fix"),
    "hand-offs": ("handoffs.body",),
    "the queue": ("transcripts.cursor", "transcripts.tail", "chunks.body", "chunks.candidates"),
    "summaries": ("topics.description", "topics.overview", "topics.sentences"),
    "notices": ("meta.value",),
    "the search index": ("documents.text",),
}
_HOLD_JSON = (
    *_PLACES["the queue"],
    "history.before",
    "history.after",
    "handoffs.body",
    "topics.sentences",
    "meta.value",
)
# Where a purged learning's words are cut out. Other learnings keep theirs: a cut could reverse a rule.
_FOR_A_LEARNING = (
    *_PLACES["the queue"],
    "evidence.quote",
    "remarks.quote",
    "topics.description",
    "topics.overview",
    "meta.value",
)
# Where secrets are cut out. Learnings and documents are saved anew instead, so that the indexes follow.
_FOR_SECRETS = (
    *_FOR_A_LEARNING,
    *_PLACES["past errors"],
    "remarks.statement",
    "pages.baseline",
    "pages.intended",
    "pages.head",
    "history.before",
    "history.after",
    "handoffs.body",
    "topics.sentences",
)


class Purge(Table):
    def remove(self, ids: set[str], lines: set[str], scrub: Callable[[str], str]) -> None:
        """Delete the learnings and what was kept of their source lines, and `scrub` the rest."""
        documents = Documents(self.db)
        purged = {word for id in ids for word in self._words_of(id)}
        for id in ids:
            documents.drop("learning", id)
            for table, column in _BY_ID.items():
                self.db.run(f"DELETE FROM {table} WHERE {column} = ?", id)
        for line in lines:
            self._erase_overlapping_quotes(line, purged)
            self.db.run(
                "UPDATE transcripts SET tail = '[]',"
                " cursor = json_replace(cursor, '$.state.failures', json('[]'))"
                " WHERE number = (SELECT transcript FROM seen WHERE line = ?)",
                line,
            )
        for row in self.db.run("SELECT * FROM documents WHERE type = 'passage'").fetchall():
            documents.put(row["type"], row["id"], scrub(row["text"]), row["source"])
        self._scrub(scrub, _FOR_A_LEARNING)

    def texts_by_place(self) -> Iterator[tuple[str, list[str]]]:
        for name, places in _PLACES.items():
            texts: list[str] = []
            for place in places:
                table, column = place.split(".")
                for text in filter(None, self.db.column(f"SELECT {column} FROM {table}")):
                    texts += _strings(json.loads(text)) if place in _HOLD_JSON else [text]
            yield name, texts

    def scrub_everything(self, scrub: Callable[[str], str]) -> None:
        """Pass every text through `scrub`, except the learnings' current words, which are saved anew."""
        for row in self.db.run("SELECT * FROM documents").fetchall():
            Documents(self.db).put(row["type"], row["id"], scrub(row["text"]), row["source"])
        self._scrub(scrub, _FOR_SECRETS)

    def _scrub(self, scrub: Callable[[str], str], places: tuple[str, ...]) -> None:
        self.db.connection.create_function("scrub", 1, lambda text: scrub(text) if text else text)
        self.db.connection.create_function("scrub_json", 1, lambda text: _scrub_json(text, scrub))
        for place in places:
            table, column = place.split(".")
            clean = f"scrub_json({column})" if place in _HOLD_JSON else f"scrub({column})"
            self.db.run(f"UPDATE {table} SET {column} = {clean} WHERE {column} != {clean}")

    def _words_of(self, id: str) -> list[str]:
        return content_words(
            self.db.value("SELECT statement || ' ' || fix FROM learnings WHERE id = ?", id) or ""
        )

    def _erase_overlapping_quotes(self, line: str, purged: set[str]) -> None:
        """Erase other learnings' quotes of this line if they hold a word that only a purged learning has."""
        for id, quote in self.db.run("SELECT learning, quote FROM evidence WHERE line = ?", line).fetchall():
            if purged.difference(self._words_of(id)).intersection(content_words(quote)):
                self.db.run("UPDATE evidence SET quote = ? WHERE learning = ? AND line = ?", ERASED, id, line)

    def compact(self) -> None:
        """Deleted text lingers in the keyword index, in free pages and in the log."""
        self.db.run("INSERT INTO keywords (keywords) VALUES ('rebuild')")
        self.db.run("VACUUM")
        self.db.run("PRAGMA wal_checkpoint(TRUNCATE)")


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in _strings(item)]
    return [value] if isinstance(value, str) else []


def _scrub_json(text: str, scrub: Callable[[str], str]) -> str:
    def scrubbed(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: scrubbed(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(scrubbed, value))
        return scrub(value) if isinstance(value, str) else value

    if not text:
        return text
    value = json.loads(text)
    return text if (clean := scrubbed(value)) == value else json.dumps(clean, ensure_ascii=False)
