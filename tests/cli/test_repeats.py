import pytest

from compile_wiki.reconcile.policy import FEW_WAITING, MANY_WAITING
from compile_wiki.store import open_store
from support.wiki import LINT

TESTS = ["can you add a test for this?", "ok, can we add some tests?", "please add a test"]
CHANGELOG = ["did you update the changelog?", "you forgot the changelog update"]
RULE = "Add a test with every change."


def hear(wiki, *sessions):
    """Each session is one message, or a list of them, on a day of its own."""
    for messages in sessions:
        session = wiki.session(at=f"2026-03-{wiki.sessions + 1:02}T10:00:00Z")
        for message in [messages] if isinstance(messages, str) else messages:
            session.user(message).assistant("Done.")
    wiki.cli("run")


def quotes(wiki):
    return [sorted(one["quote"] for one in repeat["quotes"]) for repeat in wiki.cli("repeats", "--json")]


def stored(wiki):
    with open_store(wiki.project) as store:
        return [remark.evidence.quote for remark in store.remarks.all()]


@pytest.mark.parametrize("matching", ["keywords", pytest.param("embeddings", marks=pytest.mark.slow)])
def test_sentences_are_grouped_most_repeated_first_and_never_activated(wiki, request, matching):
    if matching == "embeddings":
        request.getfixturevalue("embeddings")
    hear(
        wiki,
        *CHANGELOG,
        *TESTS,
        "can you rename the invoice module?",
        "请给这个函数加上注释，不要太长",
        "数据库连接不要写在代码里面",
    )
    assert quotes(wiki) == [sorted(TESTS), sorted(CHANGELOG)]
    first = wiki.cli("repeats", "--json")[0]
    assert (len(first["sessions"]), first["learning"]) == (3, None)
    assert "3 sessions, 2026-03-03 to 2026-03-05" in wiki.cli("repeats")
    assert wiki.active() == {}
    assert "add a test" not in (wiki.cli("context") + wiki.cli("search", "test")).lower()


@pytest.mark.slow
@pytest.mark.parametrize(
    "message",
    [
        "yes",
        "ok, go ahead",
        "looks good, commit and push",
        "can you create a PR?",
        "please continue",
        "/review the parser module",
        "look at this:\n```\nPlease add a test for the parser.\n```",
        "> can you add a test for this?",
        "<agent-notification>\nRead the output file to retrieve the full result.\n</agent-notification>",
        "what if we dropped the cache? would you add a test?",
        "skip the slow tests for now",
    ],
)
def test_routine_orders_pastes_and_machine_text_are_not_kept(wiki, message):
    hear(wiki, message, message)
    assert stored(wiki) == []
    assert "Nothing has been said in two sessions" in wiki.cli("repeats")


def test_a_ban_is_kept_though_its_words_are_routine(wiki):
    hear(wiki, "don't push", "no, don't push it")
    assert len(quotes(wiki)) == 1


def test_sentences_that_share_two_words_are_one_repeat_and_one_word_is_only_a_subject(wiki):
    drafts = ["commit this and open a draft PR", "push it, then raise a draft PR for the team"]
    hear(wiki, *drafts, "can you link the invoice to the team?", "can you move the invoice into storage?")
    assert quotes(wiki) == [sorted(drafts)]


def test_one_session_makes_no_repeat(wiki):
    hear(wiki, TESTS)
    assert (len(stored(wiki)), quotes(wiki)) == (3, [])


def test_a_flag_makes_a_rule_that_carries_the_quotes(wiki):
    hear(wiki, *TESTS)
    made = wiki.cli("repeats", "--rule", wiki.cli("repeats", "--json")[0]["id"], "--words", RULE, "--json")
    assert RULE in wiki.cli("context")
    assert [seen["quote"] for seen in wiki.get(made["id"], "evidence")] == TESTS
    (repeat,) = wiki.cli("repeats", "--json")
    assert (repeat["learning"], repeat["statement"], len(repeat["sessions"])) == (made["id"], RULE, 3)


def test_a_guard_takes_the_id_of_a_repeat_once_that_is_a_rule(wiki):
    hear(wiki, *TESTS)
    id = wiki.cli("repeats", "--json")[0]["id"]
    add = ("guard", "add", id, "--before", "commit", "--command", "make test")
    assert f"repeats --rule {id}" in wiki.cli(*add, status=1)
    made = wiki.cli("repeats", "--rule", id, "--words", RULE, "--json")
    assert wiki.cli(*add, "--json")["learning"] == made["id"]


def test_a_complaint_that_is_made_a_rule_gets_a_warning(wiki):
    hear(wiki, "the integration tests are failing again", "the integration tests are still failing")
    assert "does not read as a rule" in wiki.cli("repeats", "--rule", wiki.cli("repeats", "--json")[0]["id"])


def test_a_key_makes_a_rule_and_a_question_is_reworded_first(wiki, monkeypatch):
    hear(wiki, *TESTS, CHANGELOG[0], CHANGELOG[0])
    monkeypatch.setattr("compile_wiki.cli.repeats.is_terminal", lambda: True)
    wiki.cli("repeats", input="x\nr\nr\nUpdate the changelog.\n")
    assert sorted(wiki.active()) == ["Add a test for this.", "Update the changelog."]


