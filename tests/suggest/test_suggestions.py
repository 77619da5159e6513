import shlex
import shutil

import pytest

from compile_wiki.core.learning import Evidence
from compile_wiki.core.text.dates import timestamp
from compile_wiki.store import open_store
from support.provider import Status
from support.transcripts import Session

RULE, QUOTE = "Never force a push.", "why did you force that?"
FORCE = {"kind": "command", "command": "git push --force"}
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def correct(wiki, session, id):
    session.assistant("Done.").user(QUOTE)
    with open_store(wiki.project) as store, store.db.transaction(), store.learnings.change("import"):
        seen = Evidence(session.uuid(session.count), QUOTE, "user", timestamp(session.clock), session.id)
        store.learnings.add_evidence(id, seen)


@pytest.fixture
def rule(wiki):
    """It was broken in two sessions, and corrected in the first."""
    (id,) = wiki.learn(RULE)
    correct(wiki, wiki.session().user("ship it").bash("make test").bash("git push origin main --force"), id)
    wiki.session("2026-03-02T10:00:00Z").bash("echo 'git push --force'").bash("cd api && git push --force")
    return id


def suggested(wiki, provider, *drafts):
    provider.answer = lambda request: {"guards": list(drafts)}
    return wiki.cli("guard", "suggest", "--json")


def replayed(wiki):
    (row,) = wiki.cli("guard", "test", "--json")
    return [firing["on"] for firing in row["firings"]]


def test_a_draft_is_replayed_and_its_printed_command_turns_it_on(wiki, rule, provider):
    draft = FORCE | {"rule": rule, "breaches": [2], "without": ["--dry-run"]}
    (one,) = suggested(wiki, provider, draft)["suggestions"]
    assert (one["would_have_fired"], one["sessions"], one["corrected"]) == (2, 2, 1)
    assert [firing["correction"] for firing in one["firings"]] == [QUOTE, None]
    assert "2. Ran: git push origin main --force\n  3. Ended its turn" in provider.requests[0].text
    shown = wiki.cli("guard", "suggest", "--yes")
    assert "2 times in 2 sessions" in shown and QUOTE in shown and one["add"] in shown
    assert len(provider.requests) == 1
    assert wiki.cli("guard", "list", "--json") == []
    assert wiki.cli(*shlex.split(one["add"])[1:], "--json").items() >= one["guard"].items()
    assert wiki.cli("guard", "suggest", "--json")["suggestions"] == []
    assert len(provider.requests) == 1


def test_a_draft_for_one_branch_is_replayed_by_the_branch_of_each_call(wiki, rule, provider):
    session = wiki.session().bash("git commit -m first")
    session.branch = "fix"
    session.bash("git commit -m second")
    draft = {"rule": rule, "kind": "command", "command": "git commit", "branch": "main"}
    (one,) = suggested(wiki, provider, draft)["suggestions"]
    assert [firing["on"] for firing in one["firings"]] == ["git commit -m first"]
    assert one["add"].endswith("--branch main")


def test_a_key_accepts_it_but_not_for_an_agent(wiki, rule, provider, monkeypatch):
    provider.answer = lambda request: {"guards": [FORCE | {"rule": rule}]}
    monkeypatch.setattr("compile_wiki.cli.suggest.is_terminal", lambda: True)
    with monkeypatch.context() as inside:
        inside.setenv("CLAUDECODE", "1")
        assert "Drafting takes 1 call to groq/" in wiki.cli("guard", "suggest", input="d\n")
    assert wiki.cli("guard", "list", "--json") == []
    wiki.cli("guard", "suggest", input="x\nd\n")
    assert [row["mode"] for row in wiki.cli("guard", "list", "--json")] == ["deny"]


@pytest.mark.parametrize(
    ("draft", "reason"),
    [
        ({"kind": "command", "command": "git reset --hard", "breaches": [2]}, "misses the breach"),
        ({"kind": "command", "command": "make"}, "all the time"),
        ({"kind": "content", "pattern": "("}, "not a regular expression"),
        ({"kind": "before", "command": "make test"}, "needs `before`"),
    ],
)
def test_a_bad_draft_is_dropped_with_the_reason(wiki, rule, provider, draft, reason):
    for _ in range(6):
        wiki.session().bash("make test")
    result = suggested(wiki, provider, draft | {"rule": rule}, FORCE | {"rule": "unknown1"})
    (dropped,) = result["dropped"]
    assert reason in dropped["dropped"] and result["suggestions"] == []


