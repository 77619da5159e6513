import shutil
import sys

import pytest

from compile_wiki.config import Settings
from compile_wiki.index.chroma import Index
from compile_wiki.project import Project
from compile_wiki.store import open_store


@pytest.fixture
def project(repo, home):
    return Project(repo, home, Settings())


@pytest.fixture
def store(project):
    with open_store(project) as store:
        store.documents.put("learning", "money", "Keep monetary amounts in whole cents.")
        store.documents.put("learning", "deploy", "Releases go out on Tuesdays.")
        yield store


def closest(project, store, text):
    index = Index(project, store)
    hits = index.nearest(index.embed([text]), ["learning"], 5)[0]
    assert not index.limitation
    return [document.id for document, _ in hits]


def test_the_index_follows_the_store_and_holds_no_text(embeddings, project, store):
    assert closest(project, store, "prices as integers") == ["money", "deploy"]
    store.documents.drop("learning", "money")
    store.documents.put("learning", "tabs", "Indent with tabs.")
    assert closest(project, store, "whitespace style") == ["tabs", "deploy"]
    files = [path for path in (project.folder / "chroma").rglob("*") if path.is_file()]
    assert files and not any(b"Tuesdays" in path.read_bytes() for path in files)


@pytest.mark.parametrize("damage", ["deleted", "truncated", "garbled", "huge"])
def test_a_damaged_index_is_rebuilt_before_it_is_opened(embeddings, project, store, damage):
    closest(project, store, "anything")
    for path in [path for path in (project.folder / "chroma").rglob("*") if path.is_file()]:
        with path.open("r+b") as file:
            if damage == "garbled":
                file.write(b"\xff" * path.stat().st_size)
            else:
                file.truncate(2**34 if damage == "huge" else 10)
    if damage == "deleted":
        shutil.rmtree(project.folder / "chroma")
    assert closest(project, store, "prices as integers") == ["money", "deploy"]


def test_without_the_model_it_says_so(project, store):
    index = Index(project, store)
    assert index.embed(["text"]) is None and "doctor --download" in index.limitation


def test_without_chroma_it_finds_nothing_and_says_so(embeddings, project, store, monkeypatch):
    monkeypatch.setitem(sys.modules, "chromadb", None)
    index = Index(project, store)
    assert index.nearest(index.embed(["text"]), ["learning"], 5) == [[]]
    assert "keywords only" in index.limitation
