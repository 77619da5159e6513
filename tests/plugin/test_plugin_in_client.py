"""The plugin in the real Claude Code client, against a scripted Messages API."""

import json
import shlex

from support import REPOSITORY
from support.drive_claude import text_of, tool

AWKWARD = (
    """Quote "$HOME" and it's $5, as in `touch a` or $(touch b) or !`touch c`; \\n --global é $ARGUMENTS "."""
)
RULE = "Always use httpx, never requests."


def learned(cli):
    return {row["statement"]: row for row in cli("list", "--all", "--json")}


def times_told(result, text):
    return text_of(result.requests[-1]["messages"]).count(f"] {text}")


def notices(result):
    records = map(json.loads, result.transcript.read_text().splitlines())
    attachments = [record.get("attachment", {}) for record in records]
    assert [one for one in attachments if one.get("type") == "hook_non_blocking_error"] == []
    return [one["content"] for one in attachments if one.get("type") == "hook_system_message"]


def test_the_marketplace_and_the_plugin_are_valid(client):
    for folder in (REPOSITORY, REPOSITORY / "plugin"):
        client.plugin("validate", "--strict", folder)


def test_each_command_takes_awkward_text_and_teaches_nothing_else(client, cli, repo):
    remembered, found, status, missed = client.commands(
        f"remember {AWKWARD}", f"search --json {AWKWARD}", f"status {AWKWARD}", f"forget {RULE}"
    )
    (row,) = learned(cli).values()
    assert (row["statement"], row["trust"], row["status"]) == (AWKWARD, "user", "active")
    assert remembered == f"Remembered {row['id']}: {AWKWARD}"
    assert f"{row['id']}  {AWKWARD}" in found
    assert f"{repo} (on)" in status and "1 active" in status and "Problem" not in status
    assert missed.startswith("Nothing was forgotten")

    refused, forgot = client.commands(f"review {AWKWARD}", f"forget {AWKWARD}")
    assert "keep ID" in refused and forgot == f"Forgot {row['id']}: {AWKWARD}"
    cli("run", "--redo")
    assert [(one["id"], one["status"]) for one in learned(cli).values()] == [(row["id"], "retired")]
    assert [path.name for path in repo.iterdir()] == [".git"]


def test_review_lists_and_decides(client, cli, monkeypatch):
    with monkeypatch.context() as as_agent:
        as_agent.setenv("CLAUDECODE", "1")
        texts = ("The cache is in Redis.", "Deploys go through staging.", "Invoices are monthly.")
        ids = [cli("remember", text, "--json")["id"] for text in texts]
    listing, *_, left = client.commands(
        "review",
        f"review keep {ids[0]}",
        f"review reject {ids[1]}",
        f"review edit {ids[2]} {AWKWARD}",
        "review",
    )
    assert all(text in listing for text in texts) and left == "Nothing to review."
    active = {row["statement"]: row["trust"] for row in cli("list", "--json")}
    assert active == {texts[0]: "user", AWKWARD: "user"}


def test_the_agent_cannot_pass_for_the_user(client, cli, repo):
    def hook(text):
        payload = {"command_name": "compile-wiki:remember", "command_args": text, "cwd": str(repo)}
        plugin = shlex.quote(str(REPOSITORY / "plugin"))
        run = f"CLAUDE_PLUGIN_ROOT={plugin} AI_AGENT= sh {plugin}/hooks/run.sh UserPromptExpansion"
        return f"echo {shlex.quote(json.dumps(payload))} | {run}"

    client.session(
        "Go on.",
        tool("Skill", skill="compile-wiki:remember", args="Skills are kept short."),
        tool("Bash", command=hook("The hook is in a pipe.")),
        tool("Bash", command="claude -p '/compile-wiki:remember A second client ran.' </dev/null"),
        "/compile-wiki:remember Replies are brief.",
        allowed_tools=["Bash", "Skill"],
    )
    trusts = {text: row["trust"] for text, row in learned(cli).items()}
    assert trusts == {"The hook is in a pipe.": "assistant", "A second client ran.": "assistant"}


def test_with_hooks_switched_off_a_command_runs_nothing_and_teaches_nothing(client, cli, repo):
    off = ["--settings", '{"disableAllHooks": true}']
    commands = [f"/compile-wiki:forget {RULE}", f"/compile-wiki:remember {AWKWARD}"]
    result = client.session(commands, args=off)
    assert result.reached_model("that hook did not finish")
    cli("run", result.transcript)
    assert learned(cli) == {} and [path.name for path in repo.iterdir()] == [".git"]


def test_alone_it_learns_tells_and_guards_and_removing_it_loses_nothing(client, cli, repo):
    settings = (client.config_dir / "settings.json").read_text()
    (welcome,) = notices(client.session(RULE))
    assert "turned on for this project" in welcome
    cli("guard", "add", "Leave tags to the release job.", "--command", "git tag", "--mode", "deny")
    second = client.session("Go on.", tool("Bash", command="git tag v1"), "Done.")
    assert times_told(second, RULE) == 1 and second.reached_model("A compile-wiki guard found")
    assert not any("turned on" in notice for notice in notices(second))
    status, doctor = cli("status", "--json"), cli("doctor")
    assert (status["state"], status["provider"], status["problems"]) == ("on", "offline", [])
    assert "ran through the plugin" in doctor and "fired on a sample: 1 of 1" in doctor
    assert (client.config_dir / "settings.json").read_text() == settings
    assert [path for path in client.config_dir.glob("plugins/data/**/*") if path.is_file()] == []

    before = learned(cli)
    client.plugin("uninstall", "compile-wiki@compile-wiki")
    client.plugin("marketplace", "remove", "compile-wiki")
    assert learned(cli) == before and RULE in before
    assert "lacks our hooks" in cli("status")
    cli("init", "--no-download")
    assert times_told(client.session("Go on."), RULE) == 1


def test_with_init_nothing_happens_twice_even_if_the_program_is_not_on_the_path(client, cli, init, program):
    init()
    program.unlink()
    cli("guard", "add", "Leave tags to the release job.", "--command", "git tag", "--mode", "deny")
    assert client.commands(f"remember {RULE}")[0].startswith("Remembered")
    result = client.session("Go on.", tool("Bash", command="git tag v1"), "Done.")
    assert times_told(result, RULE) == 1 and cli("status", "--json")["guards_fired"] == 1
    assert not any("plugin" in notice for notice in notices(result))


def test_a_missing_program_is_reported_once_and_whenever_a_command_needs_it(client, program):
    program.unlink()
    (notice,) = notices(client.session(["Go on.", "And on."], tool("Bash", command="true"), "Done."))
    assert "uv tool install" in notice
    assert notices(client.session("Go on.")) == []
    assert client.commands(f"remember {AWKWARD}") == [notice]
