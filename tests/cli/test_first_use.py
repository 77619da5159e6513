"""The slips and surprises of a first hour."""

import subprocess
import sys

from compile_wiki.core.learning import paths_in
from support.wiki import LINT, SECRETS


def test_a_package_pattern_is_no_missing_file(repo, cli):
    assert paths_in("Run `go test ./...` in src/ or ../") == ["src"]
    cli("remember", "Always run `go test ./...` before committing.")
    assert cli("lint", "--json")["findings"] == []


def test_editing_a_prompt_with_no_editor_names_the_file(repo, cli, monkeypatch):
    assert "extract.md.j2" in cli("prompts", "edit", "extract")
    monkeypatch.setenv("EDITOR", "no-such-editor --wait")
    assert "no-such-editor was not found" in cli("prompts", "edit", "judge", status=1)


def test_undoing_an_import_puts_the_archived_originals_back(wiki):
    folder = wiki.project.wiki
    folder.mkdir(parents=True)
    (folder / "lint.md").write_text(LINT + "\n")
    (folder / "MEMORY.md").write_text("- [Lint](lint.md) — before a commit\n")
    before = wiki.files()
    wiki.cli("import", folder, "--archive")
    assert "lint.md" not in wiki.files()
    wiki.cli("undo")
    assert wiki.files() == before


def test_undo_prints_the_command_that_brings_its_learnings_back(wiki):
    wiki.session().user(LINT).user(SECRETS)
    wiki.cli("run")
    wiki.cli(*wiki.cli("undo").partition("again: compile-wiki ")[2].split())
    assert set(wiki.active()) == {LINT, SECRETS}


def test_a_purge_leaves_the_quote_of_another_sentence_in_the_message(wiki):
    wiki.hear(f"{LINT} {SECRETS}")
    wiki.cli("forget", wiki.active()[LINT]["id"], "--purge", "--yes")
    assert [seen["quote"] for seen in wiki.active()[SECRETS]["evidence"]] == [SECRETS]


def test_remember_needs_no_quotes_and_names_what_it_replaces_or_may_contradict(repo, cli):
    cli("remember", "Use", "poetry,", "never", "pip.")
    assert "replaces" in cli("remember", "Use pip, never poetry.")
    cli("remember", "We deploy the shop on Tuesdays only.")
    assert "stays: We deploy the shop on Tuesdays" in cli("remember", "We deploy the shop on Fridays only.")


def test_yes_beside_a_decision_accepts_nothing_else(wiki):
    first, second = wiki.learn(LINT, SECRETS, status="proposed")
    wiki.cli("review", "--reject", first, "--yes")
    assert wiki.get(second, "status") == "proposed"
    wiki.cli("review", "--reject-waiting")
    assert wiki.get(second, "status") == "retired"


def test_shared_options_may_come_before_the_command(repo, cli):
    assert cli("--json", "--project", repo, "status")["project"] == str(repo)


def test_a_reader_that_leaves_early_causes_no_complaint(repo):
    command = [sys.executable, "-m", "compile_wiki", "list", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
