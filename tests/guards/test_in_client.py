"""Guards in the real Claude Code client, against a scripted Messages API."""

import pytest

from support import drive_claude
from support.drive_claude import tool
from support.hooks import wait_for_worker
from support.wiki import git


@pytest.fixture
def session(claude_bin, repo, user_home, tmp_path):
    def run(*script):
        env = {"CLAUDE_CONFIG_DIR": str(user_home / ".claude")}
        options = {"project": repo, "home": tmp_path / "client", "claude": claude_bin, "isolate": False}
        result = drive_claude.run("Go on.", list(script), env=env, **options)
        assert (result.returncode, result.unused_turns) == (0, [])
        wait_for_worker()
        return result

    return run


def was_refused_with(result, guard):
    """The start-up context has the rule too, so look for it beside the guard's id."""
    return result.reached_model(f"[{guard['learning']}] {guard['statement']}\n  Guard {guard['id']}")


@pytest.mark.parametrize("in_subagent", [False, True])
def test_each_kind_stops_or_reminds_and_other_calls_go_through(add, cli, repo, session, in_subagent):
    guards = [
        add("--command", "git tag", rule="Leave tags to the release job."),
        add("--path", "migrations/**", rule="Never edit a migration."),
        add("--content", r"print\(", rule="Log with the logger."),
        add("--before", "commit", "--command", "make test", rule="Test before a commit."),
        add("--command", "git branch", rule="Stay on this branch.", mode="remind"),
        add("--command", "touch", rule="Make no empty files.", mode="ask"),
    ]
    (repo / "migrations").mkdir()
    calls = [
        tool("Bash", command="git -C . tag v1"),
        tool("Write", file_path=str(repo / "migrations/1.sql"), content="x"),
        tool("Bash", command="cd migrations && echo x > 2.sql"),
        tool("Write", file_path=str(repo / "noisy.py"), content="print(1)\n"),
        tool("Write", file_path=str(repo / "quiet.py"), content="x = 1\n"),
        tool("Bash", command="git commit --allow-empty -m Untested"),
        tool("Bash", command="git branch first"),
        tool("Bash", command="git branch second"),
        tool("Bash", command="touch empty"),
        tool("Bash", command="echo 'git tag' > notes.txt"),
    ]
    if in_subagent:
        agent = tool("Agent", description="Work", prompt="Do the work.", run_in_background=False)
        calls = [agent, *calls, "Finished."]
    result = session(*calls, "Done.")
    assert [guard["statement"] for guard in guards if not was_refused_with(result, guard)] == []
    assert git(repo, "status", "--short").split() == ["??", "notes.txt", "??", "quiet.py"]
    assert git(repo, "log", "--format=%s%d") == "Start (HEAD -> main, second)\n"
    assert cli("status", "--json")["guards_fired"] == 7
    assert len(cli("list", "--all", "--json")) == len(guards)  # Nothing is learned from our own refusals.


def test_a_guard_at_the_end_of_a_turn_gives_one_more_turn(add, cli, repo, session):
    guard = add("--before", "stop", "--command", "make test", rule="Always test your changes.")
    first, second = (tool("Write", file_path=str(repo / name), content="x") for name in ("a.py", "b.py"))
    result = session(first, "Done.", second, "Still not tested.")
    assert was_refused_with(result, guard) and len(result.requests) == 4
    assert cli("status", "--json")["guards_fired"] == 1


def test_a_refusal_is_not_read_as_new_words_about_the_rule(add, cli, repo, session, provider):
    add("--command", "git tag", rule="Leave tags to the release job.")
    add("--command", "touch", rule="Make no empty files.", mode="ask")
    add("--before", "stop", "--command", "make test", rule="Always test your changes.")
    calls = [tool("Bash", command=command) for command in ("git tag v1", "touch a", "echo x > b")]
    session(*calls, "Done.", "Not tested.")
    cli("run", "--redo")
    read = "".join(request.text for request in provider.asked("extract"))
    assert "Not tested." in read and "compile-wiki guard" not in read
    assert "touch a" not in read  # Nobody was there to be asked, so the user did not reject it.
