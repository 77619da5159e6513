"""This machine's copy of every log, in SQLite. It also holds the projects that have not been used here."""

import json
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.learning import fingerprint
from compile_wiki.core.text.dates import timestamp
from compile_wiki.store.erased import hash_of
from compile_wiki.sync.changes import Change, cleaned, load

SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS meta (name TEXT PRIMARY KEY, value TEXT);
-- `made_here` is the identity of a store on this machine. `wording_of` is set for an earlier wording.
CREATE TABLE IF NOT EXISTS changes (
    row INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, log TEXT, made_here TEXT, unsent INTEGER,
    project TEXT, id TEXT, hash TEXT, wording_of TEXT, arrived_at TEXT, line TEXT
);
CREATE INDEX IF NOT EXISTS changes_by_id ON changes (project, id);
CREATE INDEX IF NOT EXISTS changes_by_project ON changes (project);
CREATE INDEX IF NOT EXISTS unsent_changes ON changes (row) WHERE unsent;
CREATE TABLE IF NOT EXISTS purged (row INTEGER PRIMARY KEY, project TEXT, mark TEXT, UNIQUE (project, mark));
"""
# Names in `meta`, of work that a killed sync leaves to the next.
REWRITE_LOG, WIPE_CLONE = "rewrite log", "wipe clone"
# A purge holds no text, and has to reach the other machines even from a project that is excluded now.
MAY_LEAVE = "(id = '' OR made_here NOT IN (SELECT value FROM json_each(?)))"


class Ledger:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        db.executescript(SCHEMA)
        with db:
            self.machine = self.get("machine") or secrets.token_hex(6)
            self.set("machine", self.machine)

    @property
    def log(self) -> str:
        """The name of the log that this machine writes."""
        return self.get("log") or self.machine

    def writer(self, store: str) -> str:
        return f"{self.log}-{store.lower()}"

    def begin_new_log(self) -> None:
        """Leave our log to another machine that writes it too. What is unsent moves to the new one."""
        self.set("log", secrets.token_hex(6))
        for store, line in self.db.execute("SELECT made_here, line FROM changes WHERE unsent").fetchall():
            change = load(line)
            old_key = _key(change)
            change.writer = self.writer(store)
            sql = "UPDATE changes SET key = ?, log = ?, line = ? WHERE key = ?"
            self.db.execute(sql, (_key(change), self.log, change.line(), old_key))

    def note_root(self, store: str, root: Path) -> None:
        self.set(f"root {store}", str(root))

    def roots(self) -> dict[str, Path]:
        """The project of each store whose changes are here. It is known even after the store has gone."""
        rows = self.db.execute("SELECT name, value FROM meta WHERE name LIKE 'root %'")
        return {name.removeprefix("root "): Path(root) for name, root in rows}

    def _column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.db.execute(sql, values)]

    def _changes(self, where: str, *values: Any) -> list[Change]:
        """A `+` before a column in `where` keeps SQLite from choosing a slower index for its sake."""
        return [load(line) for line in self._column(f"SELECT line FROM changes WHERE {where}", *values)]

    def get(self, name: str) -> str:
        return "".join(self._column("SELECT value FROM meta WHERE name = ?", name))

    def set(self, name: str, value: str) -> None:
        if value != self.get(name):
            self.db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, value))

    def next_number(self, project: str, store: str) -> int:
        number = self.last_number_of(project, store) + 1
        self.set(f"number {project} {store}", str(number))
        return number

    def add(self, change: Change, log: str, made_here: str = "") -> None:
        """Adding a change twice does nothing, and one about something purged is not kept."""
        id = hash = wording_of = ""
        if learning := change.learning:
            id, hash = learning.id, hash_of(learning.statement)
            wording_of = learning.superseded_by if learning.origin == "wording" else ""
            sql = "SELECT 1 FROM purged WHERE project = ? AND mark IN (?, ?, ?)"
            if self._column(sql, change.project, id, hash, wording_of):
                self._purge(change.project, [id])
                if not made_here:
                    self._note_purged_text_in(log)
                return
        source = (_key(change), log, made_here, bool(made_here))
        self.db.execute(
            "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (key) DO UPDATE SET unsent = unsent AND log != excluded.log",
            (*source, change.project, id, hash, wording_of, timestamp(), change.line()),
        )
        self._purge(change.project, change.purged)

    def _purge(self, project: str, marks: list[str]) -> None:
        for mark in marks:
            added = self.db.execute("INSERT OR IGNORE INTO purged VALUES (NULL, ?, ?)", (project, mark))
            if not added.rowcount:
                continue
            sql = "DELETE FROM changes WHERE project = ? AND ? IN (id, hash, wording_of) RETURNING id, log"
            for id, log in self.db.execute(sql, (project, mark)).fetchall():
                self._note_purged_text_in(log)
                self._purge(project, [id])

    def _note_purged_text_in(self, log: str) -> None:
        self.set(WIPE_CLONE, "yes")
        if log == self.log:
            self.set(REWRITE_LOG, "yes")

    def redact(self, redact: Callable[[str], str]) -> None:
        """For secrets that were not known as such when they came."""
        for row, log, line in self.db.execute("SELECT row, log, line FROM changes").fetchall():
            change = load(line)
            if change.learning and (clean := cleaned(change.learning, redact)) != change.learning:
                change.learning = clean
                self.db.execute("UPDATE changes SET line = ? WHERE row = ?", (change.line(), row))
                self._note_purged_text_in(log)

    def purged_after(self, project: str, row: int) -> list[tuple[int, str]]:
        sql = "SELECT row, mark FROM purged WHERE project = ? AND row > ? ORDER BY row"
        return self.db.execute(sql, (project, row)).fetchall()

    def has(self, project: str) -> bool:
        return bool(self._column("SELECT 1 FROM changes WHERE project = ? LIMIT 1", project))

    def last_row(self) -> int:
        return int(self._column("SELECT max(row) FROM changes")[0] or 0)

    def last_number_of(self, project: str, store: str) -> int:
        return int(self.get(f"number {project} {store}") or 0)

    def news(self, project: str, store: str, row: int) -> list[Change]:
        """The versions of learnings after that row, other than the store's own."""
        return self._changes("project = ? AND row > ? AND made_here != ? AND +id != ''", project, row, store)

    def versions(self, project: str, id: str) -> list[Change]:
        return self._changes("project = ? AND id = ?", project, id)

    def known_versions(self, project: str, id: str, store: str, row: int) -> list[Change]:
        """Those that the store made, or has taken in by that row."""
        where = "project = ? AND id = ? AND (+row <= ? OR made_here = ?)"
        return self._changes(where, project, id, row, store)

    def arrived_at(self, project: str, id: str, date: str) -> str:
        """When the first version came that holds this date."""
        sql = "SELECT min(arrived_at) FROM changes WHERE project = ? AND id = ? AND instr(line, ?)"
        return str(self._column(sql, project, id, date)[0] or date)

    def unsent_lines(self, excluded: list[str]) -> list[str]:
        """`excluded` holds the identities of stores whose changes stay here."""
        sql = f"SELECT line FROM changes WHERE unsent AND {MAY_LEAVE} ORDER BY row"
        return self._column(sql, json.dumps(excluded))

    def mark_all_unsent(self) -> None:
        self.db.execute("UPDATE changes SET unsent = true WHERE log = ?", (self.log,))

    def mark_sent(self, excluded: list[str]) -> None:
        sql = f"UPDATE changes SET unsent = false WHERE unsent AND {MAY_LEAVE}"
        self.db.execute(sql, (json.dumps(excluded),))


def _key(change: Change) -> str:
    """Two copies of one machine give their changes the same numbers, so the number is not enough."""
    id = change.learning.id if change.learning else ""
    stamps = str(sorted(change.stamps.items()))
    return fingerprint(change.project, change.writer, str(change.number), id, stamps, *change.purged)


@contextmanager
def open_ledger(folder: Path) -> Iterator[Ledger]:
    path = folder / "ledger.db"
    path.touch(0o600)
    try:
        with closing(sqlite3.connect(path)) as db:
            yield Ledger(db)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
        raise CompileWikiError(f"{path} is damaged ({error}). Delete it, and sync again.") from None
