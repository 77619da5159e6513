import os
import subprocess
import sys

import pytest

from support.wiki import LINT, SECRETS, TABS


@pytest.mark.parametrize(
    ("command", "hint", "empty"),
    [
        ("list", "No learnings yet", []),
        ("context", "Nothing yet", {"context": ""}),
        ("diff", "no history yet", {"diff": ""}),
    ],
)
def test_reading_a_new_project_gives_a_hint_and_creates_nothing(wiki, cli, home, command, hint, empty):
    assert hint in cli(command)
    assert cli(command, "--json") == empty
    assert not home.exists()


def test_list_groups_by_topic_and_all_adds_the_inactive(wiki, cli):
    [rule], [claim] = wiki.learn(LINT, topic="git", pinned=True), wiki.learn(TABS, trust="assistant")
    [retired] = wiki.learn(SECRETS, topic="git", status="retired")
    listing = f"general\n  {claim}  {TABS} (unconfirmed)\ngit\n  {rule}  {LINT} (pinned)\n"
    assert cli("list") == listing
    assert cli("list", "--all") == f"{listing}  {retired}  {SECRETS} (retired)\n"


def test_show_gives_the_evidence_and_the_history(wiki, cli):
    wiki.hear(LINT)
    id = wiki.active()[LINT]["id"]
    wiki.replace(LINT, "Lint first.")
    shown = cli("show", id, "--json")
    assert [(seen["quote"], seen["role"], seen["branch"]) for seen in shown["evidence"]] == [
        (LINT, "user", "main")
    ]
    assert [(step["change"], step["by"]) for step in shown["history"]] == [
        ("added", "compile"),
        ("reworded", "edit"),
    ]
    assert f'"{LINT}" (user, 2026-03-01, main' in cli("show", id)


def test_diff_shows_the_latest_commits_without_terminal_escapes(wiki, cli):
    wiki.learn(LINT)
    wiki.append("\nA \x1b[2J note.\n")
    wiki.learn(TABS)
    assert f"+- {TABS}" in cli("diff") and "+A " not in cli("diff")
    assert "+A [2J note." in cli("diff", "-n", 2)


def test_other_scripts_pass_through_the_commands_under_a_legacy_code_page(wiki):
    text = "Nút ghi “Lưu 保存 💾”."
    wiki.cli("remember", text)
    command = [sys.executable, "-m", "compile_wiki", "search", "保存"]
    assert text in subprocess.check_output(command, env={**os.environ, "PYTHONIOENCODING": "cp1252"}).decode()
