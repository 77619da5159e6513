"""What the first release stored must open whole in every later one. Never regenerate these fixtures."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from support import REPOSITORY

SAVED = REPOSITORY / "fixtures/format-1"


def assert_whole(wiki):
    expected, found = json.loads((SAVED / "list.json").read_bytes()), wiki.cli("list", "--all", "--json")
    by_id = {row["id"]: row for row in found}
    assert len(found) == len(expected) > 10
    for seen in (seen for row in expected for seen in row["evidence"]):
        seen["agent"] = "" if "@" in seen["session"] or not seen["session"] else "claude-code"
    assert [{name: by_id[row["id"]][name] for name in row} for row in expected] == expected
    assert "docker compose up" in wiki.cli("search", "connection refused", "--keyword")


def pages(folder):
    return {path.name: path.read_text(encoding="utf-8") for path in folder.glob("*.md")}


@pytest.fixture
def project(wiki, home):
    home.mkdir()
    shutil.copy(SAVED / "config.toml", home)
    return wiki.project


def test_the_store_and_its_pages_open_unchanged_and_take_edits(wiki, project):
    project.folder.mkdir(parents=True)
    shutil.copy(SAVED / "store.db", project.folder)
    shutil.copytree(SAVED / "wiki", project.wiki)
    wiki.cli("run")
    assert_whole(wiki)
    assert pages(project.wiki) == pages(SAVED / "wiki")
    assert project.settings.context_chars == 7000
    wiki.replace("real payment gateway", "live gateway", "testing")
    assert "live gateway" in wiki.cli("context")


def test_the_export_restores(wiki, project):
    wiki.cli("import", SAVED / "export.jsonl")
    assert_whole(wiki)


def test_a_heap_of_guesses_is_archived_and_every_quote_of_the_user_becomes_a_remark(wiki, project):
    project.folder.mkdir(parents=True)
    shutil.copy(SAVED / "store.db", project.folder)
    shutil.copytree(SAVED / "wiki", project.wiki)
    notes = {"user": "It may have been meant for one task only.", "assistant": "Only the assistant said it."}
    with closing(sqlite3.connect(project.store_path)) as db, db:
        db.row_factory = sqlite3.Row
        model = dict(db.execute("SELECT * FROM learnings WHERE status = 'active'").fetchone())
        model |= {"status": "proposed", "model": "offline", "pinned": 0, "reviewed": 0, "own_words": 0}
        for number, role in enumerate(["user", "assistant"] * 30):
            id, text = f"guess{number:03}", f"Leave widget{number} alone."
            row = model | {"id": id, "statement": text, "wording": text, "trust": role, "note": notes[role]}
            db.execute(f"INSERT INTO learnings VALUES ({', '.join('?' * len(row))})", [*row.values()])
            for session in ("one", "two"):
                seen = (id, id + session, text, role, model["said_at"], session)
                db.execute("INSERT INTO evidence VALUES (?, ?, ?, ?, ?, ?, '', NULL)", seen)
    wiki.cli("run")
    guesses = [one for one in wiki.cli("list", "--all", "--json") if one["id"].startswith("guess")]
    assert len(guesses) == 60
    assert 0 < len(wiki.waiting()) <= 22
    assert {one["trust"] for one in guesses if one["status"] == "proposed"} == {"user"}
    quotes = [seen for repeat in wiki.cli("repeats", "--json") for seen in repeat["quotes"]]
    assert sum("widget" in seen["quote"] for seen in quotes) == 60
    wiki.cli("restore", "guess001")
    assert "Leave widget1 alone." in wiki.active()
