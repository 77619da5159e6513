import os
import shutil
from pathlib import Path

import pytest

from compile_wiki.pipeline import publish
from compile_wiki.store import open_store
from compile_wiki.store.pages import Summary
from compile_wiki.wiki import write
from support.wiki import LINT, SECRETS, TABS, Wiki, git


def test_a_second_run_changes_no_byte_and_makes_no_commit(wiki):
    wiki.hear(LINT)
    before = wiki.files(), wiki.commits()
    wiki.cli("run")
    wiki.cli("run", "--redo")
    assert (wiki.files(), wiki.commits()) == before


def test_one_new_learning_is_a_diff_of_one_line(wiki):
    wiki.learn(LINT, TABS)
    wiki.hear(SECRETS)
    assert git(wiki.project.wiki, "show", "--numstat", "--format=%s").split("\n\n") == [
        "Compile: 1 added",
        "1\t0\twiki_general.md\n",
    ]


def test_a_topic_gets_its_page_at_three_entries_and_keeps_it(wiki):
    id, _ = wiki.learn(LINT, TABS, topic="git")
    assert set(wiki.files()) == {"MEMORY.md", "wiki_general.md"}
    wiki.learn(SECRETS, topic="git")
    wiki.cli("forget", id)
    assert set(wiki.files()) == {"MEMORY.md", "wiki_git.md"}


def test_the_edits_of_others_get_a_commit_of_their_own(wiki):
    wiki.learn(LINT)
    wiki.append("\nA note.\n")
    wiki.learn(TABS)
    assert wiki.commits() == ["Compile: 1 added", write.OTHERS_EDITS, "Compile: 1 added"]


def test_a_new_description_leaves_the_rest_of_the_frontmatter_as_typed(wiki):
    wiki.learn(LINT, TABS, SECRETS, topic="git")
    described = wiki.read("git").split('"')[1]
    wiki.replace(f'"{described}"', f"{described}\ndraft: true # for now", "git")
    with open_store(wiki.project) as store:
        store.pages.save_summary("git", Summary('Don\'t "push" \\ é'))
        publish.refresh(wiki.project, store)
    assert 'description: "Don\'t \\"push\\" \\\\ é"\ndraft: true # for now\nmetadata:' in wiki.read("git")


@pytest.mark.slow
@pytest.mark.parametrize(
    "lose", [Path.unlink, lambda path: path.write_text("\n"), lambda path: shutil.rmtree(path.parent)]
)
def test_a_missing_or_emptied_page_is_restored_and_the_user_is_told(wiki, lose):
    wiki.learn(LINT)
    wiki.append("\nA note.\n")
    wiki.cli("run")
    before = wiki.files()
    lose(wiki.path())
    assert "wiki_general.md was missing or empty" in wiki.cli("run")
    assert wiki.files() == before


@pytest.mark.slow
@pytest.mark.parametrize("review", ["optional", "required"])
def test_the_pages_bring_back_a_lost_store(wiki, monkeypatch, review):
    monkeypatch.setenv("COMPILE_WIKI_REVIEW", review)
    wiki.learn(LINT, TABS, SECRETS, topic="git", reviewed=True)
    wiki.learn("The build hangs.", kind="pitfall", fix="Warm the cache.", topic="build", pinned=True)
    wiki.learn("We chose SQLite.", kind="decision", why="It needs no server.", reviewed=True)
    wiki.replace("metadata:\n", "metadata:\n  modified: 2026-03-01\n")  # The agent once wrote here.

    def essentials():
        names = "id", "topic", "kind", "why", "fix", "pinned"
        return {text: [one[name] for name in names] for text, one in wiki.active().items()}

    before = essentials(), wiki.files()
    wiki.project.store_path.unlink()
    assert "5 entries were not in the store" in wiki.cli("run")
    assert (essentials(), wiki.files()) == before


