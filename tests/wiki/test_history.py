import pytest

from support.wiki import LINT, SECRETS, TABS, git


@pytest.fixture
def in_work_tree(wiki, repo, monkeypatch):
    """A wiki in the user's own repository, whose first entry they have committed. Return its id."""
    monkeypatch.setenv("COMPILE_WIKI_WIKI", "docs")
    [id] = wiki.learn(LINT)
    commit(repo)
    return id


def commit(repo):
    git(repo, "add", ".")
    git(repo, "commit", "-m", "Theirs")


def test_the_checkout_stays_clean_by_default(wiki, repo):
    wiki.hear(LINT)
    assert git(repo, "status", "--porcelain", "--ignored") == ""


def test_in_a_work_tree_the_history_is_kept_under_our_home(wiki, repo, in_work_tree):
    wiki.learn(TABS)
    assert git(repo, "log", "--format=%s").split() == ["Theirs", "Start"]
    assert git(repo, "status", "--porcelain") == " M docs/wiki_general.md\n"
    assert not (repo / "docs/.git").exists()
    assert f"+- {TABS}" in wiki.cli("diff")


def test_an_older_branch_retires_revives_and_rewords_nothing(wiki, repo, in_work_tree):
    [forgotten] = wiki.learn(SECRETS)
    commit(repo)
    git(repo, "branch", "old")
    wiki.replace(LINT, "Lint first.")
    wiki.cli("forget", forgotten)
    wiki.learn(TABS)
    commit(repo)
    git(repo, "switch", "old")
    assert "when the branch changed" in wiki.cli("run")
    assert set(wiki.active()) == {"Lint first.", TABS}
    assert TABS in wiki.read()


def test_a_deletion_after_starting_a_branch_is_still_the_persons(wiki, repo, in_work_tree):
    git(repo, "switch", "-c", "feature")
    wiki.cut(in_work_tree)
    assert wiki.get(in_work_tree, "status") == "retired"


def test_nothing_is_read_or_published_during_a_merge(wiki, repo, in_work_tree):
    git(repo, "switch", "-c", "theirs")
    wiki.cut(in_work_tree)
    commit(repo)
    git(repo, "switch", "main")
    git(repo, "merge", "--no-ff", "--no-commit", "theirs")
    before = wiki.files()
    assert "merge, revert or rebase is under way" in wiki.hear(SECRETS)
    assert wiki.files() == before
    git(repo, "merge", "--abort")
    wiki.cli("run")
    assert LINT in wiki.read()
    assert SECRETS in wiki.read()


def test_the_users_hooks_signing_and_ignore_rules_are_not_used(wiki, user_home):
    wiki.learn(LINT)
    hook = wiki.project.wiki / ".git/hooks/pre-commit"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    (user_home / ".gitconfig").write_text("[commit]\ngpgSign = true\n[gpg]\nprogram = false\n")
    (wiki.project.wiki / ".gitignore").write_text("*.md\n")
    wiki.cli("remember", TABS, "--topic", "shell")
    assert wiki.commits() == ["Edit: 1 added", "Compile: 1 added"]
