"""Keep `recall.db` in step with the store. `hook/shared/recall.py` reads it."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from compile_wiki.core.learning import Learning
from compile_wiki.core.project import Project
from compile_wiki.delivery import names
from compile_wiki.delivery.context import is_minor, waits_for_its_error
from compile_wiki.delivery.errors import answers
from compile_wiki.hook.shared.keywords import terms
from compile_wiki.hook.shared.recall import FILE
from compile_wiki.reconcile import policy
from compile_wiki.store import Store

SCHEMA = """
CREATE TABLE state (made_for TEXT, revision INTEGER, entries INTEGER, sampled_at REAL);
CREATE TABLE entries (id TEXT PRIMARY KEY, line TEXT, topic TEXT, block TEXT, rule INTEGER, weight REAL,
    since REAL, session TEXT, terms INTEGER, occasion TEXT) WITHOUT ROWID;
CREATE INDEX rules ON entries (since) WHERE rule;
-- A term is a stem, or a name with one of the marks in hook/shared/matching.py.
CREATE TABLE terms (term TEXT, id TEXT, PRIMARY KEY (term, id)) WITHOUT ROWID;
CREATE INDEX terms_by_id ON terms (id);
CREATE TABLE common (word TEXT PRIMARY KEY, worth REAL) WITHOUT ROWID;
CREATE TABLE files (path TEXT, id TEXT, PRIMARY KEY (path, id)) WITHOUT ROWID;
CREATE INDEX files_by_id ON files (id);
CREATE TABLE errors (signature TEXT, id TEXT, line TEXT, learning TEXT, PRIMARY KEY (signature, learning))
    WITHOUT ROWID;
"""

SAMPLE_SECONDS = 7 * 86400  # Which words are common in a project changes slowly.

AsEntry = Callable[[Learning], dict[str, Any]]


def update(project: Project, store: Store, as_entry: AsEntry, style: str, keep_errors: bool = False) -> None:
    """`style` is the version of the entry template. When it changes, the tables are rebuilt.

    `keep_errors` says that the answers to errors cannot have changed.
    """
    path = project.folder / FILE
    made_for = f"{SCHEMA} {store.state.identity} {style}"
    try:
        with closing(sqlite3.connect(path, timeout=30)) as db:
            known, revision = db.execute("SELECT made_for, revision FROM state").fetchone()
            if known == made_for:
                _fill(db, store, as_entry, revision, project.root, keep_errors)
                return
    except (sqlite3.DatabaseError, TypeError):
        pass  # Missing, unfinished or damaged.
    erase(project)
    path.touch(0o600)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(SCHEMA)
        db.execute("INSERT INTO state VALUES (?, 0, 0, 0)", [made_for])
        _fill(db, store, as_entry, 0, project.root, keep_errors=False)


def erase(project: Project) -> None:
    for name in (FILE, f"{FILE}-journal"):
        (project.folder / name).unlink(missing_ok=True)


def _fill(
    db: sqlite3.Connection, store: Store, as_entry: AsEntry, revision: int, root: Path, keep_errors: bool
) -> None:
    with db:
        for learning in store.learnings.changed_since(revision):
            before = db.execute("SELECT line, since FROM entries WHERE id = ?", [learning.id]).fetchone()
            for table in ("entries", "terms", "files"):
                db.execute(f"DELETE FROM {table} WHERE id = ?", [learning.id])
            if learning.status == "active" and not learning.stale:
                entry = as_entry(learning)
                if before and before[0] == entry["line"]:
                    since = before[1]
                else:
                    since = time.time() if revision else store.learnings.stored_at(learning.id)
                _insert(db, store, learning, entry, since, root)
        if not keep_errors:
            db.execute("DELETE FROM errors")
            db.executemany("INSERT OR IGNORE INTO errors VALUES (?, ?, ?, ?)", answers(store))
        sql = "UPDATE state SET revision = ?, entries = (SELECT count(*) FROM entries)"
        db.execute(sql, [store.learnings.revision()])
        _sample(db, root)


def _sample(db: sqlite3.Connection, root: Path) -> None:
    entries, sampled_at = db.execute("SELECT entries, sampled_at FROM state").fetchone()
    if entries and time.time() - sampled_at > SAMPLE_SECONDS:
        db.execute("DELETE FROM common")
        db.executemany("INSERT INTO common VALUES (?, ?)", names.common_words(root).items())
        db.execute("UPDATE state SET sampled_at = ?", [time.time()])


def _insert(
    db: sqlite3.Connection, store: Store, learning: Learning, entry: dict[str, Any], since: float, root: Path
) -> None:
    evidence = store.learnings.evidence(learning.id)[:3]
    files = learning.all_files()
    # A person's next prompt is more like their own earlier words than like our statement.
    own = terms(" ".join([learning.text(), learning.why, *files, *(seen.quote for seen in evidence)]))
    row = [learning.id, entry["line"], entry["topic"], entry["block"], entry["rule"], learning.score("")]
    row += [since, evidence[0].session if evidence else "", len(own), names.occasion(learning)]
    db.execute(f"INSERT INTO entries VALUES ({', '.join('?' * len(row))})", row)
    is_routine = policy.is_routine_fix(learning) and policy.is_untouched(learning)
    if is_routine or ((is_minor(learning) or learning.is_lint_example) and waits_for_its_error(learning)):
        return  # A routine fix is of no use at a prompt, or when its file is read.
    own += names.as_terms(learning, root)
    db.executemany("INSERT INTO terms VALUES (?, ?)", [(term, learning.id) for term in set(own)])
    db.executemany("INSERT INTO files VALUES (?, ?)", [(path, learning.id) for path in files])
