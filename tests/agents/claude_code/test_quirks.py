"""Versions and settings of Claude Code that change where we write, or whether we run at all."""

import json
import subprocess

import pytest

from compile_wiki.agents.claude_code import mcp
from compile_wiki.index.embeddings import model_folder
from compile_wiki.install.setup import mcp_command
from support.transcripts import Session


@pytest.mark.parametrize(("version", "warned"), [("2.1.138", True), ("2.1.99", True), ("2.1.139", False)])
def test_init_warns_of_a_client_that_cannot_run_the_hooks(version, warned, repo, init):
    Session(repo).user("Hello.", version="2.0.1").user("Hello again.", version=version)
    assert (f"ran on Claude Code {version}, and our hooks need" in init("--no-backfill")) == warned


def test_a_memory_folder_chosen_by_the_repository_is_reported_until_the_user_adopts_it(wiki, init, tmp_path):
    setting = json.dumps({"autoMemoryDirectory": str(tmp_path / "theirs")})
    (wiki.root / ".claude").mkdir()
    (wiki.root / ".claude/settings.json").write_text(setting)
    assert "sets `autoMemoryDirectory`" in init()
    assert not (tmp_path / "theirs").exists()
    (wiki.root / ".claude/settings.local.json").write_text(setting)
    assert "autoMemoryDirectory" not in init()
    assert wiki.project.wiki == tmp_path / "theirs"


def test_a_relative_local_memory_folder_hides_the_users_own(wiki, user_home):
    usual = wiki.project.wiki
    (user_home / ".claude/settings.json").write_text('{"autoMemoryDirectory": "~/memory"}')
    (wiki.root / ".claude").mkdir()
    (wiki.root / ".claude/settings.local.json").write_text('{"autoMemoryDirectory": "memory"}')
    assert wiki.project.wiki == usual


@pytest.mark.parametrize("file", [".claude.json", ".config.json"])
def test_the_mcp_entry_is_the_one_that_the_client_writes(file, claude_bin, user_home, home):
    path = user_home / ".claude" / file
    path.write_text("{}")
    mcp.register(mcp_command(home))
    ours = json.loads(path.read_text())["mcpServers"]["compile-wiki"]
    add = [claude_bin, "mcp", "add", "-s", "user", "theirs", "--", ours["command"], *ours["args"]]
    subprocess.run(add, check=True, capture_output=True, timeout=60)
    assert json.loads(path.read_text())["mcpServers"] == {"compile-wiki": ours, "theirs": ours}


@pytest.mark.parametrize("variable", ["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"])
def test_the_model_is_found_where_the_hub_puts_it(variable, user_home, monkeypatch):
    snapshot = user_home / "models/models--some--model/snapshots/1"
    (snapshot / "onnx").mkdir(parents=True)
    for name in ("tokenizer.json", "onnx/model.onnx"):
        (snapshot / name).touch()
    monkeypatch.setenv(variable, "$HOME/models")
    assert model_folder("some/model") == snapshot
