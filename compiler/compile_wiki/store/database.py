"""The connection and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from compile_wiki.store.migrations import migrate


class Database:
    def __init__(self, path: Path | None) -> None:
        """With no path, the database is in memory."""
        self.connection = sqlite3.connect(path or ":memory:", timeout=60, isolation_level=None)
        self.connection.row_factory = sqlite3.Row
        try:
            migrate(self.connection, path)
            self.run("PRAGMA journal_mode = WAL")
        except BaseException:
            self.connection.close()
            raise

    def run(self, sql: str, *values: Any) -> sqlite3.Cursor:
        return self.connection.execute(sql, values)

    def value(self, sql: str, *values: Any) -> Any:
        row = self.run(sql, *values).fetchone()
        return row[0] if row else None

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.run(sql, *values)]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A transaction that starts inside another becomes part of the outer one."""
        if self.connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        with self.connection:
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several reads that see the store as of one moment."""
        self.run("SAVEPOINT reading")
        try:
            yield
        finally:
            self.run("RELEASE reading")


class Table:
    """The base of the classes that each read and write one part of the store."""

    def __init__(self, db: Database) -> None:
        self.db = db
