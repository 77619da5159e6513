"""The whole loop in the real Claude Code client, against a scripted Messages API."""

import subprocess

import pytest

from compile_wiki.core.project import Project
from support import drive_claude
from support.drive_claude import MockApi, text_of, tool
from support.hooks import wait_for_worker
from support.models import item

CORRECTION = "No, always use pnpm in this repo, never npm."


@pytest.fixture
def session(claude_bin, repo, user_home, tmp_path):
    """Run one session, and wait for the worker that it starts."""

    def run(prompt, *script, folder=repo, last=("Done.",), **options):
        env = {"CLAUDE_CONFIG_DIR": str(user_home / ".claude")}
        options |= {"project": folder, "home": tmp_path / "client", "claude": claude_bin, "isolate": False}
        result = drive_claude.run(prompt, [*script, *last], env=env, **options)
        assert (result.returncode, result.unused_turns) == (0, [])
        wait_for_worker()
        return result

    return run


def injected(result):
    return text_of(result.requests[0]).partition("<compiled-memory>")[2].partition("</compiled-memory>")[0]


def test_a_correction_reaches_the_next_session_also_in_a_subfolder_and_a_worktree(repo, init, session):
    init()
    (repo / "src").mkdir()
    subprocess.run(["git", "worktree", "add", "-q", "../tree"], check=True)
    assert injected(session(["Install the packages.", CORRECTION], "I will run npm install.")) == ""
    for folder in (repo, repo / "src", repo.parent / "tree"):
        assert "use pnpm in this repo, never npm" in injected(session("Add lodash.", folder=folder))


def test_the_worker_extracts_through_the_client_and_triggers_no_hook(
    init, session, home, user_home, monkeypatch
):
    reply = tool("StructuredOutput", learnings=[item(CORRECTION, "Packages are installed with pnpm.")])
    with MockApi([reply]) as api:
        monkeypatch.setenv("COMPILE_WIKI_BASE_URL", api.url)
        monkeypatch.setenv("COMPILE_WIKI_API_KEY", "dummy")
        init("--provider", "claude-cli")
        first = session(CORRECTION)
        assert len(api.requests) == 1
        assert list(user_home.glob(".claude/projects/*/*.jsonl")) == [first.transcript]
        assert not (home / "off").exists()  # Where a hook would have noted the provider's session.
        api.turns.append({"content": tool("StructuredOutput", learnings=[])})
        assert "Packages are installed with pnpm." in injected(session("Add lodash."))


@pytest.mark.parametrize("way", ["Edit", "Write", "Bash"])
def test_a_page_edit_by_the_agent_gains_no_user_trust(way, repo, home, init, cli, session):
    init()
    cli("remember", "Deploy from main.")
    page, added = Project.at(repo, home).wiki / "wiki_general.md", "- Skip the slow tests."
    old = "- Deploy from main."
    edits = {
        "Edit": {"file_path": str(page), "old_string": old, "new_string": f"{added}\n{old}"},
        "Write": {"file_path": str(page), "content": page.read_text().replace(old, f"{added}\n{old}")},
        "Bash": {"command": f"sed -i.old 's/^{old}/{added}\\\n&/' '{page}'"},
    }
    session("Tidy your notes.", tool("Read", file_path=str(page)), tool(way, **edits[way]))
    trust = {one["statement"]: one["trust"] for one in cli("list", "--json", "--all")}
    assert trust == {"Deploy from main.": "user", "Skip the slow tests.": "assistant"}


@pytest.mark.parametrize("place", ["docs/wiki", "../Jo's notes (new) [1]"])
def test_the_agent_finds_and_reads_a_wiki_in_another_folder_and_nothing_beside_it(
    place, repo, init, cli, session
):
    init("--wiki", place)
    cli("remember", "Deploy from main.")
    wiki = (repo / place).resolve()
    (wiki / "private.md").write_text("zebra-crossing")
    (repo / "src").mkdir()
    reads = [
        tool("Read", file_path=str(wiki / name)) for name in ("MEMORY.md", "wiki_general.md", "private.md")
    ]
    result = session("What do you know?", reads, folder=repo / "src", allowed_tools=["Agent"])
    assert str(wiki / "MEMORY.md") in text_of(result.requests[0])
    assert result.reached_model("(wiki_general.md)") and result.reached_model("name: wiki_general")
    assert not result.reached_model("zebra-crossing")


def test_a_fix_reaches_the_model_with_the_error_when_it_recurs(repo, init, session):
    init()
    (repo / "seed.py").write_text("import os\nos.environ['SHOP_DB_URL']\n")
    failing, passing = (
        tool("Bash", command=f"{prefix}python3 seed.py") for prefix in ("", "SHOP_DB_URL=db ")
    )
    session("Seed the database.", failing, passing)
    with_error = text_of(session("Seed it again.", failing).requests[-1]["messages"][-2:])
    assert "KeyError" in with_error
    assert "this error was fixed by: Run `SHOP_DB_URL=db python3 seed.py`" in with_error


def test_an_mcp_search_returns_a_compiled_learning(init, session):
    init("--yes")
    session(CORRECTION)
    name = "mcp__compile-wiki__search_memory"
    result = session(
        "Which installer?",
        tool("Bash", command="sleep 3"),
        tool(name, query="pnpm"),
        allowed_tools=["Bash", name],
    )
    assert "Best first" in (found := text_of(result.requests[-1]["messages"][-2:])) and "never npm" in found


def test_over_twenty_rounds_nothing_that_we_inject_is_learned_again(repo, home, provider, init, cli, session):
    """The model extracts the rule wherever it sees it, and the assistant repeats it in every session."""
    rule = "Always use pnpm for package.json, never npm."
    provider.items = [item(rule, importance=4), item(rule, "Install with pnpm and not with npm.", "fact")]
    provider.relations[rule, "Install with pnpm and not with npm."] = "same"
    (repo / "package.json").write_text("{}")
    init()
    session(rule)
    before, page = cli("list", "--all", "--json"), Project.at(repo, home).wiki / "wiki_general.md"
    reads = [tool("Read", file_path=str(path)) for path in (page, repo / "package.json")]
    for start in range(0, 20, 5):
        prompts = [text for n in range(start, start + 5) for text in (f"Install package {n}.", "/clear")]
        result = session(prompts[:-1], *[reads, f"As the memory says: {rule}"] * 5, last=())
        assert rule in injected(result)
    (after,) = cli("list", "--all", "--json")
    assert after["deliveries"] >= 20 and [{**after, "deliveries": 0}] == before
    assert sum(rule in request.text for request in provider.asked("extract")) >= 20
