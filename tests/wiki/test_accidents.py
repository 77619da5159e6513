"""Copies, checkouts and a second CLAUDE_CONFIG_DIR change the pages on disk, but are nobody's edit."""

import os
import shutil

import pytest

from support.wiki import LINT, SECRETS, TABS, git

OLD, NEW = "Use httpx, not requests.", "Use requests, not httpx."
SQUASH = "Always squash before merging."
LATER = "2026-04-01T10:00:00Z"


@pytest.mark.slow
def test_copies_of_a_page_are_left_alone_whatever_their_names(wiki):
    wiki.learn(LINT)
    wiki.hear(OLD)
    old = wiki.read()
    wiki.hear(NEW, at=LATER)
    before = wiki.active(), wiki.read()
    names = ["general.old", "general copy", "general (1)", "general-LAPTOP", "general_BASE_12", "x", "old"]
    names += ["general (Ann's conflicted copy 2026-03-01)", "general.sync-conflict-20260301-1-AB"]
    for name in names:
        wiki.write(f"{old}- {TABS}\n", name)
    assert "wiki_general.old.md looks like a copy of wiki_general.md" in wiki.cli("run")
    assert (wiki.active(), wiki.read()) == before
    assert {wiki.read(name) for name in names} == {f"{old}- {TABS}\n"}


@pytest.mark.parametrize("name", ["general.old", "general2"])
def test_an_entry_that_is_deleted_after_a_backup_is_retired(wiki, name):
    [id] = wiki.learn(LINT)
    shutil.copy(wiki.path(), wiki.path(name))
    wiki.cut(id)
    assert wiki.active() == {}


def test_a_page_that_is_moved_aside_is_restored(wiki):
    wiki.learn(LINT)
    wiki.path().rename(wiki.path("general.bak"))
    assert wiki.active()[LINT]["topic"] == "general"
    assert LINT in wiki.read()


def test_a_copy_is_known_even_if_the_store_is_lost(wiki):
    id, _ = wiki.learn(LINT, SECRETS)
    old = wiki.read()
    wiki.cli("forget", id)
    wiki.write(old, "a")
    wiki.project.store_path.unlink()
    assert {text: one["topic"] for text, one in wiki.active().items()} == {SECRETS: "general"}


def test_a_copy_becomes_a_page_once_the_entries_are_shared_out(wiki):
    lint, secrets = wiki.learn(LINT, SECRETS)
    shutil.copy(wiki.path(), wiki.path("general-style"))
    wiki.cli("run")
    wiki.cut(lint)
    wiki.cut(secrets, "general-style")
    topics = {text: one["topic"] for text, one in wiki.active().items()}
    assert topics == {LINT: "general-style", SECRETS: "general"}


def test_a_topic_does_not_write_over_a_copy_that_has_its_name(wiki):
    wiki.learn(OLD)
    wiki.write(copy := wiki.read(), "backup")
    wiki.learn(LINT, SECRETS, TABS, topic="backup")
    assert wiki.read("backup") == copy
    assert TABS in wiki.read()


@pytest.mark.slow
@pytest.mark.parametrize("checkout", [["--detach"], ["-b", "old"]])
def test_what_is_learned_on_an_old_commit_is_kept_on_the_return_to_main(wiki, checkout):
    wiki.hear(OLD)
    wiki.hear(NEW, at=LATER)
    git(wiki.project.wiki, "checkout", *checkout, "HEAD~")
    assert "git switch main" in wiki.hear(LINT)
    assert LINT in wiki.cli("context")
    git(wiki.project.wiki, "checkout", "main")
    assert "git switch main" not in wiki.cli("run")
    assert set(wiki.active()) == {NEW, LINT}
    assert LINT in wiki.read()


def test_undo_on_an_old_commit_takes_back_the_last_compile(wiki):
    wiki.learn(LINT)
    git(wiki.project.wiki, "checkout", "--detach")
    wiki.learn(TABS)
    wiki.cli("undo")
    assert set(wiki.active()) == {LINT}


def test_the_main_branch_can_be_renamed(wiki):
    [id] = wiki.learn(LINT)
    git(wiki.project.wiki, "branch", "-m", "trunk")
    wiki.cut(id)
    wiki.learn(TABS)
    assert set(wiki.active()) == {TABS}
    assert TABS in wiki.read()


@pytest.mark.slow
@pytest.mark.parametrize("runs_between", [False, True])
@pytest.mark.parametrize("reverts", [2, 3, 4])
def test_each_revert_of_a_revert_turns_the_compile_on_or_off(wiki, reverts, runs_between):
    wiki.hear(OLD)
    without = wiki.active()
    wiki.hear(NEW, at=LATER)
    with_it = wiki.active()
    for _ in range(reverts):
        git(wiki.project.wiki, "revert", "--no-edit", "HEAD")
        if runs_between:
            wiki.cli("run")
    assert wiki.active() == (without if reverts % 2 else with_it)


@pytest.mark.slow
@pytest.mark.parametrize("has_two_wikis", [False, True])
def test_two_config_dirs_share_one_wiki(wiki, monkeypatch, has_two_wikis):
    first = os.environ["CLAUDE_CONFIG_DIR"]
    second = f"{first}-work"
    wiki.hear(OLD)
    shutil.copytree(first, second)
    wiki.hear(NEW, at=LATER)
    if has_two_wikis:  # As an earlier version left them, with no record of which came first.
        (wiki.project.folder / "wiki-folder.json").unlink()
    folders = set()
    for config_dir, rule in [(second, LINT), (first, SECRETS), (second, SQUASH)]:
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", config_dir)
        wiki.hear(rule)
        folders.add(wiki.project.wiki)
    assert set(wiki.active()) == {NEW, LINT, SECRETS, SQUASH}
    [folder] = folders
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", first if has_two_wikis else second)
    assert str(folder) in (wiki.project.memory_folder / "MEMORY.md").read_text("utf-8")
