"""Stores of an older and of a newer format."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from compile_wiki.cli import COMMANDS
from compile_wiki.store import migrations
from support.hooks import end, fire, wait_for_worker
from support.wiki import LINT, TABS

CURRENT = len(migrations.STEPS)
KILLED_MIDWAY = """
import os, signal, sqlite3, sys
from pathlib import Path
from compile_wiki.store import migrations
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.create_function("die", 0, lambda: os.kill(os.getpid(), signal.SIGKILL))
db.execute("PRAGMA cache_size = 1")  # So that the unfinished change reaches the disk.
migrations.STEPS.append("DELETE FROM learnings;\\nDROP TABLE evidence;\\nSELECT die()")
migrations.migrate(db, Path(sys.argv[1]))
"""


def contents(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0], list(db.iterdump())


@pytest.fixture
def store(wiki):
    wiki.hear(LINT)
    return wiki.project.store_path


def test_a_store_is_backed_up_before_it_is_migrated(wiki, store, monkeypatch):
    before = contents(store)
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, "UPDATE learnings SET importance = 1"])
    assert wiki.active()[LINT]["importance"] == 1
    (backup,) = store.parent.glob("*.backup")
    assert (contents(backup), contents(store)[0]) == (before, CURRENT + 1)
    assert backup.stat().st_mode & 0o077 == 0


def test_a_migration_that_fails_or_is_killed_leaves_the_old_data_whole(wiki, store, monkeypatch):
    before = contents(store)
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY, store]).returncode == -signal.SIGKILL
    assert contents(store) == before
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, "DELETE FROM learnings", "SELECT nothing"])
    with closing(sqlite3.connect(store, isolation_level=None)) as db, pytest.raises(sqlite3.Error):
        migrations.migrate(db, store)
    assert contents(store) == before


def test_a_newer_version_that_migrates_first_is_not_taken_back(store, monkeypatch):
    def overtake(sql):
        if sql == "BEGIN IMMEDIATE":
            with closing(sqlite3.connect(store)) as other:
                other.execute("PRAGMA user_version = 99")

    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, "DELETE FROM learnings"])
    with closing(sqlite3.connect(store, isolation_level=None)) as db:
        db.set_trace_callback(overtake)
        with pytest.raises(Exception, match="newer compile-wiki"):
            migrations.migrate(db, store)
    assert contents(store)[0] == 99


@pytest.mark.slow
def test_what_a_newer_version_wrote_is_refused_by_every_command_and_the_worker(
    wiki, init, cli, home, tmp_path
):
    init()
    wiki.hear(LINT)
    id, folder = wiki.active()[LINT]["id"], wiki.project.folder
    (tmp_path / "export.jsonl").write_text(cli("export"))
    (tmp_path / "notes.md").write_text(f"- {TABS}\n")
    with closing(sqlite3.connect(folder / "store.db")) as db:
        db.execute("PRAGMA user_version = 99")
    (folder / "snapshot.json").write_text(json.dumps({"format": 99, "entries": "of another shape"}))

    def files():
        return wiki.files(), [(folder / name).read_bytes() for name in ("store.db", "snapshot.json")]

    before = files()
    given = dict.fromkeys(("forget", "show", "restore", "pin"), id)
    given |= {
        "remember": TABS,
        "search": "lint",
        "import": tmp_path / "export.jsonl",
        "eval": "--from-reviews",
    }
    given |= {"mine": tmp_path / "notes.md", "init": "--no-download", "guard": "list"}
    without_store = ("demo", "config", "pause", "resume", "uninstall", "prompts", "mcp", "plugin", "sync")
    for name in COMMANDS.keys() - without_store:
        assert "newer compile-wiki" in cli(name, *[given.get(name)] * (name in given), status=1), name
    assert "newer compile-wiki" in cli("forget", id, "--purge", "--yes", status=1)
    end(wiki.session().user(TABS))
    answer = fire("SessionStart")
    wait_for_worker()
    assert (answer.context, "newer compile-wiki" in answer.notice) == ("", True)
    assert files() == before


def test_a_newer_ledger_or_export_is_refused_and_not_changed(wiki, provider, home, tmp_path):
    wiki.hear(LINT)
    header, *rows = wiki.cli("export").splitlines()
    export, ledger = tmp_path / "export.jsonl", home / "spend.db"
    export.write_text("\n".join([json.dumps(json.loads(header) | {"version": 99}), *rows]))
    with closing(sqlite3.connect(ledger)) as db:
        db.execute("PRAGMA user_version = 99")
    before = export.read_bytes(), ledger.read_bytes(), len(provider.requests)
    wiki.session().user(TABS)
    assert "newer compile-wiki" in wiki.cli("run", status=1)
    assert "Upgrade compile-wiki" in wiki.cli("import", export, "--archive", status=1)
    assert (export.read_bytes(), ledger.read_bytes(), len(provider.requests)) == before
