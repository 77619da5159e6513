"""The plugin's hooks, run as the client runs them."""

import json
import os
import subprocess
import tomllib

import pytest

from compile_wiki.agents import hooks
from compile_wiki.cli.plugin import ANSWERS
from compile_wiki.install.plugin import AGENT
from support import REPOSITORY

PLUGIN = REPOSITORY / "plugin"
HOOKS = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]
RULE = "Always use httpx, never requests."


@pytest.fixture
def fire(program, repo, user_home):
    (user_home / ".claude/settings.json").write_text(
        '{"enabledPlugins": {"compile-wiki@compile-wiki": true}}'
    )

    def run(event, folder=repo, **fields):
        command = HOOKS[event][0]["hooks"][0]["command"]
        payload = json.dumps({"session_id": "session", "cwd": str(folder), **fields})
        env = os.environ | {"CLAUDE_PLUGIN_ROOT": str(PLUGIN), "CLAUDE_PROJECT_DIR": str(folder)}
        done = subprocess.run(command, shell=True, input=payload, env=env, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout or "{}")

    return run


def test_it_has_the_hooks_that_init_registers_and_the_commands_that_we_answer(home):
    (home / "user").mkdir(parents=True)
    (home / "user/guards-PreToolUse.json").touch()

    def outline(group):
        return group.get("matcher"), group["hooks"][0]["timeout"]

    ours = {event: outline(group) for event, (group,) in HOOKS.items() if event != "UserPromptExpansion"}
    assert ours == {event: outline(group) for event, group in hooks.wanted(AGENT, home).items()}
    assert {path.stem for path in PLUGIN.glob("commands/*.md")} == set(ANSWERS)
    version = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["version"]
    assert json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["version"] == version


@pytest.mark.slow
def test_a_new_project_does_not_get_the_provider_of_others(fire, cli, home):
    home.mkdir()
    (home / "config.toml").write_text('provider = "groq"\njudge_provider = "anthropic"\n')
    fire("SessionStart")
    (own,) = tomllib.loads((home / "config.toml").read_text())["projects"].values()
    assert own == {"enabled": True, "provider": "offline", "judge_provider": ""}


@pytest.mark.slow
def test_a_project_that_is_off_and_has_a_provider_of_its_own_stays_off(fire, cli, home, repo):
    home.mkdir()
    (home / "config.toml").write_text(f'[projects."{repo}"]\nprovider = "groq"\n')
    assert fire("SessionStart") == {} and cli("status", "--json")["state"] == "off"


@pytest.mark.slow
def test_init_chooses_the_projects_once_it_has_been_run(fire, cli, init, tmp_path):
    init()
    (other := tmp_path / "other").mkdir()
    assert fire("SessionStart", other) == {}
    answer = fire("UserPromptExpansion", other, command_name="compile-wiki:remember", command_args=RULE)
    assert "while this project is off" in answer["reason"]
    assert cli("status", "--json", "--project", other)["state"] == "off"


@pytest.mark.slow
@pytest.mark.parametrize("flags", [(), ("--all-projects", "--yes")])
def test_a_project_stays_off_after_uninstall_until_init(fire, cli, init, flags):
    fire("SessionStart")
    cli("remember", RULE)
    assert "claude plugin uninstall" in cli("uninstall", *flags)
    assert fire("SessionStart") == {} and cli("status", "--json")["state"] == "off"
    init()
    assert cli("status", "--json")["state"] == "on"


@pytest.mark.slow
def test_an_excluded_project_or_a_session_that_is_kept_out_turns_nothing_on(
    fire, cli, home, repo, monkeypatch
):
    with monkeypatch.context() as kept_out:
        kept_out.setenv("COMPILE_WIKI_OFF", "1")
        assert fire("SessionStart") == {}
    cli("config", "set", "exclude", repo)
    assert fire("SessionStart") == {}
    assert "enabled" not in (home / "config.toml").read_text()


@pytest.mark.slow
def test_a_command_recalls_nothing_since_the_model_would_not_get_it(fire, cli):
    fire("SessionStart")
    cli("remember", "Run `alembic upgrade head` before `make seed_invoices`.")
    prompt = "alembic upgrade head before make seed_invoices"
    assert fire("UserPromptSubmit", prompt=f"/compile-wiki:search {prompt}") == {}
    assert (
        "seed_invoices" in fire("UserPromptSubmit", prompt=prompt)["hookSpecificOutput"]["additionalContext"]
    )


@pytest.mark.slow
def test_a_program_that_has_moved_is_found_again(fire, cli, home):
    fire("SessionStart")
    cli("remember", RULE)
    script = home / "plugin.sh"
    script.write_text(script.read_text().replace("bin/python", "bin/gone"))
    assert "another install" in cli("doctor", status=1)
    assert fire("Stop") == {}
    assert RULE in fire("SessionStart")["hookSpecificOutput"]["additionalContext"]


def test_a_program_that_is_older_than_the_plugin_is_named(fire, program):
    program.unlink()
    program.write_text("#!/bin/sh\necho \"No such command '$1'.\" >&2\nexit 2\n")
    program.chmod(0o755)
    assert "older than the plugin" in fire("SessionStart")["systemMessage"]
    assert fire("SessionStart") == fire("PreToolUse") == {}
    assert "older than the plugin" in fire("UserPromptExpansion")["reason"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text", "reply"),
    [
        ("translate", "", "too old for /compile-wiki:translate"),
        ("remember", "", "Say what to remember"),
        ("remember", "word " * 1000, "one short statement"),
        ("remember", "--help", "Remembered"),
        ("search", "", "The query is empty"),
        ("review", "keep nothing", "There is no learning"),
    ],
    ids=range(6),
)
def test_unusual_commands_get_a_clear_answer(fire, name, text, reply):
    answer = fire("UserPromptExpansion", command_name=f"compile-wiki:{name}", command_args=text)
    assert answer["decision"] == "block" and reply in answer["reason"]
