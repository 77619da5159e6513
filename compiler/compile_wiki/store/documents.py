"""The searchable texts, their keyword index, and the files that `mine` has read passages from."""

import json
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from compile_wiki.core.learning import fingerprint
from compile_wiki.hook.shared.keywords import any_of, words
from compile_wiki.store.database import Table

Type = Literal["learning", "error", "passage", "remark"]
TYPES: tuple[Type, ...] = get_args(Type)
SEARCHED: tuple[Type, ...] = ("learning", "error", "passage")  # A remark is never shown to an agent.
_LIST = "(SELECT value FROM json_each(?))"
_MATCHES = "keywords CROSS JOIN documents ON number = keywords.rowid WHERE keywords MATCH ?"


@dataclass(frozen=True)
class Document:
    number: int
    type: Type
    id: str
    source: str
    text: str


class Holder(NamedTuple):
    """A document that holds a word."""

    number: int
    source: str
    length: int


class Documents(Table):
    def put(self, type: Type, id: str, text: str, source: str = "") -> None:
        if text == self.db.value("SELECT text FROM documents WHERE type = ? AND id = ?", type, id):
            return
        self.drop(type, id)
        added = self.db.run("INSERT INTO documents VALUES (NULL, ?, ?, ?, ?)", type, id, source, text)
        keywords = " ".join(words(text))
        self.db.run("INSERT INTO keywords (rowid, words) VALUES (?, ?)", added.lastrowid, keywords)

    def drop(self, type: Type, id: str) -> None:
        if number := self.db.value("SELECT number FROM documents WHERE type = ? AND id = ?", type, id):
            self.db.run("DELETE FROM documents WHERE number = ?", number)
            self.db.run("DELETE FROM keywords WHERE rowid = ?", number)
            self.db.run("INSERT INTO dropped_documents VALUES (?, ?)", number, type)

    def get(self, number: int) -> Document | None:
        row = self.db.run("SELECT * FROM documents WHERE number = ?", number).fetchone()
        return Document(*row) if row else None

    def after(self, number: int, type: Type, limit: int) -> list[Document]:
        sql = "SELECT * FROM documents WHERE number > ? AND type = ? ORDER BY number LIMIT ?"
        return [Document(*row) for row in self.db.run(sql, number, type, limit)]

    def numbers(self, type: Type) -> list[int]:
        return sorted(self.db.column("SELECT number FROM documents WHERE type = ?", type))

    def has(self, type: Type) -> bool:
        return bool(self.db.value("SELECT 1 FROM documents WHERE type = ? LIMIT 1", type))

    def count(self, type: Type, up_to: int = 2**62) -> int:
        sql = "SELECT count(*) FROM documents WHERE type = ? AND number <= ?"
        return int(self.db.value(sql, type, up_to))

    def dropped(self, type: Type) -> list[int]:
        return self.db.column("SELECT number FROM dropped_documents WHERE type = ?", type)

    def forget_dropped(self, numbers: list[int]) -> None:
        self.db.run(f"DELETE FROM dropped_documents WHERE number IN {_LIST}", json.dumps(numbers))

    def narrowed(self, kind: str, topic: str, importance: int, file_name: str) -> set[int]:
        """The numbers of the documents that might pass such filters. An empty value filters nothing."""
        sql = (
            "SELECT number FROM learnings CROSS JOIN documents"
            " ON type = 'learning' AND documents.id = learnings.id"
            " WHERE ? IN ('', kind) AND ? IN ('', topic) AND importance >= ?"
            " AND instr(statement || fix || files, ?)"
        )
        # In `files`, which is JSON, only ASCII stands as it is.
        numbers = self.db.column(sql, kind, topic, importance, file_name if file_name.isascii() else "")
        if not (kind or topic or importance):
            sql = "SELECT number FROM documents WHERE type = 'error' OR (source > '' AND instr(source, ?))"
            numbers += self.db.column(sql, file_name)
        return set(numbers)

    def with_ids(self, ids: list[str], types: list[Type]) -> list[Document]:
        sql = f"SELECT * FROM documents WHERE type IN {_LIST} AND id IN {_LIST}"
        return [Document(*row) for row in self.db.run(sql, json.dumps(types), json.dumps(ids))]

    def holding(self, term: str, types: list[Type]) -> list[Holder]:
        """Each document with the word, in any of its forms."""
        sql = f"SELECT number, source, length(text) FROM {_MATCHES} AND type IN {_LIST}"
        return [Holder(*row) for row in self.db.run(sql, any_of([term]), json.dumps(types))]

    def containing(self, text: str, phrase: str) -> list[Document]:
        """The documents that may hold the text: those indexed under `phrase`, or else from a full scan."""
        if phrase:
            rows = self.db.run(f"SELECT documents.* FROM {_MATCHES}", any_of([phrase]))
        else:
            rows = self.db.run("SELECT * FROM documents WHERE instr(text, ?)", text)
        return [Document(*row) for row in rows]

    def tied_to(self, name: str) -> list[tuple[Document, str]]:
        """Learnings about a file of that name, and the first passage of such a file, with their paths."""
        rows = self.db.run(
            "SELECT documents.*, files FROM learnings CROSS JOIN documents"
            " ON type = 'learning' AND documents.id = learnings.id WHERE instr(lower(files), lower(?))"
            " UNION ALL SELECT documents.*, path FROM mined CROSS JOIN documents"
            " ON number = (SELECT min(number) FROM documents WHERE source = path)"
            " WHERE lower(substr(replace(path, '\\', '/'), -length(?))) = lower(?)",
            *(name, name, name),
        )
        return [(Document(*row[:-1]), row[-1]) for row in rows]

    def matching(self, terms: list[str], type: Type, limit: int) -> list[tuple[Document, float]]:
        """The documents that hold any of the terms, best first, with their BM25 scores."""
        if not terms:
            return []
        sql = f"SELECT documents.*, -rank FROM {_MATCHES} AND type = ? ORDER BY rank LIMIT ?"
        return [(Document(*row[:-1]), row[-1]) for row in self.db.run(sql, any_of(terms), type, limit)]


