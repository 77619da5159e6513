"""A guard follows its entry, and only a person starts, raises or removes one."""

from pathlib import Path

import pytest

from compile_wiki.actions.projects import current_project
from compile_wiki.pipeline import publish
from compile_wiki.reconcile import policy
from compile_wiki.report.contents import gather
from compile_wiki.store import open_store
from compile_wiki.upkeep.operations import Operations
from support import team
from support.guards import PUSH, RULE, decision
from support.wiki import git


def guards(cli):
    return [(row["learning"], row["mode"]) for row in cli("guard", "list", "--json") if row["active"]]


def test_the_agent_can_change_no_guard(add, cli, monkeypatch):
    id = add()["learning"]
    monkeypatch.setenv("CLAUDECODE", "1")
    for command in (
        ("guard", "add", "No rm.", "--command", "rm"),
        ("guard", "set", id, "watch"),
        ("guard", "remove", id),
        ("pause",),
        ("config", "set", "enabled", "false"),
        ("uninstall",),
    ):
        assert "Only a person" in cli(*command, status=1)
    assert "waits for a person" in cli("forget", id)
    assert guards(cli) == [(id, "deny")] and decision() == "deny"


def test_the_agent_cannot_start_stopped_guards(add, cli, init, monkeypatch):
    id = add()["learning"]
    assert "guards have stopped" in cli("forget", id)
    cli("pause")
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "Only a person" in cli("resume", status=1) and "Only a person" in init(status=1)
    cli("restore", id)
    cli("remember", RULE)
    assert guards(cli) == []


@pytest.mark.slow
def test_a_purge_takes_the_guard_with_it(add, cli, wiki):
    cli("forget", add()["learning"], "--purge", "--yes")
    assert decision() == "" and not list(wiki.project.folder.glob("guards-*"))


def test_the_report_shows_a_guard_with_its_count(add):
    add()
    decision()
    (guard,) = gather(current_project(None))["guards"]
    assert (guard["mode"], guard["fires_on"], guard["fired"]) == ("deny", f"running `{PUSH}`", 1)


def test_a_page_edit_rewords_the_rule_and_changes_no_guard(add, cli, wiki):
    id = add()["learning"]
    wiki.replace(RULE, "Do not rewrite pushed history.")
    wiki.replace("Guard (deny)", "Guard (watch): running `ls`\n  - Guard (ask)")
    assert guards(cli) == [(id, "deny")] and len(cli("guard", "list", "--json")) == 1
    assert wiki.get(id, "statement") == "Do not rewrite pushed history."
    assert wiki.read().count("Guard (") == 1 and "Guard (deny)" in wiki.read()


def test_deleting_or_putting_back_a_guarded_entry_on_its_page_waits_for_review(add, cli, wiki):
    wiki.learn("Deploy from main.")
    id = add()["learning"]
    line = wiki.cut(id)
    assert [one["id"] for one in wiki.waiting()] == [id] and decision() == "deny"
    cli("review", "--reject", id)
    wiki.append(line)
    assert [one["id"] for one in wiki.waiting()] == [id] and decision() == ""


def test_a_revert_in_the_wiki_removes_no_guard(add, cli, wiki):
    id = add(rule=wiki.learn(RULE)[0])["learning"]
    git(wiki.project.wiki, "revert", "--no-edit", "HEAD")
    assert guards(cli) == [(id, "deny")]


def test_a_guard_follows_a_merge_and_its_undoing(add, cli, wiki):
    old, kept = wiki.learn(RULE, "Pushed history is final.", kind="fact")
    add(rule=old)
    with open_store(wiki.project) as store, publish.editing(wiki.project, store, "upkeep"):
        operations, guarded = Operations(store), store.learnings.require(old)
        assert operations.is_off_limits(guarded) and not policy.may_expire(guarded)
        operations.merge(store.learnings.require(kept), [guarded])
    assert guards(cli) == [(kept, "deny")]
    cli("undo")
    assert guards(cli) == [(old, "deny")]


def test_a_guard_goes_back_to_an_earlier_wording(add, cli, wiki):
    id = add()["learning"]
    wiki.replace(RULE, "Do not rewrite pushed history.")
    cli("list")
    with open_store(wiki.project) as store:
        (earlier,) = store.learnings.replaced_by(id)
    cli("restore", earlier.id)
    assert guards(cli) == [(earlier.id, "deny")]


@pytest.mark.slow
@pytest.mark.parametrize("by_agent", [False, True])
def test_an_export_brings_its_guards_unless_the_agent_imports_it(
    add, cli, init, tmp_path, monkeypatch, by_agent
):
    guard = add()
    (tmp_path / "export.jsonl").write_text(cli("export"))
    cli("guard", "remove", guard["id"])
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / "other")
    init()
    monkeypatch.setenv("CLAUDECODE", "1" if by_agent else "")
    cli("import", tmp_path / "export.jsonl")
    assert cli("guard", "list", "--json") == ([] if by_agent else [guard])
    assert by_agent or decision() == "deny"


@pytest.mark.slow
def test_a_shared_guard_only_watches_until_a_person_raises_it(add, cli, init, repo, tmp_path, monkeypatch):
    id = cli("remember", RULE, "--json")["id"]
    cli("share")
    add(rule=id)
    cli("share")
    team.change(id, '{"kind"', '{"mode": "deny", "kind"')
    team.commit()
    git(tmp_path, "clone", "-q", str(repo), "teammate")
    monkeypatch.chdir(tmp_path / "teammate")
    init()
    assert guards(cli) == [(id, "watch")] and decision() == ""
    assert cli("guard", "list", "--json")[0]["fired"] == 1
    cli("guard", "set", id, "deny")
    assert guards(cli) == [(id, "deny")] and decision() == "deny"


def test_the_team_cannot_end_a_guard_by_removing_its_file(add, cli):
    id = add()["learning"]
    cli("share")
    team.commit()
    cli("run")
    team.file_of(id).unlink()
    team.commit()
    cli("run")
    assert guards(cli) == [(id, "deny")]


def test_a_repository_registers_no_hook(add, cli, user_home):
    team.put("git/push.md", f'---\nguards: [{{"kind": "command", "command": "{PUSH}"}}]\n---\n{RULE}\n')
    assert [mode for _, mode in guards(cli)] == ["watch"]
    assert "PreToolUse" not in Path(user_home, ".claude/settings.json").read_text()
