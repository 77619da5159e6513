"""Only what is merged into the default branch changes the user's own entries."""

import pytest

from support.team import change, commit, file_of, put
from support.wiki import LINT, SECRETS, TABS, git

CHECK = LINT.replace("make lint", "make check")


def standing(wiki):
    return {one["statement"]: (one["status"], one["pinned"], one["trust"]) for one in wiki.active().values()}


@pytest.fixture
def before(wiki, repo):
    """Two entries are shared on main. The branch `theirs` rewords one, removes the other and adds a third."""
    lint, secrets = wiki.learn(LINT, SECRETS, pinned=True, reviewed=True)
    wiki.cli("share")
    commit()
    found = standing(wiki)
    git(repo, "checkout", "-qb", "theirs")
    change(lint, "make lint", "make check")
    file_of(secrets).unlink()
    put("style/abcdefgh.md", TABS)
    commit()
    git(repo, "checkout", "-q", "main")
    return found


def run(repo, commands):
    for command in commands.split("; "):
        git(repo, *command.split())


@pytest.mark.slow
@pytest.mark.parametrize("review", ["optional", "required"])
@pytest.mark.parametrize(
    ("look", "folder"),
    [
        ("checkout theirs", "."),
        ("checkout --detach theirs", "."),
        ("worktree add ../tree theirs", "../tree"),
        ("branch -m main develop; checkout theirs", "."),
        (
            "fetch . main:refs/remotes/origin/main theirs:refs/remotes/fork/main; checkout theirs",
            ".",
        ),
    ],
)
def test_looking_at_a_branch_changes_nothing(look, folder, review, before, wiki, repo, monkeypatch):
    if review == "required":
        monkeypatch.setenv("COMPILE_WIKI_REVIEW", review)
    everything, pages = wiki.cli("list", "--all"), wiki.files()
    run(repo, look)
    assert (TABS in wiki.cli("context", "--project", folder)) == (review != "required")
    assert (wiki.cli("list", "--all"), wiki.files(), standing(wiki)) == (everything, pages, before)


@pytest.mark.parametrize(
    "merge",
    [
        "merge --squash theirs; commit -m Squashed",
        pytest.param("update-ref refs/remotes/origin/main theirs; checkout theirs", marks=pytest.mark.slow),
    ],
)
def test_a_branch_applies_once_it_is_merged(merge, before, wiki, repo):
    run(repo, "checkout theirs")
    assert standing(wiki) == before
    run(repo, f"checkout main; {merge}")
    assert set(wiki.active()) == {CHECK}
    run(repo, "checkout --detach theirs~1")
    assert set(wiki.active()) == {CHECK}


@pytest.mark.slow
def test_a_merge_that_is_taken_back_costs_no_entry_and_no_pin(before, wiki, repo):
    run(repo, "merge theirs")
    assert set(wiki.active()) == {CHECK}
    run(repo, "reset --hard HEAD~1")
    assert standing(wiki) == before