@dataclass(frozen=True)
class MinedFile:
    path: str
    made_from: str  # Changes when the file does, or the way that it is redacted.
    passages: int
    skipped: str  # Why its contents could not be used.


class Mined(Table):
    def under(self, folder: Path) -> dict[str, MinedFile]:
        files = (MinedFile(*row) for row in self.db.run("SELECT * FROM mined"))
        return {file.path: file for file in files if Path(file.path).is_relative_to(folder)}

    def sizes(self) -> dict[str, int]:
        """How many passages each file has."""
        return dict(map(tuple, self.db.run("SELECT path, passages FROM mined WHERE passages")))

    def save(self, path: str, made_from: str, passages: list[str], skipped: str = "") -> MinedFile:
        """A passage that has not changed keeps its id and its vector."""
        texts = {fingerprint(path, text)[:16]: text for text in passages}
        for id in set(self._ids(path)) - set(texts):
            Documents(self.db).drop("passage", id)
        for id, text in texts.items():
            Documents(self.db).put("passage", id, text, path)
        file = MinedFile(path, made_from, len(texts), skipped)
        self.db.run("INSERT OR REPLACE INTO mined VALUES (?, ?, ?, ?)", *astuple(file))
        return file

    def remove(self, path: str) -> None:
        for id in self._ids(path):
            Documents(self.db).drop("passage", id)
        self.db.run("DELETE FROM mined WHERE path = ?", path)

    def _ids(self, path: str) -> list[str]:
        # The `+` keeps SQLite from using the index on that column, which would be the slower one.
        return self.db.column("SELECT id FROM documents WHERE source = ? AND +type = 'passage'", path)
