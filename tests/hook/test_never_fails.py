import json
import shutil
import sys

import pytest

from compile_wiki.core.files import PACKAGE
from support.hooks import Answer, command_of, end, fire, settings_path, wait_for_worker
from support.transcripts import Session

RULE = "Always use pnpm in this repo, never npm."


def events():
    return list(json.loads(settings_path().read_bytes())["hooks"])


@pytest.mark.slow
def test_bad_input_is_logged_without_its_text_and_leaves_nothing_queued(repo, init, cli, home):
    init()
    for raw in (b"", b"hunter2 {", b"[]", b"null", b"\xff\0\xfe", b'{"session_id": 7}', b"[" * 10**5):
        assert {fire(event, raw) for event in events()} == {Answer()}
    wait_for_worker()
    assert cli("status", "--json")["queued"] == 0 and not any(home.glob("spool/*"))
    logs = "".join(path.read_text() for path in home.glob("logs/*"))
    assert "could not be read" in logs and "hunter2" not in logs


def test_no_hook_fails_once_the_install_or_the_home_is_gone(repo, init, home, tmp_path):
    init()
    shutil.rmtree(home)
    assert {fire(event) for event in events()} == {Answer()}
    assert not home.exists()
    init()
    moved = settings_path().read_text().replace(f'"{PACKAGE.parent}"', f'"{tmp_path / "gone"}"')
    settings_path().write_text(moved)
    assert {fire(event) for event in events()} == {Answer()}
    assert not (home / "spool").exists()


@pytest.mark.parametrize("text", ["enabled = ", 'enabled = true\nidle_seconds = "soon"'])
def test_the_next_session_hears_of_a_broken_config(text, repo, init, home):
    init()
    (home / "config.toml").write_text(text)
    end(Session(repo).user(RULE))
    assert "config.toml" in fire("SessionStart").notice
    wait_for_worker()


@pytest.mark.slow
def test_work_outlasts_a_bad_setting(repo, init, cli, home):
    init()
    saved = (home / "config.toml").read_text()
    (home / "config.toml").write_text(f'idle_seconds = "soon"\n{saved}')
    end(Session(repo).user(RULE))
    cli("config", "unset", "idle_seconds")
    assert fire("SessionStart").notice == ""
    wait_for_worker()
    assert RULE in fire("SessionStart").context


@pytest.mark.slow
def test_odd_paths_a_bare_path_and_a_legacy_code_page_garble_nothing(init, cli, tmp_path, monkeypatch):
    odd = tmp_path.resolve() / "o'brien's $HOME files"
    (odd / "dự án").mkdir(parents=True)
    (odd / "venv").symlink_to(sys.prefix)
    monkeypatch.setattr(sys, "executable", sys.executable.replace(sys.prefix, str(odd / "venv")))
    monkeypatch.setenv("COMPILE_WIKI_HOME", str(odd / "our home"))
    monkeypatch.chdir(odd / "dự án")
    init()
    assert "o'brien" in command_of("Stop")[0]
    bare = {"PATH": "", "LC_ALL": "C", "PYTHONIOENCODING": "cp1252"}
    end(Session(odd / "dự án").user("Always label the button “Lưu 保存 💾” in this repo."), env=bare)
    assert "Lưu 保存 💾" in fire("SessionStart", env=bare).context


@pytest.mark.slow
@pytest.mark.parametrize(
    "switch", ["pause", "uninstall", "config set exclude {repo}", "config set exclude */sho?"]
)
def test_a_project_that_is_not_on_is_neither_told_nor_queued(switch, repo, init, cli, home):
    init("--all-projects")
    cli("remember", RULE)
    assert RULE in fire("SessionStart").context
    wait_for_worker()
    cli(*(word.format(repo=repo) for word in switch.split()))
    shutil.rmtree(home / "spool", ignore_errors=True)
    assert {fire(event) for event in events()} == {Answer()}
    assert not (home / "spool").exists()


def test_a_session_with_compile_wiki_off_is_not_told_queued_or_backfilled(repo, init, cli, home):
    init()
    cli("remember", "Deploy on Fridays.")
    session, off = Session(repo).user(RULE), {"COMPILE_WIKI_OFF": "1"}
    assert fire("SessionStart", {"session_id": session.id}, env=off) == Answer()
    end(session, env=off)
    assert not (home / "spool").exists()
    cli("run")
    assert [one["statement"] for one in cli("list", "--json", "--all")] == ["Deploy on Fridays."]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16-be", "\n"), ("utf-8", "\r")]
)
def test_hooks_read_the_config_however_it_was_saved(encoding, newline, repo, init, cli, home):
    init()
    cli("remember", RULE)
    config = home / "config.toml"
    config.write_bytes(config.read_text().replace("\n", newline).encode(encoding))
    assert RULE in fire("SessionStart").context
    wait_for_worker()


def test_hooks_never_guess_what_a_mistyped_switch_means(repo, init, cli, home):
    init()
    cli("remember", RULE)
    for line in ('paused = "false"', 'exclude = "/srv"', f'Exclude = ["{repo}"]', 'context_chars = "900"'):
        (home / "config.toml").write_text(f"enabled = true\n{line}\n")
        answer = fire("SessionStart")
        assert (answer.context, "config.toml" in answer.notice) == ("", True)
    (home / "config.toml").write_text(f'[projects."{repo}/"]\npaused = true\n')
    assert f'Write it as "{repo}"' in cli("status", status=1)
