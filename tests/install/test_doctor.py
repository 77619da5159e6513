import json
import shutil

import pytest

from compile_wiki.core.files import PACKAGE
from compile_wiki.core.project import Project
from support.hooks import end, fire, settings_path, workers
from support.transcripts import Session


@pytest.fixture(autouse=True)
def installed(repo, init):
    init()


@pytest.fixture
def found(cli):
    def run(level="fault"):
        report = cli("doctor", "--json", status=int(level == "fault"))
        return {one["check"]: one["message"] for one in report["findings"] if one["level"] == level}

    return run


def repoint(place):
    settings_path().write_text(settings_path().read_text().replace(f'"{PACKAGE.parent}"', f'"{place}"'))


@pytest.mark.slow
def test_a_sound_install_passes_and_the_trial_leaves_no_trace(repo, home, found):
    end(Session(repo).user("Always use pnpm in this repo, never npm."))
    assert "ran as registered" in found("ok")["hooks"]
    assert not [*home.glob("spool/*"), *home.glob("projects/*/deliveries/*"), *workers()]
    assert "learned" in fire("SessionStart").notice


def test_missing_or_moved_hooks_show_in_doctor_and_status(cli, found, tmp_path):
    assert cli("status", "--json")["problems"] == []
    repoint(tmp_path / "moved")
    assert "has moved or is gone. Run `compile-wiki init`" in found()["hooks"]
    assert cli("status", "--json")["problems"] == [found()["hooks"]]
    settings_path().unlink()
    assert "lacks our hooks for SessionStart" in cli("status", "--json")["problems"][0]


@pytest.mark.slow
@pytest.mark.parametrize("module", ["hook/events/session_start.py", "hook/main.py"])
def test_a_hook_that_fails_in_silence_is_caught(module, found, tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "copy/compile_wiki")
    (tmp_path / "copy/compile_wiki" / module).write_text("import nothing_like_it")
    repoint(tmp_path / "copy")
    assert "SessionStart hook does not work" in found()["hooks"]


def test_a_worker_that_cannot_start_is_caught(found, tmp_path):
    python = tmp_path / "python"
    real = json.loads(settings_path().read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
    python.write_text(f'#!/bin/sh\n[ "$2" = -S ] && exec "{real}" "$@"\necho ImportError >&2\nexit 1\n')
    python.chmod(0o755)
    settings_path().write_text(settings_path().read_text().replace(real, str(python)))
    assert found().keys() == {"worker"}


@pytest.mark.slow
def test_a_key_that_only_this_shell_has_does_not_count(cli, found, monkeypatch):
    cli("config", "set", "provider", "groq")
    monkeypatch.setenv("GROQ_API_KEY", "dummy")
    monkeypatch.setenv("COMPILE_WIKI_API_KEY", "dummy")
    assert "no API key for groq" in found()["provider"]
    cli("config", "set", "api_key_env", "GROQ_API_KEY")
    assert "is set up" in found("ok")["provider"]


def test_every_fault_is_listed_with_its_place(repo, home, cli, found):
    cli("remember", "Use pnpm.")
    Project.at(repo, home).store_path.write_bytes(b"junk" * 999)
    for path, text in {
        repo / ".claude/settings.json": '{"disableAllHooks": true}',
        home / "prompts/extract.md.j2": "{% if %}",
        home / "spool/1000-1.job": "",
    }.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    faults = found()
    assert str(repo / ".claude/settings.json") in faults["hooks"]
    assert "is damaged" in faults["store"]
    assert "extract.md.j2:1" in faults["templates"]
    assert "over an hour" in faults["spool"]


def test_a_broken_config_is_a_finding(home, found):
    (home / "config.toml").write_text("provider =")
    assert "not valid TOML" in found()["settings"]


def test_a_hook_that_failed_earlier_and_a_missing_model_are_warnings(found):
    fire("SessionStart", b"not json")
    warnings = found("warning")
    assert "SessionStart: JSONDecodeError" in warnings["logs"]
    assert "doctor --download" in warnings["index"]


@pytest.mark.slow
def test_the_model_and_chroma_are_really_used(embeddings, init, cli, found):
    init()
    cli("remember", "Use pnpm.")
    assert "Chroma answers" in found("ok")["index"]
    cli("config", "set", "chroma_url", "http://127.0.0.1:9")
    assert "Check `chroma_url`" in found()["index"]
