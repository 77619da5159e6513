import pytest

from compile_wiki.core.learning import Evidence, make_id
from compile_wiki.store import open_store
from support.code import findings
from support.provider import Prose, Refusal, Status
from support.wiki import LINT, SAID_AT

TTL = "The cache keeps pages for 30 seconds."
SIZE = "The cache is sized by `CACHE_MB` in conf/cache.toml."
NEVER = "The cache never stores cookies."
SUMMARY = "The cache keeps pages for 30 seconds, is sized by `CACHE_MB` in conf/cache.toml,"
SUMMARY += " and never stores cookies."
OTHERS = ["Invoices are sent monthly.", "Each invoice is sent monthly by mail.", "Staging runs in Dublin."]
OLD, ALL = [TTL, SIZE, NEVER], [TTL, SIZE, NEVER, *OTHERS]


def operation(type, statements, **fields):
    return {"type": type, "ids": [make_id(statement) for statement in statements], **fields}


def reply(*args, **fields):
    return {"operations": [operation(*args, **fields)]}


def summary(old="", new=""):
    return reply("summarise", OLD, statement=SUMMARY.replace(old, new))


def quotes(wiki, id):
    with open_store(wiki.project) as store:
        return {seen.quote for seen in store.learnings.evidence(id)}


def age(wiki, today):
    with open_store(wiki.project) as store:
        store.state.latest_activity = today
        for one in store.learnings.all():
            store.learnings.add_evidence(one.id, Evidence(one.id, one.statement, "user", SAID_AT, one.id))


@pytest.fixture
def old(wiki):
    wiki.learn(TTL, kind="fact", trust="observed", topic="cache")
    wiki.learn(SIZE, NEVER, kind="fact", trust="assistant", topic="cache")
    wiki.learn(*OTHERS, importance=5)
    age(wiki, "2026-06-01T00:00:00.000Z")


def test_rules_merge_archive_and_join_topics_in_one_commit_that_undo_takes_back(wiki):
    kept, _ = wiki.learn(LINT, "Run `make lint` before committing.", importance=5, topic="tests")
    wiki.learn(*OTHERS, importance=5, topic="testing")
    wiki.learn(TTL, kind="fact", trust="assistant")
    age(wiki, "2027-06-01T00:00:00.000Z")
    before, commits = wiki.active().keys(), len(wiki.commits())
    wiki.cli("lint", "--fix")
    assert {name: one["topic"] for name, one in wiki.active().items()} == dict.fromkeys(
        [LINT, *OTHERS], "testing"
    )
    assert quotes(wiki, kept) == {LINT, "Run `make lint` before committing."}
    assert wiki.cli("lint", "--fix") == "No findings.\n"
    assert len(wiki.commits()) == commits + 1
    wiki.cli("undo")
    assert (wiki.active().keys(), quotes(wiki, kept)) == (before, {LINT})


def test_a_duplicate_gives_way_to_a_pin_and_two_of_a_persons_stay(wiki):
    wiki.learn("Run `make lint` before committing.")
    wiki.learn(LINT, pinned=True)
    own = wiki.learn("Squash commits.", "Always squash commits.", own_words=True)
    assert findings(wiki.cli, "--fix") == [("duplicate", *own)]
    assert list(wiki.active()) == [LINT, "Squash commits.", "Always squash commits."]


def test_an_oversized_page_is_split_but_what_a_person_placed_stays(wiki):
    wiki.learn(*(f"Shelf {number} is blue." for number in range(58)), topic="shop")
    wiki.learn(*(f"Fixture {number} is flaky." for number in range(4)), topic="shop")
    (placed,) = wiki.learn("Mocks are slow.")
    wiki.append(wiki.cut(placed), "shop")
    wiki.cli("lint", "--fix")
    assert wiki.read("testing").count("is flaky") == 4
    assert wiki.get(placed, "topic") == "shop"


