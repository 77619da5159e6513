import io
import subprocess
from pathlib import Path

import pytest

from compile_wiki.cli import main
from compile_wiki.core import config
from support.hooks import settings_path
from support.models import item
from support.transcripts import Session

RULE = "Always use pnpm in this repo, never npm."


@pytest.fixture
def other(tmp_path):
    (folder := tmp_path.resolve() / "blog").mkdir()
    return folder


@pytest.fixture
def state(cli):
    return lambda folder: cli("status", "--json", "--project", folder)["state"]


def test_init_turns_on_one_project_offline_and_leaves_the_checkout_clean(repo, other, init, cli, state):
    assert "Added hooks" in init()
    assert (state(repo), state(other)) == ("on", "off")
    assert cli("config", "get", "provider") == "offline\n"
    assert subprocess.check_output(["git", "status", "--porcelain", "--ignored"]) == b""


def test_given_settings_are_saved_and_the_key_apart(repo, init, home, monkeypatch):
    monkeypatch.setenv("COMPILE_WIKI_API_KEY", "dummy-key")
    monkeypatch.setenv("COMPILE_WIKI_IDLE_SECONDS", "7")
    said = init("--provider", "groq", "--model", "small")
    assert config.read_saved(home) == {
        "idle_seconds": 7,
        "provider": "groq",
        "model": "small",
        "projects": {str(repo): {"enabled": True}},
    }
    assert (home / "keys/groq").read_text() == "dummy-key"
    assert (home / "keys/groq").stat().st_mode & 0o077 == 0
    assert "dummy-key" not in said and "Warning" not in said


