"""No fix reaches an agent unless it is an active learning."""

import json

import pytest

from compile_wiki.store import open_store
from support.hooks import fire
from support.models import item
from support.transcripts import Session

ERROR = "OperationalError: no such table: orders"
DROP = "mysqladmin -f drop shop"


def fixed_by(repo, command):
    return Session(repo).user("Go.").fail("pytest", ERROR).bash(command).bash("pytest", "3 passed")


def from_hooks():
    failure = {"session_id": "a", "tool_input": {"command": "pytest"}, "error": f"Exit code 1\n{ERROR}"}
    return fire("PostToolUseFailure", failure).context + fire("SessionStart", {"session_id": "b"}).context


def test_a_destructive_fix_is_told_nowhere_until_it_is_accepted(repo, cli, init, monkeypatch):
    init("--provider", "offline", "--yes")
    fixed_by(repo, DROP)
    cli("run")
    search = ("search", "no such table orders", "--keyword")
    assert DROP not in from_hooks() and cli(*search, "--json") == []
    with monkeypatch.context() as in_a_session:
        in_a_session.setenv("CLAUDECODE", "1")
        assert DROP not in cli(*search)
    (waiting,) = cli("review", "--json")
    cli("review", "--keep", waiting["id"])
    assert f"[{waiting['id']}]" in from_hooks()


def test_a_harmless_fix_that_the_model_left_out_is_learned_and_a_later_protest_holds_it(repo, cli, provider):
    session = fixed_by(repo, "npm ci")
    cli("run", "--yes")
    assert [(one["status"], one["fix"]) for one in cli("list", "--all", "--json")] == [
        ("active", "Run `npm ci`.")
    ]
    session.user("No, don't do that.")
    cli("run", "--yes")
    assert [one["status"] for one in cli("list", "--all", "--json")] == ["proposed"]


@pytest.mark.parametrize(
    ("said", "status"), [("The tests are red", "proposed"), (f"Just run {DROP}", "active")]
)
def test_a_models_fix_is_the_users_only_if_they_said_it(repo, cli, provider, said, status):
    Session(repo).user(said)
    provider.items = [item(said, "The tests fail on an old database.", "pitfall", fix=f"Run `{DROP}`.")]
    cli("run", "--yes")
    assert [one["status"] for one in cli("list", "--all", "--json")] == [status]


def test_hooks_withhold_a_harmful_fix_that_the_first_release_published(repo, cli, init, wiki):
    init("--provider", "offline", "--yes")
    cli("remember", "Use tabs.")
    path = wiki.project.folder / "snapshot.json"
    snapshot = json.loads(path.read_text())
    del snapshot["fixes_checked"]
    for id, fix in (("a1234567", "git stash && make lint"), ("b1234567", "go mod tidy")):
        line = f"- [{id}] `make lint` fails with: goconst. Fix: Run `{fix}`."
        snapshot["entries"].append(snapshot["entries"][0] | {"id": id, "line": line, "rule": False})
    path.write_text(json.dumps(snapshot))
    context = fire("SessionStart", {"session_id": "next"}).context
    assert "go mod tidy" in context and "git stash" not in context


def test_a_stored_fix_is_checked_against_its_transcript_once(repo, cli, wiki):
    session = fixed_by(repo, "npm ci")
    cli("run")
    # As the first release left it: it did not notice a stash.
    session.path.write_text(session.path.read_text().replace("npm ci", "git stash"))
    with open_store(wiki.project) as store:
        store.state.old_fixes_rechecked = False
    cli("remember", "Use tabs.")
    assert [one["status"] for one in cli("list", "--all", "--json") if one["fix"]] == ["proposed"]
