"""One memory for the three real clients, each against a scripted API."""

import json

import pytest

from compile_wiki.mcp_server import INSTRUCTIONS
from support import drive_claude, drive_codex, drive_gemini
from support.hooks import wait_for_worker

RULES = {
    "claude-code": "Always use pnpm in this repo, never npm.",
    "codex": "Never use floats for money in this repo.",
    "gemini": "Always write commit messages in the imperative.",
}


@pytest.fixture
def session(claude_bin, codex_bin, gemini_bin, repo, user_home, tmp_path, init):
    init("--yes", *(word for name in RULES for word in ("--agent", name)))
    places = {"project": repo, "home": user_home}
    drive_codex.trust_hooks(**places, codex=codex_bin)
    apart = {"home": tmp_path / "client", "isolate": False}
    clients = {
        "claude-code": (drive_claude, {"claude": claude_bin, **apart}),
        "codex": (drive_codex, {"codex": codex_bin}),
        "gemini": (drive_gemini, {"gemini": gemini_bin}),
    }

    def run(name, prompt, **env):
        """Return all that the model got with the prompt, once the session has ended and been compiled."""
        driver, options = clients[name]
        env["CLAUDE_CONFIG_DIR"] = str(user_home / ".claude")
        result = driver.run(prompt, ["Done."], env=env, **places | options)
        assert (result.returncode, result.unused_turns) == (0, [])
        wait_for_worker()
        return json.dumps(result.requests[0])

    return run


def test_a_rule_given_in_any_client_reaches_the_model_in_both_others(session, cli):
    for name, rule in RULES.items():
        session(name, rule)
        learned = {one["statement"]: one["evidence"] for one in cli("list", "--json")}
        assert [seen["agent"] for seen in learned[rule]] == [name]
    before = cli("list", "--all", "--json")

    for name in RULES:
        told = session(name, "What is in this folder?")
        assert [rule for rule in RULES.values() if rule not in told] == []
    # No client's record of what we told it was taken for the user's words.
    after = cli("list", "--all", "--json")
    assert [one["evidence"] for one in after] == [one["evidence"] for one in before]


@pytest.mark.parametrize("name", RULES)
def test_a_prompt_brings_what_bears_on_it(name, session, wiki):
    wiki.learn("Refunds wait for the nightly ledger job.", kind="fact", trust="assistant", importance=1)
    assert "Refunds wait" not in session(name, "What is in this folder?")
    assert "Refunds wait" in session(name, "Why does the nightly ledger job hold up refunds?")


@pytest.mark.parametrize(
    ("name", "of_mcp_server"),
    [("codex", INSTRUCTIONS[:40]), ("gemini", "search_memory")],
    ids=["codex", "gemini"],
)
def test_a_session_that_is_kept_out_is_told_nothing_and_teaches_nothing(name, of_mcp_server, session, cli):
    cli("remember", "Deploy from main.")
    told = session(name, "Hello.")
    assert "Deploy from main." in told and of_mcp_server in told
    told = session(name, RULES[name], COMPILE_WIKI_OFF="1")
    assert "Deploy from main." not in told and of_mcp_server not in told
    cli("run")
    assert [one["statement"] for one in cli("list", "--all", "--json")] == ["Deploy from main."]