def test_a_waiting_entry_is_accepted_and_not_doubled(wiki):
    hear(wiki, "Don't add comments to the tests.", "Don't add comments to the tests.")
    (repeat,) = wiki.cli("repeats", "--json")
    assert (repeat["status"], len(repeat["quotes"])) == ("proposed", 2)
    wiki.cli("repeats", "--rule", repeat["id"])
    assert [one["id"] for one in wiki.cli("list", "--all", "--json")] == [repeat["learning"]]
    assert wiki.get(repeat["learning"], "status") == "active"


def test_it_says_what_already_says_it(wiki):
    (wiki.root / "CLAUDE.md").write_text("# Rules\n- Indent with tabs.\n- Update the changelog.\n")
    hear(wiki, LINT, "you forgot to run lint before the commit", *CHANGELOG)
    changelog, lint = wiki.cli("repeats", "--json")
    assert (lint["learning"], lint["instruction"]) == (wiki.active()[LINT]["id"], None)
    assert changelog["instruction"]["line"] == "Update the changelog."
    assert "CLAUDE.md seems to say it already: Update the changelog." in wiki.cli("repeats")


def test_the_instruction_file_may_be_any_agents(wiki, init):
    init("--agent", "claude-code", "--agent", "gemini")
    (wiki.root / "GEMINI.md").write_text("- Update the changelog.\n")
    hear(wiki, *CHANGELOG)
    assert "GEMINI.md seems to say it already: Update the changelog." in wiki.cli("repeats")


def test_bad_options_say_what_to_do(wiki):
    assert "shows the ids" in wiki.cli("repeats", "--rule", "nothing", status=1)
    assert "needs --rule" in wiki.cli("repeats", "--words", RULE, status=2)


def test_an_agent_sees_no_remark_and_makes_no_rule(wiki, monkeypatch):
    hear(wiki, *TESTS, LINT, LINT)
    id = wiki.cli("repeats", "--json")[0]["id"]
    monkeypatch.setenv("CLAUDECODE", "1")
    assert quotes(wiki) == [[LINT, LINT]]
    assert "Only a person" in wiki.cli("repeats", "--rule", id, status=1)


def test_no_model_is_called(wiki, provider):
    provider.remarks = [{"quote": quote, "statement": RULE} for quote in TESTS]
    hear(wiki, *TESTS)
    calls = len(provider.requests)
    assert (quotes(wiki), len(provider.requests)) == ([sorted(TESTS)], calls)


def test_init_ends_its_backfill_with_the_top_five(wiki, init):
    for subject in ("changelog", "translations", "schema", "screenshots", "lockfile", "sitemap") * 2:
        wiki.session().user(f"did you redo the {subject}?" if subject == "schema" else f"no {subject} ever?")
    for message in TESTS:
        wiki.session().user(message)
    shown = init("--yes", "--no-mcp").partition("What you keep telling your agent:\n")[2].splitlines()
    assert shown[0].split()[:2] == ["3", "sessions"]
    assert [" sessions  " in line for line in shown[:6]] == [True] * 5 + [False]


def test_remarks_are_redacted(wiki):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"
    hear(wiki, *[f"can you rotate the deploy token {secret} please?"] * 2)
    assert len(quotes(wiki)) == 1
    assert secret not in str(wiki.cli("repeats", "--json"))


def test_nothing_is_kept_from_a_pause_or_an_excluded_project(wiki, init, monkeypatch):
    init()
    wiki.cli("pause")
    wiki.session(None).user(TESTS[0])
    wiki.cli("resume")
    wiki.session(None).user(TESTS[1])
    wiki.cli("run")
    wiki.session(None).user(TESTS[2])
    monkeypatch.setenv("COMPILE_WIKI_EXCLUDE", str(wiki.root))
    wiki.cli("run", status=1)
    assert stored(wiki) == [TESTS[1]]


def test_a_purge_takes_the_remarks_for_good(wiki):
    hear(wiki, *TESTS)
    made = wiki.cli("repeats", "--rule", wiki.cli("repeats", "--json")[0]["id"], "--json")
    wiki.cli("forget", made["id"], "--purge", "--yes")
    wiki.cli("run", "--redo", "--yes")
    assert stored(wiki) == []


@pytest.mark.slow
def test_the_more_that_waits_the_less_is_proposed_and_the_words_are_kept(wiki):
    weak = [f"Don't rename {name}{name}x." for name in "abcdefghijkl"]
    strong = [
        f"no, I prefer to always have {name}{name}y instead of {name}{name}z" for name in "abcdefghijklmnop"
    ]
    hear(wiki, "Always use pnpm.", *weak)
    assert len(wiki.waiting()) == FEW_WAITING
    hear(wiki, *strong)
    assert len(wiki.waiting()) == MANY_WAITING
    assert stored(wiki) == weak + strong
    hear(wiki, "Don't use pnpm.")
    assert wiki.waiting()[-1]["statement"] == "Don't use pnpm."


def test_a_purge_of_secrets_reaches_remarks(wiki, monkeypatch):
    hear(wiki, *["can you rotate the deploy code ACME-77123 please?"] * 2)
    monkeypatch.setenv("COMPILE_WIKI_REDACT", r"ACME-\d+")
    wiki.cli("forget", "secrets", "--purge", "--yes")
    assert "77123" not in wiki.cli("repeats")
    assert b"77123" not in wiki.project.store_path.read_bytes()