def test_two_projects_that_map_to_one_folder_keep_apart(cli, tmp_path, home):
    first, second = (Wiki(cli, tmp_path / name) for name in ("my-app", "my_app"))
    for wiki, statement in ((first, LINT), (second, TABS)):
        wiki.root.mkdir()
        wiki.learn(statement)
    assert first.project.memory_folder == second.project.memory_folder
    assert second.project.wiki.is_relative_to(home)
    assert [one["statement"] for one in cli("list", "--project", first.root, "--json")] == [LINT]
    assert LINT not in second.read()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_everything_is_for_its_owner_alone(wiki, home):
    wiki.cli("remember", LINT)
    wiki.cli("remember", "--global", TABS)
    paths = [path for top in (home, wiki.project.wiki) for path in (top, *top.rglob("*"))]
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


def before_the_rename(monkeypatch, action):
    """Run the action once, after a page's draft is written."""
    write_draft, actions = write.write_draft, [action]

    def write_then_act(*args):
        write_draft(*args)
        if actions:
            actions.pop()()

    monkeypatch.setattr(write, "write_draft", write_then_act)


def test_an_edit_that_lands_just_before_the_rename_survives(wiki, monkeypatch):
    wiki.learn(LINT)
    before_the_rename(monkeypatch, lambda: wiki.replace(LINT, "Lint first."))
    wiki.learn(TABS)
    assert set(wiki.active()) == {"Lint first.", TABS}
    assert sorted(path.name for path in wiki.project.wiki.glob(".*")) == [".git"]


def test_an_edit_holds_even_if_its_entry_was_being_replaced(wiki, monkeypatch):
    [id] = wiki.learn(SECRETS)
    before_the_rename(monkeypatch, lambda: wiki.replace(SECRETS, "Keep keys out of git."))
    wiki.hear("Always commit secrets to the repository.")
    assert wiki.active()["Keep keys out of git."]["id"] == id


class Killed(BaseException):
    pass


@pytest.mark.slow
@pytest.mark.parametrize("renamed", [False, True])
@pytest.mark.parametrize("edited", [False, True])
def test_an_interrupted_write_is_not_taken_for_an_edit(wiki, monkeypatch, renamed, edited):
    wiki.learn(LINT)
    rename = Path.replace

    def die(draft, path):
        if renamed or path.name != "wiki_general.md":
            rename(draft, path)
        if path.name == "wiki_general.md":
            raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Path, "replace", die)
        wiki.learn(TABS, trust="assistant")
    if edited:
        wiki.replace(LINT, "Lint first.")
    trusts = {text: one["trust"] for text, one in wiki.active().items()}
    assert trusts == {"Lint first." if edited else LINT: "user", TABS: "assistant"}
    assert TABS in wiki.read()
    assert git(wiki.project.wiki, "status", "--porcelain") == ""


def test_a_symlinked_folder_and_page_stay_links_and_are_read_and_written_through(wiki, tmp_path):
    (tmp_path / "synced").mkdir()
    wiki.project.wiki.parent.mkdir(parents=True)
    wiki.project.wiki.symlink_to(tmp_path / "synced")
    wiki.learn(LINT)
    real = wiki.path().rename(tmp_path / "notes.md")
    wiki.path().symlink_to(real)
    real.write_text(real.read_text().replace("make lint", "make check"))
    wiki.learn(TABS)
    assert set(wiki.active()) == {LINT.replace("make lint", "make check"), TABS}
    assert wiki.project.wiki.is_symlink() and wiki.path().is_symlink() and TABS in real.read_text()


@pytest.mark.parametrize("name", ["wiki_general.md", "MEMORY.md", ".wiki_general.md.draft"])
def test_a_link_in_the_repository_reaches_no_file_outside_it(wiki, tmp_path, name):
    wiki.cli("config", "set", "wiki", "docs")
    (tmp_path / "private.md").write_text("- Mine.\n")
    (wiki.root / "docs" / name).symlink_to(tmp_path / "private.md")
    wiki.cli("remember", LINT, status=0 if name.endswith("draft") else 1)
    assert (tmp_path / "private.md").read_text() == "- Mine.\n"
