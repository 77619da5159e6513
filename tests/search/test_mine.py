import os
import subprocess
from dataclasses import replace

import pytest

from compile_wiki.actions.search import search
from compile_wiki.core.config import Settings
from compile_wiki.core.project import Project
from compile_wiki.search import split
from compile_wiki.search.mine import MAX_BYTES, mine
from compile_wiki.store import open_store


@pytest.fixture
def project(repo, home):
    return Project(repo, home, Settings(embedding_model=""))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def stored(project):
    with open_store(project) as store:
        return store.documents.after(0, "passage", 1000)


def found(project, query):
    return sorted(os.path.relpath(result.source) for result in search(project, query, limit=50).results)


def test_only_what_changed_is_read_again(project, repo, monkeypatch):
    write(repo, {"same.md": "walrus", "edited.md": "otter", "deleted.md": "heron", "ignored.md": "badger"})
    assert mine(project, repo).mined == 4
    (repo / "deleted.md").unlink()
    write(repo, {"edited.md": "stoat", ".gitignore": "ignored.md"})
    report = mine(project, repo)
    assert (report.mined, report.unchanged, report.removed) == (2, 1, 2)
    assert found(project, "otter") == found(project, "heron") == found(project, "badger") == []
    assert (found(project, "stoat"), found(project, "walrus")) == (["edited.md"], ["same.md"])
    monkeypatch.delattr("compile_wiki.search.mine.read_text")
    assert mine(project, repo).unchanged == 3


def test_an_edit_keeps_the_other_passages_and_a_file_is_one_result(project, repo):
    sections = [f"## Part {number}\n\n{'The walrus sleeps. ' * 10}\n\n" for number in range(3)]
    write(repo, {"guide.md": "".join(sections)})
    mine(project, repo)
    before = stored(project)
    write(repo, {"guide.md": "".join(sections) + "It wakes at dawn."})
    mine(project, repo)
    assert len(before) == 3 and [passage in before for passage in stored(project)] == [True, True, False]
    [result] = search(project, "walrus dawn").results
    assert result.text.startswith("## Part 2")
    assert found(project, "guide.md") == ["guide.md"]


def test_mining_one_folder_leaves_the_others_and_a_deleted_one_is_forgotten(project, repo):
    write(repo, {"doc/a.md": "walrus", "docs/b.md": "walrus"})
    mine(project, repo / "docs/b.md")
    mine(project, repo / "doc")
    assert found(project, "walrus") == ["doc/a.md", "docs/b.md"]
    (repo / "doc").rename(repo / "elsewhere")
    assert mine(project, repo / "doc").removed == 1
    assert found(project, "walrus") == ["docs/b.md"]


@pytest.mark.parametrize("start", ["", "src", "../plain"])
def test_it_ignores_what_git_ignores(project, repo, start):
    names = ["a.log", "top.md", "build/a.md", "src/top.md", "src/a.log", "src/keep.log", "src/deep/a.tmp"]
    names += ["src/build/keep.log", "src/gen/a.md", "src/gen/keep.md", "a.tmp"]
    files = dict.fromkeys(names, "walrus") | {
        ".gitignore": b"# caf\xe9\n*.log\n/top.md\nbuild/\n!\nbad\\\nsrc/gen/*\n!src/gen/keep.md\n",
        "src/.gitignore": "!keep.log\r\n*.tmp\r\n",
    }
    write(repo, files)
    listed = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"], text=True).split()
    expected = {name for name in listed if name in names and (start != "src" or name.startswith("src/"))}
    if start == "../plain":
        write(repo / start, files)
    mine(project, repo / start)
    assert {name.removeprefix("../plain/") for name in found(project, "walrus")} == expected != set()


def test_it_says_what_it_skipped(project, repo, tmp_path, cli):
    write(tmp_path, {"outside/a.md": "walrus"})
    secrets = dict.fromkeys([".env", ".env.local", "id_rsa", "tls/server.pem"], "walrus")
    write(repo, {**secrets, "a.bin": b"walrus\0\0\0", "old.txt": b"walrus \xe9", "ok.md": "walrus"})
    write(repo, {"big.md": "walrus " * (MAX_BYTES // 6)})
    (repo / "out").symlink_to(tmp_path / "outside")
    (repo / "innocent.md").symlink_to(repo / ".env")
    os.mkfifo(repo / "pipe")
    for _ in range(2):
        skipped = cli("mine", ".", "--json")["skipped"]
        assert {reason: [os.path.relpath(p) for p in paths] for reason, paths in skipped.items()} == {
            "may hold secrets": list(secrets),
            "not UTF-8 or UTF-16 text": ["a.bin", "old.txt"],
            "over 2 MB": ["big.md"],
            "a link": ["innocent.md", "out"],
            "ignored": [".git"],
            "unreadable": ["pipe"],
        }
    assert found(project, "walrus") == ["ok.md"]
    assert "Skipped 1 (over 2 MB): big.md" in cli("mine", ".")
    assert "does not exist" in cli("mine", "nowhere", status=2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_any_encoding_is_read(project, repo, encoding):
    write(repo, {"a.txt": "The café\r\nopens.".encode(encoding)})
    mine(project, repo)
    assert [passage.text for passage in stored(project)] == ["The café\nopens."]


def test_secrets_are_redacted_across_passages_and_by_a_later_pattern(project, repo):
    write(repo, {"a.md": f"Ask ACME-42. <private>{'hidden words ' * 300}</private> ghp_{'a1B2' * 9}"})
    mine(project, repo)
    [passage] = stored(project)
    assert "ACME-42" in passage.text and "hidden" not in passage.text and "a1B2" not in passage.text
    mine(replace(project, settings=replace(project.settings, redact=(r"ACME-\d+",))), repo)
    assert ["ACME" in passage.text for passage in stored(project)] == [False]


def test_passages_stay_out_of_the_wiki_and_the_wiki_out_of_passages(project, repo, cli, monkeypatch):
    monkeypatch.setenv("COMPILE_WIKI_WIKI", "notes")
    cli("remember", "Indent with tabs.")
    write(repo, {"a.md": "Always feed the walrus."})
    assert cli("mine", ".", "--json")["skipped"]["compile-wiki's own"] == [str(repo / "notes")]
    cli("run")
    assert [learning["statement"] for learning in cli("list", "--json")] == ["Indent with tabs."]
    assert "walrus" not in cli("context") + "".join(page.read_text() for page in repo.glob("notes/*.md"))
    assert "a.md\n  Always feed the walrus." in cli("search", "walrus")


def test_an_excluded_folder_is_not_mined(project, repo, cli):
    write(repo, {"client/a.md": "walrus"})
    cli("config", "set", "exclude", repo / "client")
    assert cli("mine", ".", "--json")["skipped"]["excluded"] == [str(repo / "client")]
    assert "is excluded" in cli("mine", "client/a.md", status=1)


@pytest.mark.parametrize("unit", ["word ", "字", "A line of code\n", "# Title\n\nA paragraph.\n\n"])
def test_passages_are_bounded_and_lose_nothing(unit):
    passages = list(split.passages(unit * 2000))
    assert max(map(len, passages)) <= split.MAX_CHARS
    assert "".join("".join(passages).split()) == "".join(unit.split()) * 2000
