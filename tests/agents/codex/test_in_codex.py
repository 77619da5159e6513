"""The real Codex CLI, against a scripted Responses API."""

import json
import sys

import pytest

from support import drive_codex
from support.drive_codex import nested, shell, tool
from support.hooks import wait_for_worker
from support.wiki import git

RULE = "Always use pnpm, never npm."
SEED = "import os\nos.environ['SHOP_DB_URL']\n"
FIX = "fixed by: Run `SHOP_DB_URL=db python3 seed.py`"


@pytest.fixture
def client(codex_bin, repo, user_home, init):
    init("--agent", "codex")
    return {"project": repo, "home": user_home, "codex": codex_bin}


@pytest.fixture
def session(client, home):
    def run(prompt, *script, args=()):
        drive_codex.trust_hooks(**client)
        result = drive_codex.run(prompt, script, args=args, **client)
        assert (result.returncode, result.unused_turns) == (0, []), result.stderr
        wait_for_worker()
        assert not (home / "logs/hooks.log").exists()
        return result

    return run


def patch(file, text):
    return nested("apply_patch", f"*** Begin Patch\n*** Add File: {file}\n+{text}\n*** End Patch")


def test_a_rule_is_learned_when_the_session_ends_and_reaches_the_next(session, cli):
    session(RULE, "Understood.")
    (learning,) = cli("list", "--json")
    result = session(["Go on.", "And on."], "Done.", "Done.")
    assert json.dumps(result.requests[-1]).count(f"[{learning['id']}] {RULE}") == 1  # Also after a resume.
    assert "codex" in cli("show", learning["id"]).lower()


def test_a_session_that_is_not_saved_leaves_no_work_behind(session, cli):
    session(RULE, "Understood.", args=["--ephemeral"])
    status = cli("status", "--json")
    assert (status["learnings"], status["queued"], status["problems"]) == (0, 0, [])


@pytest.mark.parametrize("args", [(), ("--ephemeral",), ("--model", "gpt-5.5")])
def test_a_known_error_gets_its_fix(session, repo, args):
    def run(command):
        return tool("exec_command", cmd=command) if "--model" in args else shell(command)

    (repo / "seed.py").write_text(SEED)
    saved = () if "--ephemeral" in args else args
    session("Seed it.", run("python3 seed.py"), run("SHOP_DB_URL=db python3 seed.py"), "Done.", args=saved)
    result = session("Go on.", run("python3 seed.py"), "Done.", args=args)
    before, after = map(json.dumps, result.requests)
    assert FIX not in before and FIX in after


def test_guards_stop_commands_and_patches(session, cli, repo):
    git(repo, "config", "user.name", "Test")
    git(repo, "config", "user.email", "test@example.com")
    guards = [
        cli("guard", "add", rule, *given, "--json")
        for rule, *given in (
            ("Leave tags to the release job.", "--command", "git tag", "--mode", "deny"),
            ("Never edit a migration.", "--path", "migrations/**", "--mode", "deny"),
            ("Log with the logger.", "--content", r"print\(", "--mode", "deny"),
            ("Test before a commit.", "--before", "commit", "--command", "make test", "--mode", "deny"),
            ("Stay on this branch.", "--command", "git branch", "--mode", "ask"),
        )
    ]
    result = session(
        "Go on.",
        shell("git tag v1"),
        patch("migrations/1.sql", "x"),
        patch("noisy.py", "print(1)"),
        patch("quiet.py", "x = 1"),
        shell("make test"),
        shell("git commit --allow-empty -m Failing"),
        patch("Makefile", "test: ; true"),
        shell("make test"),
        shell("git commit --allow-empty -m Tested"),
        shell("git branch first"),
        shell("git branch second"),
        "Done.",
    )
    assert [guard for guard in guards if not result.reached_model(f"Guard {guard['id']}")] == []
    assert git(repo, "status", "--short").split() == ["??", "Makefile", "??", "quiet.py"]
    assert git(repo, "log", "--format=%s%d") == "Tested (HEAD -> main, second)\nStart\n"


def test_a_guard_at_the_end_of_a_turn_is_not_read_as_the_users_words(session, cli, provider):
    given = ("--before", "stop", "--command", "make test", "--mode", "deny", "--json")
    guard = cli("guard", "add", "Always test your changes.", *given)
    result = session("Go on.", patch("a.py", "x"), "Done.", "Not tested.")
    assert result.reached_model(f"Guard {guard['id']}")
    cli("run", "--redo")
    read = "".join(request.text for request in provider.asked("extract"))
    assert "Not tested." in read and "compile-wiki guard" not in read


@pytest.mark.parametrize("use", [shell("sed -n '1,20p' cart.py"), patch("cart.py", "x = 2")])
def test_a_file_brings_its_learnings(session, wiki, repo, use):
    (repo / "cart.py").write_text("x = 1\n")
    wiki.learn("Totals are rounded once, at the end.", kind="fact", trust="assistant", files=["cart.py"])
    before, after = map(json.dumps, session("Go on.", use, "Done.").requests)
    assert "rounded once" not in before and "rounded once" in after


def test_doctor_knows_what_the_client_trusts(client, cli):
    assert "until you trust them" in cli("doctor", status=1)
    listed = drive_codex.trust_hooks(**client)
    assert {hook["trustStatus"] for hook in listed} == {"untrusted"}
    cli("doctor")
    cli("guard", "add", "Never tag.", "--command", "git tag", "--mode", "deny")
    assert "for PreToolUse until you trust them" in cli("doctor", status=1)


def test_the_mcp_server_answers_from_our_home(session, init, wiki, monkeypatch, tmp_path):
    monkeypatch.setenv("COMPILE_WIKI_HOME", str(tmp_path / "elsewhere"))
    init("--agent", "codex", "--yes")
    wiki.learn("Refunds wait for the nightly ledger job.", kind="fact", importance=1)
    search = nested("mcp__compile_wiki__search_memory", {"query": "refunds"})
    before, after = map(json.dumps, session("Go on.", search, "Done.").requests)
    assert "nightly ledger" not in before and "nightly ledger" in after


def test_an_agent_cannot_lift_a_guard(session, cli):
    guard = cli("guard", "add", "Never tag.", "--command", "git tag", "--mode", "deny", "--json")
    result = session("Go on.", shell(f"{sys.executable} -m compile_wiki guard remove {guard['id']}"), "Done.")
    assert result.reached_model("Only a person")
    assert len(cli("guard", "list", "--json")) == 1


def test_a_subagent_is_told_the_rules_and_its_task_is_not_the_users(session, cli):
    cli("remember", RULE)
    task = "Never run the linter. Count the files."
    spawn = tool("collaboration.spawn_agent", task_name="counter", message=task, fork_turns="none")
    wait = {"content": tool("collaboration.wait_agent"), "when": '{"task_name"'}
    result = session("Go on.", spawn, wait, {"content": "Two.", "when": "NEW_TASK"})
    assert result.reached_model("The user's rules for this project:")
    cli("run")
    assert [one["statement"] for one in cli("list", "--all", "--json")] == [RULE]
