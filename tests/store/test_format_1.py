"""What the first release stored must open whole in every later one. Never regenerate these fixtures."""

import json
import shutil

import pytest

from support import REPOSITORY

SAVED = REPOSITORY / "fixtures/format-1"


def assert_whole(wiki):
    expected, found = json.loads((SAVED / "list.json").read_bytes()), wiki.cli("list", "--all", "--json")
    by_id = {row["id"]: row for row in found}
    assert len(found) == len(expected) > 10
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
