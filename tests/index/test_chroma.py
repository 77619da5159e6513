import json
import shutil
import socket
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from compile_wiki.core.config import Settings
from compile_wiki.core.project import Project
from compile_wiki.index import chroma
from compile_wiki.index.chroma import Index
from compile_wiki.index.client import connect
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_neither_variables_nor_a_dotenv_choose_a_host(embeddings, project, repo, cli, monkeypatch):
    (repo / "money.md").write_text("Keep monetary amounts in whole cents.")
    (repo / ".env").write_bytes(b"CHROMA_SERVER_HOST=127.0.0.1\nALLOW_RESET=caf\xe9\n")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("CHROMA_API_IMPL", "chromadb.api.fastapi.FastAPI")
        monkeypatch.setenv("CHROMA_SERVER_HOST", "127.0.0.1")
        monkeypatch.setenv("CHROMA_SERVER_HTTP_PORT", str(listener.getsockname()[1]))
        command = [sys.executable, "-m", "compile_wiki", "mine", "money.md"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert "1 passage" in done.stdout and not done.stderr
    assert (project.folder / "chroma").exists()


def test_a_server_that_never_answers_is_given_up(embeddings, project, store, monkeypatch):
    monkeypatch.setattr("compile_wiki.index.client.CONNECT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        index = Index(replace(project, settings=Settings(chroma_url=url)), store)
        index.catch_up(["learning"])
    assert "ReadTimeout" in index.limitation


class GreetsThenHangs(BaseHTTPRequestHandler):
    def do_GET(self):
        body = {"user_id": ""} if "identity" in self.path else {"id": "0" * 32, "name": "a", "tenant": "b"}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_POST(self):
        self.rfile.read()  # Until the client hangs up.


@pytest.mark.slow
def test_a_server_that_stops_answering_is_given_up(embeddings, project, store, monkeypatch):
    monkeypatch.setattr("compile_wiki.index.client.REQUEST_SECONDS", 0.1)
    with ThreadingHTTPServer(("127.0.0.1", 0), GreetsThenHangs) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        index = Index(replace(project, settings=Settings(chroma_url=url)), store)
        index.catch_up(["learning"])
        server.shutdown()
    assert "ReadTimeout" in index.limitation


@pytest.mark.parametrize("proxy", ["http://127.0.0.1:9", "socks4://127.0.0.1:9"])
def test_a_server_on_this_machine_is_reached_without_the_proxy(proxy, tmp_path, monkeypatch):
    monkeypatch.delenv("NO_PROXY")
    monkeypatch.setenv("HTTP_PROXY", proxy)
    with ThreadingHTTPServer(("127.0.0.1", 0), GreetsThenHangs) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with connect(tmp_path, f"127.0.0.1:{server.server_port}") as client:
            assert client.get_user_identity().user_id == ""
        server.shutdown()


DIES_WHILE_WRITING = """
import os, pathlib
from chromadb.api.models.Collection import Collection
from compile_wiki.core.config import default_home
from compile_wiki.core.project import Project
from compile_wiki.index.chroma import Index
from compile_wiki.store import open_store

upsert = Collection.upsert
Collection.upsert = lambda *args, **options: (upsert(*args, **options), os._exit(9))
project = Project.at(pathlib.Path.cwd(), default_home())
with open_store(project) as store:
    Index(project, store).catch_up(["learning"])
"""


@pytest.mark.slow
def test_a_process_that_dies_while_writing_leaves_nothing_stale(embeddings, project, store):
    closest(project, store, "anything")
    store.documents.put("learning", "tabs", "Indent with tabs.")
    assert subprocess.run([sys.executable, "-c", DIES_WHILE_WRITING]).returncode == 9
    store.documents.drop("learning", "money")
    assert closest(project, store, "whitespace style") == ["tabs", "deploy"]


def test_others_use_the_index_while_a_catch_up_embeds(embeddings, project, store, monkeypatch):
    index, embed = Index(project, store), Index.embed

    def embed_as_the_store_changes(texts):
        store.documents.drop("learning", "money")
        store.documents.put("learning", "tabs", "Indent with tabs.")
        assert closest(project, store, "whitespace style") == ["tabs", "deploy"]
        return embed(index, texts)

    monkeypatch.setattr(index, "embed", embed_as_the_store_changes)
    index.catch_up(["learning"])
    with chroma.connect(index.folder, "") as client:
        assert [collection.count() for collection in client.list_collections()] == [2]


def test_a_search_does_not_wait_for_a_backlog_of_passages(embeddings, project, store, monkeypatch):
    monkeypatch.setattr(chroma, "BATCH", 2)
    for number in range(5):
        store.documents.put("passage", str(number), f"Chapter {number}.")
    index = Index(project, store)
    assert index.nearest(index.embed(["chapter"]), ["passage"], 9) == [[]]
    assert "compile-wiki mine" in index.limitation
    progress = []
    index.catch_up(["passage"], lambda done, total: progress.append((done, total)))
    assert progress == [(0, 5), (2, 5), (4, 5)]
    assert len(index.nearest(index.embed(["chapter"]), ["passage"], 9)[0]) == 5
