"""The searchable texts, and their keyword index."""

import json
from dataclasses import dataclass
from typing import Literal, get_args

from compile_wiki.hook.keywords import any_of, words
from compile_wiki.store.database import Database

Type = Literal["learning", "error", "passage"]
TYPES: tuple[Type, ...] = get_args(Type)


@dataclass(frozen=True)
class Document:
    number: int
    type: Type
    id: str
    source: str
    text: str


class Documents:
    def __init__(self, db: Database) -> None:
        self.db = db

    def put(self, type: Type, id: str, text: str, source: str = "") -> None:
        if text == self.db.value("SELECT text FROM documents WHERE type = ? AND id = ?", type, id):
            return
        self.drop(type, id)
        number = self.db.run("INSERT INTO documents VALUES (NULL, ?, ?, ?, ?)", type, id, source, text)
        self.db.run(
            "INSERT INTO keywords (rowid, words) VALUES (?, ?)", number.lastrowid, " ".join(words(text))
        )

    def drop(self, type: Type, id: str) -> None:
        if number := self.db.value("SELECT number FROM documents WHERE type = ? AND id = ?", type, id):
            self.db.run("DELETE FROM documents WHERE number = ?", number)
            self.db.run("DELETE FROM keywords WHERE rowid = ?", number)
            self.db.run("INSERT INTO dropped_documents VALUES (?, ?)", number, type)

    def get(self, number: int) -> Document | None:
        row = self.db.run("SELECT * FROM documents WHERE number = ?", number).fetchone()
        return Document(*row) if row else None

    def after(self, number: int, type: Type, limit: int) -> list[Document]:
        sql = "SELECT * FROM documents WHERE number > ? AND +type = ? ORDER BY number LIMIT ?"
        return [Document(*row) for row in self.db.run(sql, number, type, limit)]

    def count(self, type: Type, up_to: int = 2**62) -> int:
        sql = "SELECT count(*) FROM documents WHERE type = ? AND number <= ?"
        return int(self.db.value(sql, type, up_to))

    def dropped(self, type: Type) -> list[int]:
        return self.db.column("SELECT number FROM dropped_documents WHERE type = ?", type)

    def forget_dropped(self, numbers: list[int]) -> None:
        with self.db.transaction():
            for number in numbers:
                self.db.run("DELETE FROM dropped_documents WHERE number = ?", number)

    def holding(self, term: str, types: list[Type]) -> list[int]:
        sql = (
            "SELECT number FROM keywords CROSS JOIN documents ON number = keywords.rowid"
            " WHERE keywords MATCH ? AND type IN (SELECT value FROM json_each(?))"
        )
        return self.db.column(sql, any_of([term]), json.dumps(types))

    def matching(self, terms: list[str], type: Type, limit: int) -> list[tuple[Document, float]]:
        """The documents that hold any of the terms, best first, with their BM25 scores."""
        if not terms:
            return []
        rows = self.db.run(
            "SELECT documents.*, -rank FROM keywords CROSS JOIN documents ON number = keywords.rowid"
            " WHERE keywords MATCH ? AND type = ? ORDER BY rank LIMIT ?",
            any_of(terms),
            type,
            limit,
        )
        return [(Document(*row[:-1]), row[-1]) for row in rows]
