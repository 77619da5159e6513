"""One memory for the three real clients, each against a scripted API."""

from support import drive_claude, drive_codex, drive_gemini
from support.drive_claude import text_of
from support.hooks import wait_for_worker

RULES = {
    "claude-code": "Always use pnpm in this repo, never npm.",
    "codex": "Never use floats for money in this repo.",
    "gemini": "Always write commit messages in the imperative.",
}


def test_a_rule_given_in_any_client_reaches_the_model_in_both_others(
    claude_bin, codex_bin, gemini_bin, repo, user_home, tmp_path, init, cli
):
    init(*(word for name in RULES for word in ("--agent", name)))
    places = {"project": repo, "home": user_home}
    drive_codex.trust_hooks(**places, codex=codex_bin)
    apart = {"home": tmp_path / "client", "env": {"CLAUDE_CONFIG_DIR": str(user_home / ".claude")}}
    clients = {
        "claude-code": (drive_claude, {"claude": claude_bin, "isolate": False, **apart}),
        "codex": (drive_codex, {"codex": codex_bin}),
        "gemini": (drive_gemini, {"gemini": gemini_bin}),
    }

    def session(name, prompt):
        """Return all that the model got with the prompt, once the session has ended and been compiled."""
        driver, options = clients[name]
        result = driver.run(prompt, ["Done."], **places | options)
        assert (result.returncode, result.unused_turns) == (0, [])
        wait_for_worker()
        return text_of(result.requests[0])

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
