"""The store's tables. A released step never changes: add one."""

import sqlite3
from contextlib import closing
from pathlib import Path

from compile_wiki.core.errors import CompileWikiError

FORMAT_1 = """
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO meta VALUES ('identity', '"' || hex(randomblob(8)) || '"');

-- The fields of Learning, then three that the store keeps for itself.
CREATE TABLE learnings (
    id TEXT PRIMARY KEY, kind TEXT, statement TEXT, said_at TEXT, why TEXT, fix TEXT, topic TEXT,
    files TEXT, relations TEXT, importance INTEGER, trust TEXT, status TEXT, origin TEXT,
    pinned INTEGER, reviewed INTEGER, own_words INTEGER, sessions INTEGER, first_said_at TEXT,
    closed_at TEXT, replaces TEXT, superseded_by TEXT, note TEXT, stale INTEGER,
    relapses INTEGER, prompt_version TEXT, model TEXT,
    wording TEXT, revision INTEGER, stored_at REAL
);
CREATE INDEX learnings_by_topic ON learnings (status, topic, revision);
CREATE INDEX learnings_by_wording ON learnings (wording);
CREATE INDEX learnings_by_revision ON learnings (revision);
CREATE TABLE evidence (
    learning TEXT, line TEXT, quote TEXT, role TEXT, at TEXT, session TEXT, branch TEXT, change INTEGER,
    PRIMARY KEY (learning, line)
);
CREATE INDEX evidence_by_line ON evidence (line);

-- What happened to each learning, for commit messages, `show` and `undo`.
CREATE TABLE changes (
    number INTEGER PRIMARY KEY, kind TEXT, at TEXT, git_commit TEXT,
    publication INTEGER, undone INTEGER DEFAULT 0
);
CREATE TABLE history (change INTEGER, learning TEXT, before TEXT, after TEXT, PRIMARY KEY (change, learning));
CREATE INDEX history_by_learning ON history (learning);

-- `baseline` is the text that we last saw or wrote; `intended`, the text that we are about to write.
CREATE TABLE pages (name TEXT PRIMARY KEY, baseline TEXT, intended TEXT, head TEXT, made_from TEXT);
CREATE TABLE topics (name TEXT PRIMARY KEY, description TEXT, overview TEXT, related TEXT, covers TEXT);

-- Work on its way in.
CREATE TABLE jobs (path TEXT PRIMARY KEY, session TEXT, due REAL, ended INTEGER, retry_at REAL DEFAULT 0);
CREATE TABLE transcripts (
    number INTEGER PRIMARY KEY, path TEXT UNIQUE, size INTEGER, modified INTEGER, cursor TEXT, tail TEXT
);
CREATE TABLE seen (line TEXT PRIMARY KEY, transcript INTEGER) WITHOUT ROWID;
CREATE TABLE chunks (
    number INTEGER PRIMARY KEY AUTOINCREMENT, transcript TEXT, body TEXT, candidates TEXT,
    tries INTEGER DEFAULT 0
);

CREATE TABLE failures (
    line TEXT PRIMARY KEY, id TEXT, signature TEXT, command TEXT, error TEXT, at TEXT, session TEXT,
    fix TEXT, fix_line TEXT, files TEXT, fixed_files TEXT
);
CREATE INDEX failures_by_id ON failures (id);
CREATE INDEX failures_by_session ON failures (session);
CREATE TABLE deliveries (session TEXT, id TEXT, at TEXT, PRIMARY KEY (session, id)) WITHOUT ROWID;
CREATE INDEX deliveries_by_id ON deliveries (id);
CREATE TABLE erased (hash TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE shared (id TEXT PRIMARY KEY, body TEXT) WITHOUT ROWID;
CREATE TABLE mentions (name INTEGER, learning TEXT, PRIMARY KEY (name, learning)) WITHOUT ROWID;
CREATE INDEX mentions_by_learning ON mentions (learning);
CREATE TABLE handoffs (session TEXT PRIMARY KEY, at TEXT, body TEXT);

-- Everything that can be searched. A changed text gets a new number, which is how Chroma keeps up.
CREATE TABLE documents (
    number INTEGER PRIMARY KEY AUTOINCREMENT, type TEXT, id TEXT, source TEXT, text TEXT, UNIQUE (type, id)
);
CREATE INDEX documents_by_source ON documents (source);
CREATE INDEX documents_by_type ON documents (type);
CREATE TABLE mined (path TEXT PRIMARY KEY, made_from TEXT, passages INTEGER, skipped TEXT);
CREATE TABLE dropped_documents (number INTEGER PRIMARY KEY, type TEXT);
CREATE VIRTUAL TABLE keywords USING fts5 (words, tokenize = 'porter unicode61 remove_diacritics 2');
"""