@pytest.mark.slow
def test_a_model_summarises_and_merges_once(wiki, old, provider):
    provider.replies["upkeep"] = {
        "operations": [
            *summary()["operations"],
            operation("merge", [OTHERS[1], OTHERS[0]]),
            operation("move", [OTHERS[2]], topic="Hosting"),
        ]
    }
    commits = len(wiki.commits())
    assert wiki.cli("lint", "--fix", "--json")["notices"] == []
    active = wiki.active()
    assert set(active) == {SUMMARY, *OTHERS[1:]}
    assert (active[SUMMARY]["trust"], quotes(wiki, active[SUMMARY]["id"])) == ("assistant", set(OLD))
    assert active[OTHERS[2]]["topic"] == "hosting"
    assert wiki.cli("lint", "--fix", "--json")["changes"] == []
    assert (len(provider.requests), len(wiki.commits())) == (1, commits + 1)
    wiki.cli("restore", make_id(TTL))
    assert {SUMMARY, TTL} <= set(wiki.active())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (reply("merge", ALL), "would remove 5 of 6"),
        (reply("delete", ALL), ""),
        (summary("30 seconds", "a while"), "would drop '30'"),
        (summary("30", "300"), "would drop '30'"),
        (summary("seconds", "minutes"), "would drop 'second'"),
        (summary("`CACHE_MB`", "size"), "would drop 'CACHE_MB'"),
        (summary("conf/", ""), "would drop 'conf/cache.toml'"),
        (summary("never ", ""), "negation"),
        (summary("cache keeps", "cache never keeps"), "negation"),
        (summary("pages", "pages from https://example.com/x"), "invents"),
        (summary("The", "Whenever anybody deploys friday evening builds abroad the"), "sources do not"),
        (summary(SUMMARY, ""), "blank"),
        (reply("summarise", OTHERS[:2], statement=OTHERS[1]), "recent, valued or accepted"),
        (reply("merge", [OTHERS[0], OTHERS[2]]), "would drop what"),
        (reply("move", ["Unknown."], topic="x"), "which it was not shown"),
        (reply("move", OTHERS, topic=""), "not a name"),
        ({}, ""),
        (Refusal(), ""),
        (Prose("The rest is unchanged."), ""),
    ],
)
def test_a_bad_reply_changes_nothing_and_says_why(wiki, old, provider, answer, reason):
    provider.replies["upkeep"] = answer
    before = wiki.files(), wiki.commits(), wiki.active()
    (notice,) = wiki.cli("lint", "--fix", "--json")["notices"]
    assert "was refused" in notice and reason in notice
    assert (wiki.files(), wiki.commits(), wiki.active()) == before
    assert wiki.cli("lint", "--fix", "--json")["calls"] == 0


def test_an_edit_made_while_the_model_is_out_holds(wiki, old, provider):
    page = wiki.path("cache")

    def answer(request):
        page.write_text(page.read_text().replace("30 seconds", "45 seconds"))
        return summary()

    provider.replies["upkeep"] = answer
    assert "changed meanwhile" in wiki.cli("lint", "--fix")
    assert set(wiki.active()) == {TTL.replace("30", "45"), *ALL[1:]}


@pytest.mark.slow
@pytest.mark.parametrize(
    "answer", [summary(), reply("merge", [OTHERS[1], OTHERS[0]]), reply("move", OLD, topic="new-words")]
)
def test_where_review_is_required_accepted_entries_stay_and_no_new_words_get_in(
    wiki, old, provider, monkeypatch, answer
):
    monkeypatch.setenv("COMPILE_WIKI_REVIEW", "required")
    wiki.cli("review", "--keep-all")
    provider.replies["upkeep"], before = answer, wiki.files()
    assert "was refused" in wiki.cli("lint", "--fix")
    assert wiki.files() == before


@pytest.mark.slow
def test_a_provider_that_fails_is_asked_again_next_time(wiki, old, provider):
    provider.replies["upkeep"] = Status(401)
    wiki.cli("lint", "--fix", status=1)
    provider.replies["upkeep"] = summary()
    wiki.cli("lint", "--fix")
    assert SUMMARY in wiki.active()


def test_requests_fit_the_model_and_a_large_cost_needs_consent(wiki, provider, monkeypatch):
    ids = wiki.learn(*(f"Shelf {number} is blue." for number in range(50)))
    for name, value in {
        "REQUEST_TOKENS": 1000,
        "INPUT_PRICE": 200,
        "OUTPUT_PRICE": 1,
        "DAILY_BUDGET_USD": 9,
    }.items():
        monkeypatch.setenv(f"COMPILE_WIKI_{name}", str(value))
    provider.replies["upkeep"] = {"operations": []}
    assert "Go ahead?" in wiki.cli("lint", "--fix", input="n\n")
    assert provider.requests == []
    wiki.cli("lint", "--fix", "--yes")
    assert len(provider.requests) > 1
    assert all(sum(id in request.text for request in provider.requests) == 1 for id in ids)


def test_topics_that_only_begin_alike_stay_apart(wiki):
    topics = dict(zip(OLD, ["production", "products", "production"], strict=True))
    for statement, topic in topics.items():
        wiki.learn(statement, topic=topic)
    wiki.cli("lint", "--fix")
    assert {statement: one["topic"] for statement, one in wiki.active().items()} == topics
