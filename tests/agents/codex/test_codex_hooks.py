"""Setting Codex up, and its hooks as it runs them."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest

from support.rollouts import ran, write

THEIR_HOOKS = '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}'
THEIR_CONFIG = '# Mine.\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "other"  # Keep.\n'


@pytest.fixture
def folder(user_home, repo):
    (user_home / ".codex").mkdir()
    return user_home / ".codex"


def send(event, **fields):
    groups = json.loads((Path.home() / ".codex/hooks.json").read_bytes())["hooks"][event]
    payload = {"session_id": "one", "cwd": str(Path.cwd()), "transcript_path": None, **fields}
    command = groups[-1]["hooks"][0]["command"]
    done = subprocess.run(command, shell=True, input=json.dumps(payload), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert not (Path.home() / ".compile-wiki/logs/hooks.log").exists()
    output = json.loads(done.stdout or "{}").get("hookSpecificOutput", {"hookEventName": event})
    assert output.pop("hookEventName") == event
    return output


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


@pytest.mark.parametrize("theirs", [{}, {"hooks.json": THEIR_HOOKS, "config.toml": THEIR_CONFIG}])
def test_init_approves_nothing_and_uninstall_leaves_what_was_there(folder, init, cli, home, theirs):
    for name, text in theirs.items():
        (folder / name).write_text(text)
    assert "until you trust them" in init("--agent", "codex", "--yes")
    config = (folder / "config.toml").read_text()
    assert config.startswith(theirs.get("config.toml", "")) and "trusted_hash" not in config
    assert tomllib.loads(config)["mcp_servers"]["compile-wiki"]["args"][-2:] == ["--home", str(home)]
    assert ("say done" in (folder / "hooks.json").read_text()) == bool(theirs)
    cli("uninstall")
    assert {path.name: path.read_text() for path in folder.iterdir()} == theirs


def test_a_broken_config_is_named_and_left_alone(folder, init):
    (folder / "config.toml").write_text("model = ")
    assert "config.toml is not valid TOML" in init("--agent", "codex", "--yes", status=1)
    assert (folder / "config.toml").read_text() == "model = "


def test_doctor_shows_that_hooks_are_off(folder, init, cli):
    init("--agent", "codex")
    (folder / "config.toml").write_text("[features]\nhooks = false\n")
    assert "Codex runs no hooks" in cli("doctor", status=1)


def test_the_context_fits_the_cap_in_bytes(folder, init, wiki):
    init("--agent", "codex")
    wiki.learn(*("".join(chr(0x4E00 + 100 * rule + at) for at in range(100)) for rule in range(60)))
    context = send("SessionStart", source="startup")["additionalContext"]
    assert 9000 < len(context.encode()) <= 10_000
    assert context.endswith("</compiled-memory>")
    assert send("SessionStart", source="resume") == {}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "command", "is_refused"),
    [
        (
            "apply_patch",
            patch("*** Add File: a.py", "+x", "*** Update File: db/1.sql", "@@", "-a", "+b"),
            True,
        ),
        ("apply_patch", patch("*** Delete File: db/1.sql"), True),
        ("apply_patch", patch("*** Update File: a.py", "*** Move to: db/1.sql"), True),
        ("apply_patch", patch("*** Add File: a.md", "+*** Add File: db/1.sql"), False),
        ("Bash", f"cd db && apply_patch <<'EOF'\n{patch('*** Add File: 1.sql', '+x')}\nEOF", True),
        ("Bash", f"cat <<'EOF'\n{patch('*** Add File: db/1.sql', '+x')}\nEOF", False),
    ],
)
def test_a_guard_sees_every_file_of_a_patch_and_reminds_instead_of_asking(
    folder, init, cli, tool, command, is_refused
):
    init("--agent", "codex")
    cli("guard", "add", "Never edit a migration.", "--path", "db/**", "--mode", "ask")
    call = {"tool_name": tool, "tool_input": {"command": command}}
    assert (send("PreToolUse", **call).get("permissionDecision") == "deny") == is_refused
    assert send("PreToolUse", **call) == {}


def test_only_a_command_that_failed_gets_the_fix(folder, init, cli, repo):
    init("--agent", "codex")
    error = "KeyError: 'SHOP_DB_URL'\n"
    long = "loading\n" * 20_000 + error
    records = ran("1", "python3 seed.py", 1, long), ran("2", "SHOP_DB_URL=db python3 seed.py", 0, "")
    path = write(*records, cwd=repo)
    cli("run")

    def after(id, command="python3 seed.py"):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": error}
        return send("PostToolUse", tool_use_id=id, transcript_path=str(path), session_id=id, **call)

    assert "SHOP_DB_URL=db" in after("1")["additionalContext"]
    assert after("2") == {}
    assert after("unrecorded", "cat old.log") == {}
    assert "SHOP_DB_URL=db" in after("unrecorded")["additionalContext"]
