"""What macOS and Windows need, as far as it can be acted out on any system."""

import sys
from pathlib import Path

import pytest

from compile_wiki.core import files
from compile_wiki.core.learning import topic_name
from compile_wiki.hook.identity import project_of
from compile_wiki.hook.switches import is_excluded
from compile_wiki.llm import claude_cli
from support.wiki import LINT, SECRETS, TABS


def test_a_file_that_is_briefly_in_use_is_still_replaced(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(), PermissionError()], Path.replace

    def refuse_at_first(draft, path):
        if refusals:
            raise refusals.pop()
        return replace(draft, path)

    monkeypatch.setattr(files, "IN_USE_PAUSES", (0, 0))
    monkeypatch.setattr(Path, "replace", refuse_at_first)
    files.write_text(tmp_path / "page.md", "New.")
    assert (tmp_path / "page.md").read_text() == "New."


@pytest.mark.parametrize(("topic", "name"), [("AUX", "aux-notes"), ("com1", "com1-notes"), ("console",) * 2])
def test_no_topic_is_named_like_a_windows_device(topic, name):
    assert topic_name(topic) == topic_name(name) == name


def test_a_page_keeps_a_name_whose_case_was_changed(wiki):
    ids = wiki.learn(LINT, SECRETS, TABS, topic="git")
    wiki.path("git").rename(wiki.path("Git"))
    wiki.cli("run")
    wiki.path("Git").rename(wiki.path("git"))
    assert "restored" not in wiki.cli("run")
    assert set(wiki.files()) == {"MEMORY.md", "wiki_git.md"}
    assert all(id in wiki.read("git") for id in ids)


def test_macos_has_one_project_for_both_spellings_of_an_accent(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert project_of(str(tmp_path / "cafe\u0301")) == str(tmp_path.resolve() / "caf\u00e9")


@pytest.mark.parametrize(("system", "excluded"), [("darwin", True), ("linux", False)])
@pytest.mark.parametrize("item", ["/clients/Acme", "/clients/Ac*"])
def test_an_exclusion_ignores_case_where_file_names_do(system, excluded, item, monkeypatch):
    monkeypatch.setattr(sys, "platform", system)
    assert is_excluded("/clients/acme/shop", [item]) == excluded


def test_the_program_behind_npms_batch_file_is_run_directly(tmp_path, monkeypatch):
    native = tmp_path / "node_modules/@anthropic-ai/claude-code/bin/claude.exe"
    native.parent.mkdir(parents=True)
    native.touch()
    monkeypatch.setattr("shutil.which", lambda name: str(tmp_path / "claude.CMD"))
    assert claude_cli._program() == str(native)
