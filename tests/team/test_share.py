from pathlib import Path

import pytest

from support.team import FOLDER, change, commit, file_of, put
from support.wiki import LINT, SECRETS, TABS, git

NOTHING = {"added": [], "updated": [], "removed": [], "held": [], "problems": []}


def held(report):
    return {one["id"]: one["reason"] for one in report["held"]}


def test_an_entry_becomes_one_small_file_and_nothing_is_committed(wiki, cli, repo):
    (id,) = wiki.learn(
        f"{repo}/seed.py hangs.", kind="pitfall", fix=f"cd {repo} first.", topic="db", files=["a"]
    )
    cli("remember", "--global", "--kind", "fact", "I work nights.")
    report = cli("share", "--json")
    name, readme = file_of(id).as_posix(), f"{FOLDER}/README.md"
    assert report == NOTHING | {"added": [name, readme]}
    assert name.startswith(f"{FOLDER}/db/seed-py-hangs--{id}-")
    assert file_of(id).read_text() == (
        '---\nkind: pitfall\nimportance: 3\nfiles: ["a"]\n---\n\nseed.py hangs.\n\nFix: cd . first.\n'
    )
    assert git(repo, "status", "--porcelain", "-uall") == f"?? {readme}\n?? {name}\n"
    assert cli("share", "--json") == NOTHING
    commit()
    assert cli("share", "--json") == NOTHING and wiki.get(id, "trust") == "user"


def test_what_is_personal_is_held_back_until_it_is_named(wiki, cli):
    (taste,), (home,) = wiki.learn(TABS, kind="preference"), wiki.learn("The SDK is in /Users/jo/sdk.")
    assert held(cli("share", "--json")) == {taste: "it is a preference", home: "it names a home folder"}
    assert not Path(".claude").exists()
    cli("share", taste, home)
    assert TABS in file_of(taste).read_text() and "is in ~/sdk." in file_of(home).read_text()
    assert cli("share", "--json") == NOTHING
    assert "never shared" in cli("share", cli("remember", "--global", "Be brief.", "--json")["id"], status=1)


@pytest.mark.slow
def test_the_files_follow_what_the_author_rewords_and_retires(wiki, cli):
    lint, tabs = wiki.learn(LINT, TABS)
    cli("share")
    commit()
    wiki.replace("make lint", "make check")
    cli("forget", tabs)
    paths = {"updated": [file_of(lint).as_posix()], "removed": [file_of(tabs).as_posix()]}
    assert cli("share", "--json") == NOTHING | paths
    assert "make check" in file_of(lint).read_text()
    cli("restore", tabs)
    commit()
    assert wiki.get(tabs, "status") == "active" and wiki.get(lint, "trust") == "user"


@pytest.mark.slow
def test_what_the_team_commits_wins_and_an_older_branch_changes_nothing(wiki, cli, repo):
    lint, tabs, secrets = wiki.learn(LINT, TABS, SECRETS)
    cli("pin", lint)
    git(repo, "branch", "before")
    cli("share")
    commit()
    git(repo, "branch", "older")
    change(lint, "make lint", "make check")
    file_of(tabs).unlink()
    assert set(held(cli("share", "--json"))) == {lint, tabs}
    assert set(wiki.active()) == {LINT, TABS, SECRETS}  # Nothing is committed yet.

    commit()
    assert set(wiki.active()) == {LINT.replace("lint", "check"), SECRETS}
    assert wiki.get(lint, "pinned", "trust") == (False, "observed")
    pages, commits = wiki.files(), wiki.commits()
    for branch in ("older", "before", "main"):
        git(repo, "checkout", "-q", branch)
        context = cli("context")
        assert "make check" in context and SECRETS in context
        assert "make lint" not in context and TABS not in context
        cli("share")
        assert git(repo, "status", "--porcelain") == ""
    assert (wiki.files(), wiki.commits()) == (pages, commits)

    git(repo, "revert", "--no-edit", "HEAD")
    assert {one["id"] for one in wiki.active().values()} == {lint, tabs, secrets} and LINT in wiki.active()


