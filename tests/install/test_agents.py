"""`init`, `doctor` and `uninstall` with several agents, and with no Claude Code."""

import io
import json

import pytest

from compile_wiki.agents import AGENTS, hooks
from compile_wiki.cli import main
from compile_wiki.core.project import Project
from support.guards import PUSH, RULE
from support.hooks import fire, wait_for_worker
from support.transcripts import Session

ALL = [word for agent in AGENTS for word in ("--agent", agent.name)]
THEIRS = (
    b'{\n\t"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo it\'s mine"}]}]}\n}'
)
PNPM = "Always use pnpm in this repo, never npm."


def installed():
    return [agent.name for agent in hooks.installed()]


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".compile-wiki" not in path.parts)
    return {path: path.read_bytes() for path in files}


@pytest.fixture
def no_claude_code(user_home, monkeypatch):
    (user_home / ".claude").rmdir()
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")


def test_yes_means_claude_code_alone_and_later_those_that_are_set_up(repo, init, user_home):
    (user_home / ".codex").mkdir()
    init("--yes")
    assert installed() == ["claude-code"]
    init("--agent", "gemini")
    assert "Added hooks" not in init("--yes") and installed() == ["claude-code", "gemini"]


def test_an_unknown_agent_changes_nothing(repo, init, home):
    assert "claude-code, codex, gemini" in init("--agent", "codex", "--agent", "vim", status=2)
    assert not installed() and not (home / "config.toml").exists()


@pytest.mark.parametrize(("answers", "expected"), [("n\n\n", ["gemini"]), ("n\nn\n", [])])
def test_on_a_terminal_it_offers_the_agents_that_it_finds(answers, expected, repo, user_home, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    (user_home / ".gemini").mkdir()
    monkeypatch.setattr("sys.stdin", Terminal(answers))
    assert main(["init", "--no-download", "--no-mcp", "--provider", "offline"]) == (0 if expected else 2)
    assert installed() == expected


def test_uninstall_leaves_each_agents_files_as_they_were(repo, init, cli, user_home):
    for agent in AGENTS:
        agent.config_dir().mkdir(exist_ok=True)
        agent.hooks_file().write_bytes(THEIRS)
    before = files_in(user_home)
    init(*ALL, "--yes")
    assert len(installed()) == len(AGENTS)
    assert all("it's mine" in agent.hooks_file().read_text() for agent in AGENTS)
    cli("uninstall")
    assert files_in(user_home) == before


def test_only_a_chosen_agents_broken_settings_stop_init(repo, init, user_home):
    (user_home / ".claude/settings.json").write_text("{")
    assert "not valid JSON" in init(*ALL, status=1) and not installed()
    init("--agent", "codex")
    assert installed() == ["codex"]


@pytest.mark.slow
def test_a_guard_reaches_every_agent_and_doctor_says_what_awaits_approval(repo, init, cli):
    assert "/hooks" in init(*ALL).partition("Left for you to approve")[2]
    assert "PreToolUse" in cli("guard", "add", RULE, "--command", PUSH, "--mode", "deny")
    assert all("PreToolUse" in hooks.registered(agent) for agent in AGENTS)
    said = " ".join(cli("doctor", status=1).split())
    assert said.count("ran as registered") == len(AGENTS) and "fired on a sample: 1 of 1" in said
    assert "installed, but not trusted. Codex" in said


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
def test_no_agent_passes_for_a_person(agent, repo, cli, monkeypatch):
    monkeypatch.setenv(agent.marker, "1")
    assert "Only a person" in cli("guard", "add", RULE, "--command", PUSH, status=1)


@pytest.mark.parametrize("flags", [[], ["--wiki", "docs/wiki"]])
def test_without_claude_code_none_of_its_files_appear(flags, no_claude_code, repo, init, cli, user_home):
    init("--agent", "codex", "--yes", *flags)
    cli("remember", PNPM)
    assert "pnpm" in cli("context") and "lacks our hooks" not in cli("status")
    cli("uninstall")
    assert not list(user_home.glob(".claude*"))


def test_the_wiki_stays_when_claude_code_comes_later(no_claude_code, repo, home, init, cli):
    init("--agent", "codex")
    cli("remember", PNPM)
    first = Project.at(repo, home).wiki
    assert first.is_relative_to(home) and list(first.glob("wiki_*.md"))
    init("--agent", "claude-code")
    project = Project.at(repo, home)
    assert project.wiki == first and str(first) in (project.memory_folder / "MEMORY.md").read_text()
    cli("uninstall")
    assert not (project.memory_folder / "MEMORY.md").exists()


def test_a_wiki_in_the_memory_folder_stays_when_another_agent_comes(repo, home, init, cli):
    cli("remember", PNPM)
    init("--agent", "gemini")
    project = Project.at(repo, home)
    assert project.wiki == project.memory_folder


def test_what_only_claude_code_loads_is_told_once_another_agent_is_set_up(repo, init, cli):
    (repo / "CLAUDE.md").write_text(PNPM)
    init()
    cli("remember", PNPM)
    assert "pnpm" not in fire("SessionStart").context
    wait_for_worker()
    init("--agent", "gemini")
    assert "pnpm" in fire("SessionStart").context


def test_evidence_names_the_agent(repo, cli):
    Session(repo).user(PNPM)
    cli("run")
    (learning,) = cli("list", "--json")
    assert [seen["agent"] for seen in learning["evidence"]] == ["claude-code"]
    assert "claude-code)" in cli("show", learning["id"])
    records = map(json.loads, cli("export").splitlines())
    assert [seen["agent"] for one in records if "kind" in one for seen in one["evidence"]] == ["claude-code"]
