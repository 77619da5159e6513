"""What `init` and `uninstall` do to the user's settings.json."""

import codecs
import json
import sys

import pytest

from compile_wiki.agents import AGENTS, hooks
from compile_wiki.core.files import PACKAGE, asset
from compile_wiki.hook import EVENTS
from support.hooks import command_of, settings_path

THEIRS = {"hooks": [{"type": "command", "command": "say 'xong rồi'"}]}
BEFORE = {"model": "opus", "hooks": {"Stop": [THEIRS], "SessionEnd": []}, "env": {"A": "中文 \ud83d"}}


def settings():
    return json.loads(settings_path().read_bytes())


def test_every_event_is_registered_in_exec_form(repo, init, home):
    init()
    launcher = asset("hooks/launcher.py").read_text()
    for event in EVENTS:
        expected = [sys.executable, "-I", "-S", "-c", launcher, str(PACKAGE.parent), str(home), event]
        assert command_of(event) == expected


def test_a_matcher_goes_on_the_group(home):
    group = hooks.wanted(AGENTS[0], home)["PostToolUseFailure"]
    assert group["matcher"] == "Bash|PowerShell"
    assert list(group["hooks"][0]) == ["type", "command", "args", "timeout"]


def test_all_else_is_kept_and_uninstall_restores_every_byte(repo, init, cli, tmp_path):
    real = tmp_path / "dotfiles.json"
    before = codecs.BOM_UTF8 + json.dumps(BEFORE, indent="\t").replace("\n", "\r\n").encode()
    real.write_bytes(before)
    real.chmod(0o640)
    settings_path().symlink_to(real)

    init()
    once = real.read_bytes()
    assert once.startswith(codecs.BOM_UTF8 + b'{\r\n\t"model"')
    assert list(settings()) == list(BEFORE)
    assert (settings()["hooks"]["Stop"][0], settings()["env"]) == (THEIRS, BEFORE["env"])
    assert settings_path().with_name("settings.json.before-compile-wiki").read_bytes() == before
    init()
    assert real.read_bytes() == once

    cli("uninstall")
    assert real.read_bytes() == before
    assert settings_path().is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert list(settings_path().parent.iterdir()) == [settings_path()]


def test_uninstall_keeps_what_changed_since(repo, init, cli):
    init()
    changed = settings() | {"theme": "dark"}
    changed["hooks"]["Stop"][0]["hooks"] += THEIRS["hooks"]
    settings_path().write_text(json.dumps(changed))
    cli("uninstall")
    assert settings() == {"hooks": {"Stop": [THEIRS]}, "theme": "dark"}


def test_uninstall_removes_a_file_that_init_made(repo, init, cli):
    init()
    cli("uninstall")
    assert not settings_path().exists()


def test_the_entries_of_an_older_install_are_replaced(repo, init):
    init()
    current = settings()
    older = json.loads(json.dumps(current).replace(str(PACKAGE.parent), "/old/place"))
    older["hooks"]["Notification"] = older["hooks"]["Stop"]
    older["hooks"]["SessionEnd"] += current["hooks"]["SessionEnd"] * 2
    settings_path().write_text(json.dumps(older))
    init()
    assert settings() == current


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"model": "opus",}', "is not valid JSON"),
        ('{"a": NaN}', "is not valid JSON"),
        ("[]", "one object"),
        ('{"hooks": []}', "`hooks` must be an object"),
        ('{"hooks": {"Stop": {}}}', "`hooks.Stop` must be a list"),
        ('{"hooks": {"Stop": [{"hooks": ["x"]}]}}', "`hooks.Stop` must be a list"),
        ('{"permissions": {"allow": "Read"}}', "`permissions.allow` must be a list"),
    ],
)
def test_a_broken_file_is_explained_and_nothing_changes(text, cause, repo, init, cli, home):
    settings_path().write_text(text)
    for said in (init("--provider", "groq", status=1), cli("uninstall", status=1)):
        assert cause in said and str(settings_path()) in said
    assert settings_path().read_text() == text
    assert not home.exists()


def test_uninstall_leaves_the_hooks_of_another_home(repo, init, cli, tmp_path, monkeypatch):
    init()
    before = settings()
    monkeypatch.setenv("COMPILE_WIKI_HOME", str(tmp_path / "second-home"))
    assert "The hooks stay" in cli("uninstall")
    assert settings() == before
