import pytest

from compile_wiki.core.learning import Evidence
from compile_wiki.store import open_store
from support import team
from support.report import statements
from support.transcripts import Session
from support.wiki import LINT, SAID_AT

RETRIES = "Always retry uploads three times."
PANIC = "panic: testing: test using t.Setenv can not use t.Parallel"


@pytest.fixture
def history(wiki, cli, repo):
    session = Session(repo, "first", branch="dev/uploads").user(RETRIES).assistant("Understood.")
    session.fail("go test ./...", f"--- FAIL: TestEnv (0.00s)\n{PANIC}\n\tshop/env_test.go:12 +0x1d")
    other = Session(repo, "second").user(LINT).fail("make seed", "KeyError: 'SHOP_DB_URL'")
    other.bash("SHOP_DB_URL=sqlite:// make seed", "Seeded.").assistant("It works.")
    cli("run")
    return session


def search(page, query):
    page.fill("#search", query)
    return page.locator("section h2").all_inner_texts()


def test_errors_files_phrases_sessions_and_branches_are_found(history, open_report):
    page = open_report()
    assert search(page, "t.Setenv") == ["Errors · 1"]
    assert PANIC in statements(page)[0]
    assert search(page, "env_test.go")[:2] == ["Files · 1", "Errors · 1"]
    for query in (history.id, history.id[:8], "dev/uploads"):
        assert search(page, query) == ["Entries · 1", "Errors · 1"]
        assert statements(page)[0] == RETRIES
    for phrase in ('"run make lint"', "“run `make  lint`”", '"run make li'):
        assert search(page, phrase) == ["Entries · 1"]
    assert search(page, '"lint make"') == []


def test_a_whole_name_comes_before_a_longer_one_that_ends_in_it(wiki, cli, open_report):
    session = wiki.session().user("Go.").fail("go vet ./...", "cli/hooks.go:1:1: undefined: total")
    for name in ("price", "tax"):
        session.fail("go vet ./...", f"cli/git_hooks.go:1:1: undefined: {name}")
    cli("run")
    page = open_report()
    assert search(page, "hooks.go") == ["Files · 2", "Errors · 3"]
    assert page.locator(".file-row span").all_inner_texts() == ["cli/hooks.go", "cli/git_hooks.go"]
    assert statements(page)[0].startswith("cli/hooks.go")


def test_an_entry_that_is_found_by_a_quote_shows_the_quote(wiki, open_report):
    [lint, _] = wiki.learn(LINT, "The pipeline runs at night.")
    with open_store(wiki.project) as store:
        store.learnings.add_evidence(lint, Evidence("1", "the pipeline broke again", "user", SAID_AT, "s"))
    page = open_report()
    assert search(page, "pipeline") == ["Entries · 2"]
    assert page.locator(".detail").all_inner_texts() == ["Quote the pipeline broke again"]


def test_the_report_finds_what_the_command_finds(history, cli, repo, open_report):
    (repo / "deploy.md").write_text("The staging cluster is drained before each rollout.")
    cli("mine", "deploy.md")
    team.put("general/cafe.md", "Orders at the café close at noon.\n")
    team.commit()
    cli("run")
    page = open_report()
    expected = {
        "how often are uploads retried?": RETRIES,
        "linting before a merge": "make lint",
        '"run make lint"': "make lint",
        "SHOP_DB_URL": "SHOP_DB_URL=sqlite://",
        "draining staging": "The staging cluster is drained",
        "deploy.md": "The staging cluster is drained",
        "cafe": "close at noon",
    }
    for query, text in expected.items():
        assert text in cli("search", "--keyword", query)
        search(page, query)
        assert text in page.inner_text("main"), query
    assert str(repo) not in page.content()
