import json
import subprocess
from pathlib import Path

import pytest

from compile_wiki.hook.claude_code.folders import claude_config_dir, client_folder_name
from support.hooks import fire, settings_path, wait_for_worker
from support.transcripts import Session

RULE = "Use pnpm, never npm."


@pytest.fixture
def memory(repo, init, cli):
    """Claude Code's memory folder, with a page of ours and a memory of its own."""
    init()
    folder = Path(cli("status", "--json")["wiki"])
    folder.mkdir(parents=True)
    (folder / "MEMORY.md").write_text("- [Native](native.md)\n")
    (folder / "native.md").write_text("A memory.\n")
    cli("remember", RULE)
    return folder


def pages(folder):
    return [path.name for path in folder.glob("wiki_*.md")]


def git(folder, *args):
    return subprocess.check_output(["git", *args], cwd=folder, text=True)


@pytest.mark.slow
@pytest.mark.parametrize("place", ["docs/wiki", "../notes"], ids=["in the checkout", "outside it"])
def test_pages_edits_and_history_move_along_and_back(place, memory, repo, init, cli):
    page, chosen = memory / "wiki_general.md", (repo / place).resolve()
    page.write_text(page.read_text().replace("pnpm", "yarn"))
    init("--wiki", place)
    assert (pages(memory), pages(chosen)) == ([], ["wiki_general.md"])
    index = (memory / "MEMORY.md").read_text()
    assert "native.md" in index and str(chosen / "MEMORY.md") in index and "wiki_general" not in index
    assert "Use yarn" in fire("SessionStart").context
    assert "+- Use pnpm" in cli("diff", "-n", "9")
    in_checkout = ["??", "docs/wiki/MEMORY.md", "??", "docs/wiki/wiki_general.md"]
    assert git(repo, "status", "--porcelain", "-uall").split() == (in_checkout if "docs" in place else [])

    cli("config", "unset", "wiki")
    assert pages(memory) == ["wiki_general.md"] and not chosen.exists()
    assert str(chosen) not in (memory / "MEMORY.md").read_text() + settings_path().read_text()
    assert [one["statement"] for one in cli("list", "--json", "--all") if one["status"] == "active"] == [
        "Use yarn, never npm."
    ]


def test_a_wiki_outside_any_checkout_is_a_clean_repository(memory, repo, cli):
    cli("config", "set", "wiki", "../notes")
    assert git(repo.parent / "notes", "status", "--porcelain") == ""
    assert RULE in git(repo.parent / "notes", "log")


def test_uninstall_takes_back_the_pointer_and_the_permission_but_no_page(memory, repo, init, cli):
    init("--wiki", "../notes")
    assert len(json.loads(settings_path().read_text())["permissions"]["allow"]) == 2
    cli("uninstall")
    assert not settings_path().exists()
    assert (memory / "MEMORY.md").read_text().strip() == "- [Native](native.md)"
    assert pages(repo.parent / "notes") == ["wiki_general.md"]


def test_a_folder_that_cannot_take_the_wiki_is_refused(memory, repo, init, tmp_path):
    (repo / "file").touch()
    assert "not a folder" in init("--wiki", "file/wiki", status=2)
    (repo / "wiki_general.md").write_text("# Mine\n")
    assert "differs" in init("--wiki", ".", status=2)
    (tmp_path / "blog").mkdir()
    init("--project", tmp_path / "blog", "--wiki", tmp_path / "notes")
    assert "another project's wiki" in init("--wiki", tmp_path / "notes", status=2)
    assert pages(memory) == ["wiki_general.md"]


def test_a_renamed_repository_takes_its_wiki_back(memory, repo, init, cli, monkeypatch):
    monkeypatch.chdir(repo.rename(repo.with_name("store")))
    init("--wiki", memory)
    assert [one["statement"] for one in cli("list", "--json")] == [RULE]
    assert RULE in fire("SessionStart").context


@pytest.mark.slow
@pytest.mark.parametrize("place", ["", "docs/wiki", "../notes"])
def test_a_moved_repository_is_relinked_with_its_quotes_decisions_and_history(
    place, repo, init, cli, monkeypatch
):
    init(*["--wiki", place] * bool(place))
    Session(repo).user("Always run `make lint` before committing.")
    cli("run")
    cli("forget", cli("remember", RULE, "--json")["id"])
    before = cli("list", "--all", "--json")
    assert "still there" in init("--project", repo.parent, "--moved-from", repo, status=2)

    moved = repo.rename(repo.with_name("store"))
    monkeypatch.chdir(moved)
    assert f"init --moved-from {repo}" in cli("status")
    init()
    init("--moved-from", repo)
    assert cli("list", "--all", "--json") == before and before[0]["evidence"]
    status = cli("status", "--json")
    assert (status["state"], status["problems"]) == ("on", [])
    memory = claude_config_dir() / "projects" / client_folder_name(moved) / "memory"
    assert status["wiki"] == str((moved / place).resolve() if place else memory)
    assert "make lint" in fire("SessionStart").context
    wait_for_worker()
    assert f"+- {RULE}" in cli("diff", "-n", "9")
    assert str(repo) not in settings_path().read_text() and not repo.exists()


def test_relinking_never_replaces_what_the_new_place_has_learned(memory, repo, init, cli, monkeypatch):
    monkeypatch.chdir(repo.rename(repo.with_name("store")))
    cli("remember", "Deploy on Mondays.")
    assert "learnings of its own" in init("--moved-from", repo, status=2)
    assert "Nothing was learned" in init("--moved-from", "elsewhere", status=2)
    assert [one["statement"] for one in cli("list", "--json")] == ["Deploy on Mondays."]