def test_a_key_in_the_shell_is_named_only_once_its_provider_is_chosen(repo, init, home, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    init("--yes")
    assert config.load(home, repo) == config.Settings(enabled=True)
    said = init("--provider", "anthropic")
    assert "$ANTHROPIC_API_KEY" in said and "metered billing" in said
    assert config.load(home, repo).api_key_env == "ANTHROPIC_API_KEY"
    assert not any(b"dummy-key" in path.read_bytes() for path in home.rglob("*") if path.is_file())

    monkeypatch.setenv("COMPILE_WIKI_API_KEY", "our-own")
    init()
    assert config.api_key(home, config.load(home, repo)) == "our-own"


def test_a_missing_key_is_a_warning_and_stops_the_backfill(repo, init):
    Session(repo).user(RULE)
    said = init("--provider", "groq", "--yes")
    assert "There is no API key for groq" in said and "Earlier sessions" not in said


def test_a_bad_key_or_an_excluded_project_changes_nothing(repo, init, home, monkeypatch):
    monkeypatch.setenv("COMPILE_WIKI_API_KEY", "dummy…")
    assert "Copy it again" in init("--provider", "groq", status=2)
    monkeypatch.setenv("COMPILE_WIKI_EXCLUDE", str(repo))
    assert "is excluded" in init(status=1)
    assert not home.exists() and not settings_path().exists()


def test_a_new_provider_drops_what_was_meant_for_the_old(repo, init, cli, home):
    init("--provider", "groq", "--model", "small")
    cli("config", "set", "base_url", "http://127.0.0.1:9", "--here")
    init()
    assert config.load(home, repo).model == "small"
    init("--provider", "anthropic")
    assert config.load(home, repo) == config.Settings(provider="anthropic", enabled=True)


@pytest.mark.parametrize("scope", [(), ("--here",)])
def test_an_endpoint_that_is_set_before_the_first_provider_is_kept(repo, init, cli, home, scope):
    cli("config", "set", "base_url", "http://127.0.0.1:9", *scope)
    init("--provider", "anthropic")
    assert config.load(home, repo).base_url == "http://127.0.0.1:9"


def test_an_endpoint_that_is_set_under_offline_gets_a_warning(repo, init, cli):
    init("--provider", "offline")
    assert "Choose one first" in cli("config", "set", "base_url", "http://127.0.0.1:9")


def test_a_second_project_does_not_change_the_provider_of_the_first(repo, other, init, home):
    init()
    assert "this project only" in init("--project", other, "--provider", "groq", "--model", "small")
    assert config.load(home, repo) == config.Settings(enabled=True)
    assert config.load(home, other) == config.Settings(provider="groq", model="small", enabled=True)
    init("--project", other, "--all-projects", "--provider", "anthropic")
    assert config.load(home, repo) == config.load(home, other) == config.Settings("anthropic", enabled=True)


def test_on_a_terminal_it_asks_for_provider_and_key(repo, home, monkeypatch, capsys):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr("sys.stdin", Terminal("gpt\nanthropic\nn\n"))
    monkeypatch.setattr("getpass.getpass", lambda prompt: "typed-key")
    assert main(["init", "--no-download"]) == 0
    out, err = capsys.readouterr()
    assert all(name in out for name in config.PROVIDERS) and "metered billing" in out
    assert "must be one of" in err
    assert config.api_key(home, config.load(home, repo)) == "typed-key"


@pytest.mark.parametrize(
    ("login", "earlier", "flags", "expected"),
    [
        ("dummy", None, [], "claude-cli"),
        ("", None, [], "offline"),
        ("dummy", "offline", [], "offline"),
        ("dummy", None, ["--yes"], "offline"),
    ],
)
def test_enter_chooses_a_claude_that_is_logged_in(
    login, earlier, flags, expected, claude_bin, repo, home, monkeypatch, capsys
):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    Session(repo).user(RULE)
    if earlier:
        config.save(home, {"provider": earlier})
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", login)
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
    monkeypatch.setattr("sys.stdin", Terminal("\nn\nn\n"))
    assert main(["init", "--no-download", "--no-mcp", *flags]) == 0
    before_the_choice = capsys.readouterr().out.partition("Provider [")[0]
    assert config.load(home, repo).provider == expected
    for fact in ("It sends what you said", "1 call to claude-cli"):
        assert (fact in before_the_choice) == (expected == "claude-cli")


def test_status_says_what_offline_misses(repo, cli, monkeypatch):
    assert "Without a model" in cli("status")
    monkeypatch.setenv("COMPILE_WIKI_PROVIDER", "groq")
    assert "Without a model" not in cli("status")


def test_the_backfill_shows_its_cost_and_needs_a_yes(repo, init, cli, provider):
    Session(repo).user(RULE)
    provider.items = [item(RULE)]
    said = init()
    assert "1 transcript would take 1 call" in said and "`compile-wiki run` compiles them" in said
    init("--yes", "--no-backfill")
    assert provider.requests == []
    init("--yes")
    assert [one["statement"] for one in cli("list", "--json")] == [RULE]


def test_a_model_chosen_after_offline_is_offered_a_second_reading(repo, init):
    Session(repo).user(RULE)
    assert "--redo" not in init("--yes")
    assert "run --redo" in init("--provider", "claude-cli")


def test_a_failed_download_is_only_a_warning(repo, cli, state):
    assert "doctor --download" in cli("init")
    assert state(repo) == "on"


def test_the_hooks_stay_until_the_last_project_is_off_and_memories_stay_after(repo, other, init, cli, state):
    init()
    init("--project", other)
    cli("remember", RULE)
    cli("pause", "--project", other)
    cli("uninstall")
    assert (state(repo), state(other), settings_path().exists()) == ("off", "paused", True)
    cli("resume", "--project", other)
    assert state(other) == "on"
    cli("uninstall", "--project", other)
    assert not settings_path().exists()
    assert RULE in Path(cli("status", "--json")["wiki"], "wiki_general.md").read_text()


def test_one_project_can_leave_while_all_others_stay_on(repo, other, init, cli, state):
    init("--all-projects")
    cli("uninstall")
    assert (state(repo), state(other), settings_path().exists()) == ("off", "on", True)
    init()
    assert state(repo) == "on"
    assert "--yes" in cli("uninstall", "--all-projects", status=2)
    cli("uninstall", "--all-projects", "--yes")
    assert (state(repo), state(other), settings_path().exists()) == ("off", "off", False)
