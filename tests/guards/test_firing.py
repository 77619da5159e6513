"""What the hooks answer once there are guards."""

import json
from pathlib import Path

import pytest

from support.guards import PUSH, RULE, bash, decision, send, write
from support.hooks import settings_path, wait_for_worker
from support.wiki import git


def events():
    return set(json.loads(settings_path().read_bytes())["hooks"]) if settings_path().exists() else set()


def test_the_hook_is_registered_only_while_there_is_a_guard(add, cli, init):
    assert "PreToolUse" not in events()
    guard = add()
    init()
    assert "PreToolUse" in events()
    cli("guard", "remove", guard["id"])
    assert "PreToolUse" not in events() and "Stop" in events()
    add()
    cli("uninstall")
    assert not events()


def test_a_guard_from_before_init_says_so_and_fires_after_it(repo, cli, init):
    assert "compile-wiki init" in cli("guard", "add", RULE, "--command", PUSH)
    assert not events()
    init()
    assert decision() == "deny"


@pytest.mark.parametrize(
    ("mode", "answers", "fired"),
    [("watch", ["", ""], 2), ("remind", ["deny", ""], 1), ("ask", ["ask"] * 2, 2), ("deny", ["deny"] * 2, 2)],
)
def test_each_mode_and_its_counts(add, cli, wiki, mode, answers, fired):
    guard = add(mode=mode)
    assert [decision(), decision()] == answers
    assert decision(bash("git status")) == ""
    assert [row["fired"] for row in cli("guard", "list", "--json")] == [fired]
    assert f"Fired {fired} time" in cli("show", guard["learning"])
    assert f"1, which fired {fired} time" in cli("status")
    assert f"  - Guard ({mode}): running `{PUSH}`\n" in wiki.read()


def test_each_session_and_subagent_is_reminded_with_the_rule_its_reason_and_its_id(add, wiki):
    (id,) = wiki.learn(RULE, why="It lost a day's work.")
    add(rule=id, mode="remind")
    for who in ({}, {"session": "two"}, {"agent_id": "helper"}):
        reason = send("PreToolUse", **bash(PUSH), **who)["hookSpecificOutput"]["permissionDecisionReason"]
        assert f"[{id}] {RULE} Why: It lost a day's work." in reason


def test_a_path_guard_covers_a_worktree_too(add, repo):
    add("--path", "migrations/**")
    git(repo, "worktree", "add", "-q", ".claude/worktrees/fix")
    assert decision(write("migrations/1.sql")) == "deny"
    assert decision(write(".claude/worktrees/fix/migrations/1.sql")) == "deny"
    assert decision(write("src/app.py")) == ""


@pytest.mark.slow
def test_a_guard_for_one_branch_fires_only_where_that_branch_is_checked_out(add, repo, cli):
    git(repo, "checkout", "-q", "-B", "trunk")
    add("--command", "git commit", "--branch", "trunk")
    add("--path", "src", "--branch", "trunk")
    git(repo, "worktree", "add", "-q", ".claude/worktrees/fix")
    assert decision(bash("git add . && git commit -m x")) == decision(write("src/new/app.py")) == "deny"
    assert "Matches" in cli("guard", "test", "--command", "git commit")
    for elsewhere in (
        "git switch -c fix2 &&",
        "cd .claude/worktrees/fix &&",
        "cd .. &&",
        'cd "$(mktemp -d)";',
    ):
        assert decision(bash(f"{elsewhere} git commit")) == ""
    assert decision(bash("git -C .claude/worktrees/fix commit")) == ""
    assert decision(write(".claude/worktrees/fix/src/app.py")) == ""
    git(repo, "checkout", "-q", "-b", "feature")
    assert decision(bash("git commit")) == decision(write("src/app.py")) == ""
    assert "fired on a sample: 2 of 2" in cli("doctor")


def test_a_content_guard_ignores_what_a_rewritten_file_already_had(add):
    add("--content", r"print\(", "--path", "*.py")
    Path("old.py").write_text("print(1)\n")
    assert decision(write("old.py", "print(1)\nx = 2\n")) == ""
    assert decision(write("new.py", "print(1)\n")) == "deny"


