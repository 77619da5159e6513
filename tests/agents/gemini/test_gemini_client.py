"""The whole loop in the real Gemini CLI, against a scripted Gemini API."""

import pytest

from compile_wiki import agents
from support import drive_gemini
from support.drive_claude import text_of
from support.drive_gemini import shell, tool
from support.hooks import wait_for_worker
from support.reading import said

CORRECTION = "No, always use pnpm in this repo, never npm."
OURS = "&lt;compiled-memory&gt;"


@pytest.fixture
def session(gemini_bin, repo, user_home, init):
    """Run one session, and wait for the worker that it starts."""
    init("--agent", "gemini", "--yes")

    def run(prompt, *script, **options):
        result = drive_gemini.run(prompt, script, project=repo, home=user_home, gemini=gemini_bin, **options)
        assert (result.returncode, result.unused_turns) == (0, []), result.stderr
        wait_for_worker()
        return result

    return run


def typed_in(result, repo):
    return said(agents.source_of(result.transcript).read(result.transcript, {}, str, repo))


def test_a_rule_reaches_the_next_session_once_and_costs_no_prompt_on_resuming(session, repo):
    assert not session(CORRECTION, "I will.").reached_model(OURS)
    prompts = ["Add lodash.", "Now add zod."]
    result = session(prompts, "Added.", tool("mcp_compile-wiki_search_memory", query="pnpm"), "Done.")
    first, resumed, searched = (request["contents"] for request in result.requests)
    assert "use pnpm in this repo, never npm" in text_of(first)
    assert "Add lodash." in text_of(resumed) and text_of(resumed).count(OURS) == 1
    assert "use pnpm in this repo, never npm" in text_of(searched[-1])
    assert typed_in(result, repo) == prompts


def test_a_known_error_gets_its_fix(session, repo):
    (repo / "check.sh").write_text('[ -n "$SHOP_DB" ] || { echo "error: SHOP_DB is not set"; exit 2; }\n')
    session("Run the checks.", shell("sh check.sh"), shell("SHOP_DB=:memory: sh check.sh"), "They pass.")
    result = session("Go on.", shell("sh check.sh"), "I see.", env={"COMPILE_WIKI_CONTEXT_CHARS": "0"})
    assert "SHOP_DB=:memory:" in text_of(result.requests[-1]["contents"][-1])


def test_guards_stop_a_call_and_the_end_of_a_turn(session, repo, cli):
    cli("guard", "add", "Make no marker files.", "--command", "touch", "--mode", "deny")
    cli(
        "guard",
        "add",
        "Lint what you change.",
        "--command",
        "make lint",
        "--before",
        "stop",
        "--mode",
        "remind",
    )
    script = (
        shell("touch marker"),
        tool("write_file", file_path="a.py", content="a = 1\n"),
        "Done.",
        "I will.",
    )
    result = session("Mark it.", *script)
    assert not (repo / "marker").exists()
    assert "Make no marker files." in text_of(result.requests[1]["contents"][-1])
    assert "Lint what you change." in text_of(result.requests[-1]["contents"][-1])
    assert typed_in(result, repo) == ["Mark it."]


def test_the_context_comes_again_after_compression(session, repo, cli):
    cli("remember", "Deploy from main.")
    summary = {"content": "<state_snapshot>We talked.</state_snapshot>", "when": "<state_snapshot>"}
    fills_context = {"content": shell("ls"), "tokens": 900_000}
    prompts = ["One.", "Two.", "Three."]
    result = session(
        prompts, " ".join(map(str, range(5000))), fills_context, summary, summary, "Fine.", "Fine."
    )
    last = text_of(result.requests[-1]["contents"])
    assert "We talked." in last and last.count("Deploy from main.") == 1
    assert typed_in(result, repo) == prompts


def test_a_file_brings_its_learnings(session, wiki, repo):
    (repo / "cart.py").write_text("x = 1\n")
    wiki.learn("Totals are rounded once, at the end.", kind="fact", trust="assistant", files=["cart.py"])
    before, after = map(text_of, session("Go on.", tool("read_file", file_path="cart.py"), "Done.").requests)
    assert "rounded once" not in before and "rounded once" in after