def test_a_file_dropped_in_review_is_retired_though_the_main_branch_never_had_it(wiki, cli, repo):
    (id,) = wiki.learn(LINT)
    git(repo, "checkout", "-qb", "share")
    cli("share")
    commit()
    file_of(id).unlink()
    commit()
    git(repo, "checkout", "-q", "main")
    assert wiki.get(id, "status") == "active"
    git(repo, "merge", "-q", "--no-ff", "--no-edit", "share")
    assert wiki.get(id, "status") == "retired"


def test_a_lesson_that_the_team_has_or_has_removed_is_not_added_again(wiki, cli):
    put("git/lint.md", "Run `make lint` before committing")
    gone = put("style/tabs.md", TABS)
    commit()
    gone.unlink()
    commit()
    _, tabs = wiki.learn(LINT, TABS)
    report = cli("share", "--json")
    assert (report["added"], held(report)) == ([], {tabs: "it was removed from the folder"})


@pytest.mark.slow
@pytest.mark.parametrize("link", [".claude", FOLDER, f"{FOLDER}/general", "CLAUDE.md"])
def test_nothing_is_written_through_a_symlink(link, wiki, cli, repo, tmp_path):
    wiki.learn(LINT)
    (outside := tmp_path / "outside").mkdir()
    (repo / link).parent.mkdir(parents=True, exist_ok=True)
    (repo / link).symlink_to(outside / "notes.md" if link == "CLAUDE.md" else outside)
    assert "symlink" in cli("share", "--claude-md", status=1)
    assert list(outside.iterdir()) == []


@pytest.mark.slow
def test_a_worktree_gets_the_files_and_the_setting_shares_after_a_compile(wiki, cli, repo, monkeypatch):
    wiki.hear(LINT)
    git(repo, "worktree", "add", "-q", "../tree")
    assert len(cli("share", "--project", "../tree", "--json")["added"]) == 2  # With the README.
    assert git(repo, "status", "--porcelain") == "" != git("../tree", "status", "--porcelain")
    monkeypatch.setenv("COMPILE_WIKI_SHARE", "true")
    wiki.hear(SECRETS)
    assert len(list(repo.glob(f"{FOLDER}/*/*.md"))) == 2


def test_forget_says_that_the_block_still_has_the_entry(wiki, cli, repo):
    (id,) = wiki.learn("Seeding hangs.", kind="pitfall", fix="Stop the worker.")
    cli("share", "--claude-md")
    assert "CLAUDE.md still says it" in cli("forget", id)
    cli("share", "--claude-md")
    assert "Seeding" not in (repo / "CLAUDE.md").read_text()


def test_the_block_is_short_keeps_its_place_and_is_not_injected_again(wiki, cli, repo):
    for number in range(30):
        put(f"topic{number}/note.md", f"---\nkind: pattern\n---\nCaching step {number} works.")
        put(f"topic{number}/trap.md", f"Step {number} hangs.\nFix: Pass --wait {number}.")
    wiki.learn("Seeding hangs.", kind="pitfall", fix="Stop the worker.", importance=5)
    (agents := repo / "AGENTS.md").write_text("# Shop\n")
    assert "AGENTS.md" in cli("share", "--claude-md", "--json")["updated"]
    text = agents.read_text()
    assert text.startswith("# Shop\n\n<!--") and text.count("\n") - 2 < 40 and not Path("CLAUDE.md").exists()
    assert "- Seeding hangs. Fix: Stop the worker.\n" in text and f"({FOLDER}/topic0/)" in text
    assert cli("share", "--claude-md", "--json") == NOTHING
    context = cli("context")
    assert "Seeding" not in context
    assert all(
        (f"Step {number} hangs" in text) != (f"Step {number} hangs" in context) for number in range(30)
    )