def test_a_commit_waits_until_the_check_has_passed_since_the_last_change(add):
    add("--before", "commit", "--command", "make test", "--path", "src/**")
    commit = bash("git commit -m Fix")
    send("PostToolUse", **write("README.md"))
    assert decision(commit) == ""
    send("PostToolUse", **write("src/a é.py"), agent_id="helper")
    send("PostToolUseFailure", **bash("make test"), error="Exit code 2")
    send("PostToolUse", tool_name="Bash", tool_input={"command": "make test", "run_in_background": True})
    assert (decision(commit), decision(commit, session="two")) == ("deny", "")
    assert decision(bash("make test && git commit -m Fix")) == ""
    send("PostToolUse", **bash("make test"))
    assert decision(commit) == ""


@pytest.mark.slow
def test_the_end_of_a_turn_is_refused_once_for_a_change(add):
    add("--before", "stop", "--command", "make test")
    assert send("Stop") == {}
    send("PostToolUse", **write("a.py"))
    assert RULE in send("Stop")["reason"]
    assert send("Stop") == {}
    send("PostToolUse", **write("a.py"))
    assert send("Stop", stop_hook_active=True) == {}
    assert send("Stop")["decision"] == "block"


@pytest.mark.slow
def test_a_guard_stops_with_its_entry_and_with_the_project(add, cli, repo):
    id = add()["learning"]
    for stop, start in [
        (("forget", id), ("restore", id)),
        (("pause",), ("resume",)),
        (("config", "set", "exclude", json.dumps([str(repo)])), ("config", "unset", "exclude")),
    ]:
        cli(*stop)
        assert decision() == ""
        cli(*start)
        assert decision() == "deny"


def test_a_guard_on_a_rule_of_the_profile_fires_in_the_project(add, cli):
    id = add(rule=cli("remember", RULE, "--global", "--json")["id"])["learning"]
    assert decision() == "deny"
    assert cli("show", id, "--json")["guards"][0]["fired"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["", '{"guards": [{"id"', '{"guards": [3]}'])
def test_a_broken_file_fails_open_and_is_reported_and_mended(add, cli, wiki, damage):
    add()
    (wiki.project.folder / "guards-PreToolUse.json").write_text(damage)
    assert "did not fire on a sample" in cli("doctor", status=1)
    answer = send("PreToolUse", **bash(PUSH))
    assert list(answer) == ["systemMessage"] and "doctor" in answer["systemMessage"]
    wait_for_worker()
    assert decision() == "deny"


@pytest.mark.slow
def test_a_slow_pattern_does_not_hold_up_the_call_or_the_other_guards(add, cli):
    add("--content", "(a+)+b")
    add("--path", "locked/**")
    assert decision(write("open.txt", "a" * 100)) == ""
    assert decision(write("locked/file", "a" * 100)) == "deny"
    assert "its pattern took too long" in cli("doctor")


@pytest.mark.slow
def test_doctor_fires_a_sample_at_each_guard_and_counts_none(add, cli):
    add(mode="watch")
    add("--path", "db/[0-9]*.sql", mode="remind")
    add("--content", r"\b(print|echo)\s*\([^)]+\d{2}", "--path", "src/**/*.py")
    add("--before", "push", "--command", "make test", "--path", "src/")
    add("--before", "stop", "--command", "make lint")
    findings = [one for one in cli("doctor", "--json")["findings"] if one["check"] == "guards"]
    assert [one["message"] for one in findings] == ["Guards that fired on a sample: 5 of 5."]
    assert cli("status", "--json")["guards_fired"] == 0


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ((), "--command, --path or --content"),
        (("--command", "git 'push"), "unclosed quote"),
        (("--command", "make && make test"), "a single one"),
        (("--content", "("), "not a regular expression"),
        (("--path", "/etc/*"), "project's root"),
        (("--before", "commit"), "needs `command`"),
        (("--command", PUSH, "--mode", "allow"), "watch, remind, ask, deny"),
    ],
)
def test_a_bad_guard_is_refused_and_leaves_no_rule(repo, cli, args, cause):
    assert cause in cli("guard", "add", RULE, *args, status=2)
    assert cli("list", "--all", "--json") == []
