"""Gemini CLI's hooks as `init` registers them, given what the real client sent."""

import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compile_wiki.agents.gemini import jsonc
from compile_wiki.agents.gemini.agent import GeminiAgent
from compile_wiki.core.project import Project
from compile_wiki.hook.gemini import shell_result
from support import REPOSITORY

FIXTURES = REPOSITORY / "fixtures/gemini"
RULE = "Deploy from main."
THEIRS = """{
  // Dark is easier to read.
  "ui": {"theme": "https://dark"}, /* for now */
  "hooks": {
    "disabled": ["old"],
    "BeforeAgent": [{"hooks": [{"type": "command", "command": "true"}]}] // Mine.
  }
}
"""


@pytest.fixture
def file(user_home):
    (user_home / ".gemini").mkdir()
    return user_home / ".gemini/settings.json"


@pytest.fixture
def fire(repo, init, file):
    init("--agent", "gemini")

    def run(name, python=sys.executable, **fields):
        payload = json.loads((FIXTURES / f"payloads/{name}.json").read_bytes()) | {"cwd": str(repo)}
        payload |= {"session_id": "one", **fields}
        (hook,) = json.loads(file.read_bytes())["hooks"][payload["hook_event_name"]][0]["hooks"]
        assert hook["timeout"] >= 5000
        command = ["bash", "-c", hook["command"].replace(sys.executable, python)]
        done = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True, check=True)
        return json.loads(done.stdout or "{}")

    return run


def context(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


def test_the_start_up_context_comes_with_the_first_prompt_and_again_once_it_is_lost(fire, cli, tmp_path):
    cli("remember", RULE)
    transcript = tmp_path / "session.jsonl"

    def prompt(**fields):
        return context(fire("BeforeAgent.interactive", transcript_path=str(transcript), **fields))

    assert context(fire("SessionStart.startup")) == ""
    assert RULE in prompt()
    assert prompt() == ""
    fire("SessionStart.resume")
    assert prompt() == ""
    transcript.write_bytes(next(FIXTURES.rglob("*c26cec08.jsonl")).read_bytes())  # It was compressed.
    assert RULE in prompt()
    assert prompt() == ""
    assert RULE in prompt(session_id="after-clear")


def test_a_known_error_gets_its_fix(fire, cli, tmp_path):
    first_turn = next(FIXTURES.rglob("*adf83fdb.jsonl")).read_bytes().partition(b'{"$patch"')[0]
    (tmp_path / "session.jsonl").write_bytes(first_turn)
    cli("run", tmp_path / "session.jsonl")
    assert context(fire("AfterTool.run_shell_command")) == ""
    for name in ("failed", "failed.interactive"):
        output = fire(f"AfterTool.run_shell_command.{name}", session_id=name)
        assert "SHOP_DB=:memory:" in context(output)
        assert output["hookSpecificOutput"]["hookEventName"] == "AfterTool"


def test_a_file_brings_up_what_is_known_of_it(fire, cli, repo):
    (repo / "cart.py").write_text("")
    cli("remember", "`cart.py` is shared with the invoice job.")
    assert "invoice job" in context(fire("AfterTool.replace"))


def test_guards_refuse_and_one_that_would_ask_reminds(fire, cli):
    cli("guard", "add", "Leave the cart alone.", "--path", "cart.py", "--mode", "deny")
    cli("guard", "add", "Use the script.", "--command", "make test", "--mode", "ask")
    assert "Leave the cart alone." in fire("BeforeTool.replace")["reason"]
    assert fire("BeforeTool.run_shell_command")["decision"] == "deny"
    assert fire("BeforeTool.run_shell_command") == {}


def test_a_python_that_is_gone_blocks_no_prompt(fire):
    assert fire("BeforeAgent", python="/gone/python") == {}


@pytest.mark.parametrize(
    "result",
    ["Command is running in background. PID: 1.", "Output: x\nExit Code: 130", "Output: x\nSignal: 9"],
)
def test_a_command_that_did_not_finish_neither_passed_nor_failed(result):
    assert shell_result(result) == ("", None)


def test_the_users_settings_and_comments_stay(repo, init, cli, file):
    file.write_text(THEIRS)
    init("--agent", "gemini", "--yes")
    data = json.loads(jsonc.without_comments(file.read_text()))
    assert len(data["hooks"]["BeforeAgent"]) == 2 and "mcp" in data["mcpServers"]["compile-wiki"]["args"]
    assert all(comment in file.read_text() for comment in ("// Dark is", "/* for now */", "// Mine."))
    cli("uninstall", "--yes")
    assert file.read_text() == THEIRS


def test_a_comment_added_after_init_outlasts_uninstall(repo, init, cli, file):
    file.write_text(THEIRS)
    init("--agent", "gemini")
    file.write_text("// New.\n" + file.read_text())
    cli("uninstall", "--yes")
    assert file.read_text().startswith("// New.") and "compile" not in file.read_text()


def test_doctor_shows_a_folder_that_is_not_trusted(repo, init, cli, file):
    init("--agent", "gemini")
    assert "trust" in str(cli("doctor", status=1))
    file.with_name("trustedFolders.json").write_text(json.dumps({str(repo / "src"): "TRUST_PARENT"}))
    assert "trust" not in str(cli("doctor")).replace(str(repo.parent), "")


def test_the_instruction_files_are_those_that_the_settings_name(repo, home, file):
    project = Project.at(repo, home)
    assert repo / "GEMINI.md" in GeminiAgent().instruction_files(project)
    file.write_text('{"context": {"fileName": ["AGENTS.md", "../secret"]}}')
    assert GeminiAgent().instruction_files(project) == [file.with_name("AGENTS.md"), repo / "AGENTS.md"]


KEYS = st.sampled_from(["a", "b", "//"])
VALUES = st.recursive(
    KEYS | st.none(), lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner)
)


@settings(deadline=None)
@given(st.dictionaries(KEYS, VALUES), st.dictionaries(KEYS, VALUES))
def test_any_change_to_commented_json_means_what_it_should(old, new):
    text = json.dumps(old, indent=1).replace("\n", " // a, b]\n")
    assert json.loads(jsonc.without_comments(jsonc.edited(text, new))) == new
