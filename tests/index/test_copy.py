import shutil
import sys

import pytest

from compile_wiki.core.config import Settings
from compile_wiki.core.project import Project
from compile_wiki.index import chroma
from compile_wiki.index.chroma import Index
from compile_wiki.store import open_store


@pytest.fixture
def index(embeddings, repo, home):
    project = Project(repo, home, Settings())
    with open_store(project) as store:
        store.documents.put("learning", "money", "Keep monetary amounts in whole cents.")
        store.documents.put("learning", "deploy", "Releases go out on Tuesdays.")
        yield Index(project, store)


def cosines(index, text):
    hits = index.nearest_until(index.embed([text]), ["learning"], lambda hits: False)
    assert not index.limitation
    return {document.id: cosine for document, cosine in hits}


def test_the_copy_follows_the_store_without_chroma(index, monkeypatch):
    monkeypatch.setitem(sys.modules, "chromadb", None)
    assert list(cosines(index, "prices as integers")) == ["money", "deploy"]
    index.store.documents.drop("learning", "money")
    index.store.documents.put("learning", "tabs", "Indent with tabs.")
    assert list(cosines(index, "whitespace style")) == ["tabs", "deploy"]
    assert b"Tuesdays" not in (index.copies / "learning").read_bytes()
    index.erase()
    assert not index.copies.exists()


@pytest.mark.parametrize("damage", ["empty", "truncated", "one byte"])
def test_a_damaged_copy_is_made_again(index, damage):
    before, path = cosines(index, "prices as integers"), index.copies / "learning"
    data = path.read_bytes()
    one_byte = data[:-1] + bytes([data[-1] ^ 0x40])
    path.write_bytes({"empty": b"", "truncated": data[:-100], "one byte": one_byte}[damage])
    assert cosines(index, "prices as integers") == before
    assert path.read_bytes() == data


def test_a_copy_made_with_another_model_is_not_used(index, monkeypatch):
    cosines(index, "anything")
    before = (index.copies / "learning").read_bytes()
    monkeypatch.setattr("compile_wiki.index.embeddings.version", lambda folder: "another")
    cosines(index, "anything")
    assert (index.copies / "learning").read_bytes() != before


@pytest.mark.slow
def test_chroma_fills_the_copy_and_answers_alike_when_there_is_too_much_to_copy(index, monkeypatch):
    index.catch_up(["learning"])
    assert (index.copies / "learning").exists()
    from_copy = cosines(index, "prices as integers")
    shutil.rmtree(index.copies)
    monkeypatch.setattr(chroma, "MOST_COPIED", 1)
    assert cosines(index, "prices as integers") == pytest.approx(from_copy, abs=1e-5)
    assert not index.copies.exists()