FORMAT_2 = """
CREATE TABLE remarks (
    id TEXT PRIMARY KEY, statement TEXT, learning TEXT,
    line TEXT, quote TEXT, at TEXT, session TEXT, branch TEXT, resembles TEXT, agent TEXT
);
CREATE INDEX remarks_by_line ON remarks (line);
CREATE TABLE unreflected (id TEXT PRIMARY KEY, due INTEGER);
CREATE INDEX unreflected_by_due ON unreflected (due);

ALTER TABLE evidence ADD COLUMN agent TEXT DEFAULT '';

ALTER TABLE learnings ADD COLUMN guards TEXT DEFAULT '[]';
CREATE INDEX guarded_learnings ON learnings (id) WHERE guards != '[]';
CREATE TABLE firings (guard TEXT, session TEXT, at TEXT, PRIMARY KEY (guard, session, at)) WITHOUT ROWID;

-- Articles. A paragraph on a page whose hash is not here is a person's.
ALTER TABLE topics ADD COLUMN sentences TEXT DEFAULT '[]';
ALTER TABLE topics ADD COLUMN seen TEXT DEFAULT '[]';
CREATE TABLE written_paragraphs (hash TEXT PRIMARY KEY) WITHOUT ROWID;

-- What the user said and `offline` could only propose is the nearest thing to a remark that format 1 has.
INSERT OR IGNORE INTO remarks
    SELECT printf('r%.3s%04x', id, row_number() OVER (ORDER BY id, line)),
        statement, '', line, quote, at, session, branch, '', ''
    FROM learnings JOIN evidence ON learning = id
    WHERE status = 'proposed' AND model = 'offline' AND role = 'user';
INSERT INTO documents SELECT NULL, 'remark', id, '', statement FROM remarks;
INSERT INTO keywords (rowid, words) SELECT number, text FROM documents WHERE type = 'remark';

-- Format 1 let the guesses of `offline` pile up. Twenty stay, the user's latest first.
UPDATE learnings SET status = 'archived', closed_at = said_at, note = 'it was one of too many guesses',
    revision = (SELECT max(revision) + 1 FROM learnings)
    WHERE id IN (
        SELECT id FROM learnings
        WHERE status = 'proposed' AND model = 'offline' AND replaces = ''
            AND NOT (reviewed OR pinned OR own_words)
            AND note IN (
                'Only the assistant said it.', 'It may have been meant for one task only.',
                'It answered one of the agent''s questions, perhaps for one task only.'
            )
        ORDER BY trust = 'user' DESC, sessions DESC, said_at DESC, id LIMIT -1 OFFSET 20
    );

INSERT INTO unreflected SELECT id, false FROM learnings WHERE status IN ('active', 'proposed') ORDER BY rowid;
INSERT OR IGNORE INTO unreflected SELECT id, false FROM remarks;

-- Every learning is checked again, since `mentions` now holds the names of settings too.
DELETE FROM meta WHERE name = 'checked_revision';
"""

STEPS = [FORMAT_1, FORMAT_2]


def migrate(db: sqlite3.Connection, path: Path | None) -> None:
    """Bring the store up to date, all steps or none, after backing it up."""
    if _version(db, path) == len(STEPS):
        return
    db.execute("BEGIN IMMEDIATE")
    with db:
        version = _version(db, path)  # Another process may have migrated while we waited for the lock.
        if path and 0 < version < len(STEPS):
            _back_up(path, version)
        for step in STEPS[version:]:
            for statement in step.split(";\n"):
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(STEPS)}")


def _back_up(path: Path, version: int) -> None:
    """Through a connection of its own, since one that holds the write lock cannot be copied."""
    backup = path.with_name(f"{path.name}.format-{version}.backup")
    backup.touch(0o600)
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(backup)) as copy:
        source.backup(copy)


def _version(db: sqlite3.Connection, path: Path | None) -> int:
    version = int(db.execute("PRAGMA user_version").fetchone()[0])
    if version > len(STEPS):
        raise CompileWikiError(
            f"{path} was written by a newer compile-wiki (format {version}; this one reads up to "
            f"{len(STEPS)}). It was left as it is. Upgrade compile-wiki."
        )
    return version
