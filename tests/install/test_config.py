import pytest

from compile_wiki.core import config
from support.hooks import fire
from support.transcripts import Session


def test_a_setting_is_written_where_it_takes_effect(repo, cli, home):
    cli("config", "set", "idle_seconds", "5")
    cli("config", "set", "idle_seconds", "6", "--here")
    cli("config", "set", "idle_seconds", "7")
    assert config.read_saved(home) == {"idle_seconds": 5, "projects": {str(repo): {"idle_seconds": 7}}}
    for expected in (5, 300):
        cli("config", "unset", "idle_seconds")
        assert cli("config", "get", "idle_seconds", "--json") == expected


def test_the_key_is_saved_apart_and_never_shown(repo, cli, home):
    assert "takes no key" in cli("config", "set", "api_key", "dummy-key", status=2)
    cli("config", "set", "provider", "groq")
    said = cli("config", "set", "api_key", "dummy-key") + cli("config") + cli("config", "get", "api_key")
    assert "dummy-key" not in said + (home / "config.toml").read_text()
    assert cli("config", "--json")["api_key"] == "********"
    cli("config", "unset", "api_key")
    assert cli("config", "--json")["api_key"] == ""


def test_bad_values_are_mended_one_by_one_and_comments_stay(repo, cli, home):
    home.mkdir()
    (home / "config.toml").write_text('# Mine\nidle_seconds = "soon"\nprovder = "groq"\nwiki = 3\n')
    assert "`idle_seconds` is 'soon'" in cli("config", status=2)
    assert "Did you mean `provider`?" in cli("config", "set", "idle_seconds", "9")
    cli("config", "unset", "provder")
    cli("config", "unset", "wiki")
    assert (home / "config.toml").read_text() == "# Mine\nidle_seconds = 9.0\n"


@pytest.mark.parametrize(
    "words",
    ["set idle_seconds soon", "set nothing 1", "get nothing", "unset nothing", "set model", "put a b"],
)
def test_wrong_usage_saves_nothing(words, repo, cli, home):
    cli("config", *words.split(), status=2)
    assert not home.exists()


def test_required_review_holds_from_the_very_next_session(repo, init, cli):
    Session(repo).user("Always use pnpm in this repo, never npm.")
    init("--yes")
    assert "pnpm" in fire("SessionStart").context
    cli("config", "set", "review", "required")
    assert fire("SessionStart").context == ""
