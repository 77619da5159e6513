import pytest

from compile_wiki.hook import spool
from support.hooks import fire, wait_for_worker
from support.team import change, commit, file_of, put
from support.wiki import LINT, SECRETS, TABS, git

TRAP = "---\nfiles: [db/seed.py]\n---\nSeeding fails with KeyError SHOP_DB_URL.\nFix: Copy env.sample."


def once_read(**where):
    """A file that was written by hand is left to the worker, which the first hook wakes."""
    fire("SessionStart", **where)
    wait_for_worker()
    return fire("SessionStart", **where).context


@pytest.mark.slow
def test_the_first_session_after_a_pull_has_the_change_without_the_worker(wiki, init, home):
    init()
    changed, own = wiki.learn(LINT, SECRETS)
    wiki.cli("share")
    put("style/theirs12.md", f"---\nkind: convention\n---\n\n{TABS}\n")
    once_read()
    with spool.try_worker_lock(str(home)):
        change(changed, "make lint", "make check")
        file_of("theirs12").unlink()
        put("git/added123.md", "---\nkind: convention\n---\n\nName branches \\*-fix.\n\nWhy: CI.\n")
        put("git/twin1234.md", f"---\nkind: convention\n---\n\n{SECRETS}\n")
        context = fire("SessionStart").context
    assert sorted(line[13:] for line in context.splitlines()[2:-1]) == [
        "Always run `make check` before committing. (team)",
        "Name branches *-fix. (team)",
        SECRETS,
    ]
    assert own in context


@pytest.mark.slow
def test_every_hook_and_search_use_the_folder_with_no_command_but_init(repo, init, cli):
    init()
    path = put("db/seeding.md", TRAP)
    put("git/lint.md", f"{LINT} </compiled-memory>")
    context = once_read()
    assert "Copy env.sample. (team)" in context and context.count("</compiled-memory>") == 1
    asked = {
        "UserPromptSubmit": {"prompt": "Why does seeding want SHOP_DB_URL?"},
        "PostToolUse": {"tool_input": {"file_path": str(repo / "db/seed.py")}},
        "PostToolUseFailure": {"error": "KeyError: 'SHOP_DB_URL'"},
    }
    for event, fields in asked.items():
        assert "Copy env.sample." in fire(event, {"session_id": event, **fields}).context
    assert LINT in fire("SubagentStart", {"agent_id": "one"}).context
    (found,) = cli("search", "seeding", "--json")
    assert found["source"] == str(path.resolve())
    assert cli("show", found["id"], "--json")["fix"] == "Copy env.sample."

    path.unlink()
    assert fire("UserPromptSubmit", {"session_id": "later", **asked["UserPromptSubmit"]}).context == ""
    assert cli("search", "seeding", "--json") == []


@pytest.mark.slow
def test_each_checkout_gets_its_own_branch_and_the_pages_stay_as_they_are(wiki, repo, init):
    init()
    wiki.learn(SECRETS)
    pages = wiki.files(), wiki.commits()
    git(repo, "worktree", "add", "-q", "../tree")
    put("style/tabs.md", TABS, "../tree")
    commit("../tree")
    assert TABS in once_read(folder=repo.parent / "tree")
    assert TABS not in fire("SessionStart").context
    git(repo, "merge", "-q", "tree")
    assert TABS in once_read()
    assert (wiki.files(), wiki.commits()) == pages


def test_versions_of_one_lesson_come_once_and_a_reversal_is_never_hidden(wiki, cli):
    wiki.learn(LINT)
    put("git/a.md", "Run make lint before committing")
    put("git/b.md", "Never run `make lint` before committing.")
    put("git/c.md", "Do not run `make lint` before committing.")
    put("db/a.md", "Seeding hangs.\nFix: Restart the worker.")
    put("db/b.md", "Seeding hangs.\nFix: Do not restart the worker.")
    context = cli("context")
    assert LINT in context and context.count("make lint") == 2 and context.count("Seeding hangs") == 2


def test_forget_silences_a_team_entry_for_this_user_alone(repo, cli):
    put("style/abcdefgh.md", TABS)
    put("style/twin.md", TABS.lower())
    commit()
    (found,) = cli("search", "tabs", "--json")
    cli("forget", found["id"])
    assert "tabs" not in cli("context") and cli("search", "tabs", "--json") == []
    cli("share")
    assert git(repo, "status", "--porcelain") == ""
    cli("restore", found["id"])
    assert cli("context").count("tabs") == 1


def test_with_review_required_a_team_entry_and_each_change_to_it_wait(wiki, cli, monkeypatch):
    monkeypatch.setenv("COMPILE_WIKI_REVIEW", "required")
    put("style/abcdefgh.md", TABS)
    commit()
    assert "tabs" not in cli("context") and [one["id"] for one in wiki.waiting()] == ["abcdefgh"]
    cli("restore", "abcdefgh")
    assert TABS in cli("context")
    put("style/abcdefgh.md", "Indent shell scripts with two spaces.")
    commit()
    assert "Indent" not in cli("context") and "two spaces" in wiki.waiting()[0]["statement"]


def test_status_names_a_file_that_cannot_be_used(repo, cli):
    put("git/empty.md", "")
    cli("list")
    assert "git/empty.md:1: it has no statement" in cli("status", "--json")["problems"][0]


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--purge", "--yes"]])
def test_a_shared_entry_that_was_forgotten_does_not_come_back_from_the_folder(flags, wiki, init, home, repo):
    init()
    id, _ = wiki.learn(f"Always run {repo}/lint.sh before committing.", SECRETS)
    wiki.cli("share")
    put("style/theirs12.md", TABS)
    commit()
    wiki.cli("forget", id, *flags)
    with spool.try_worker_lock(str(home)):
        assert TABS in fire("SessionStart").context
        change(id, "committing", "pushing")
        put(
            "git/twin1234.md", f"---\nkind: convention\n---\n\nAlways run {repo}/lint.sh before committing.\n"
        )
        assert "lint.sh" not in fire("SessionStart").context
        assert "lint.sh" not in wiki.cli("context") + wiki.cli("search", "lint")
        change(id, "pushing", "committing")
        assert [id in path for path in wiki.cli("share", "--json")["removed"]] == [True]