def test_repeated_rules_come_first_and_the_assistants_claims_not_at_all(wiki, provider):
    _, twice = wiki.learn("Indent with tabs.", RULE)
    wiki.learn("The cache is in Redis.", trust="assistant")
    for _ in range(2):
        correct(wiki, wiki.session(), twice)
    assert suggested(wiki, provider)["suggestions"] == []
    text = provider.requests[0].text
    assert text.index(RULE) < text.index("Indent with tabs.") and "Redis" not in text
    assert "guard suggest" in wiki.cli("repeats")


def test_secrets_are_neither_sent_nor_shown(wiki, provider):
    (id,) = wiki.learn("Keep tokens out of the code.")
    session = wiki.session().edit("app.py", new=f'token = "{TOKEN}"').edit(".env", "old", "hunter2value")
    correct(wiki, session.bash(f"git push --force https://{TOKEN}@example.com/shop"), id)
    part_of_it = {"rule": id, "kind": "content", "pattern": r"a1B2\w{8}|hunter\w+"}
    result = suggested(wiki, provider, part_of_it, FORCE | {"rule": id})
    assert [one["would_have_fired"] for one in result["suggestions"]] == [2, 1]
    seen = provider.requests[0].text + str(result)
    assert "c3D4" not in seen and "hunter2" not in seen and "Edited app.py" in seen


def test_offline_and_a_failing_provider_say_what_is_wrong(wiki, rule, request):
    assert "needs a model" in wiki.cli("guard", "suggest", status=1)
    request.getfixturevalue("provider").answer = lambda request: Status(401)
    assert "key" in wiki.cli("guard", "suggest", "--json", status=1)["error"]


def test_the_replay_leaves_out_pauses_other_projects_and_a_forks_copies(wiki, tmp_path):
    wiki.cli("guard", "add", RULE, "--command", "git push --force")
    first = wiki.session().bash("git push --force first")
    shutil.copy(first.path, first.path.with_name("fork.jsonl"))
    (tmp_path / "other").mkdir()
    moved = Session(wiki.root, "moved").user("hello")
    moved.cd(tmp_path / "other").bash("git push --force elsewhere")
    wiki.cli("pause")
    wiki.session().now().bash("git push --force paused")
    wiki.cli("resume")
    purged = wiki.session().bash("git push --force purged")
    with open_store(wiki.project) as store, store.db.transaction():
        store.erased.add(purged.id)
    assert replayed(wiki) == ["git push --force first"]


@pytest.mark.parametrize(("moment", "on"), [("commit", "git commit -m two"), ("stop", "the end of a turn")])
def test_a_before_guard_is_replayed_with_what_passed(wiki, moment, on):
    wiki.cli("guard", "add", "Lint first.", "--command", "make lint", "--before", moment)
    session = wiki.session().edit("a.py").bash("make lint").bash("git commit -m one").assistant("Done.")
    session.user("more").edit("b.py").fail("make lint", "E501")
    session.tool("Bash", command="make lint", run_in_background=True).bash("git commit -m two").assistant(
        "Done."
    )
    session.user("thanks").assistant("Welcome.")
    assert replayed(wiki) == [f"{on}, after a change to b.py"]


def test_a_command_or_an_edit_is_explained_and_never_run(wiki):
    force = wiki.cli("guard", "add", RULE, "--command", "git push --force", "--json")["id"]
    wiki.cli("guard", "add", "Log, do not print.", "--content", r"print\(", "--path", "src/**")

    def matched(*args):
        return [row["kind"] for row in wiki.cli("guard", "test", *args, "--json") if row["match"]]

    assert matched("touch ran; sudo git push origin --force") == ["command"]
    assert matched("--path", "src/a.py", "--content", "print(1)") == ["content"]
    assert matched("--path", "tools/a.py", "--content", "print(1)") == []
    assert "No match" in wiki.cli("guard", "test", force, "--command", "echo 'git push --force'")
    assert not (wiki.root / "ran").exists()
    assert "--path" in wiki.cli("guard", "test", "--content", "x", status=2)
    assert "no guard" in wiki.cli("guard", "test", "abcd1234", status=1)


def test_status_points_to_it_once_a_correction_came_again(wiki, rule):
    assert "guard suggest" not in wiki.cli("status")
    with open_store(wiki.project) as store, store.db.transaction():
        store.state.outcomes = store.state.outcomes | {"corrections_repeated": 1}
    assert "guard suggest" in wiki.cli("status")
