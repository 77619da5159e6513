"""One lesson in two people's words."""

import itertools

import pytest

from support.models import item, pairs_in
from support.provider import Status
from support.team import put
from support.wiki import TABS

MINE, THEIRS = "Run database migrations before the tests.", "Run the database migrations ahead of any tests."
RULE = "---\nkind: convention\n---\n"


@pytest.fixture
def times(cli):
    return lambda: cli("context").count("migrations")


@pytest.mark.slow
@pytest.mark.parametrize("first", ["own", "team"])
def test_a_paraphrase_comes_once_for_as_long_as_its_twin_stands(first, wiki, cli, provider, times):
    reworded = "Run database migrations before the unit tests."
    provider.items, provider.relations = [item(MINE)], {(MINE, THEIRS): "same", (reworded, THEIRS): "same"}
    steps = {"own": lambda: wiki.hear(MINE), "team": lambda: (put("db/a.md", THEIRS), wiki.hear("Hello."))}
    steps.pop(first)()
    steps.popitem()[1]()
    assert [found["text"] for found in cli("search", "migrations", "--json")] == [MINE]
    assert times() == 1
    wiki.replace(MINE, reworded)
    wiki.hear("Hello again.")
    assert times() == 1
    wiki.replace(reworded, TABS)
    assert THEIRS in cli("context")


@pytest.mark.slow
@pytest.mark.parametrize("fault", [Status(401), "No verdict."])
@pytest.mark.parametrize(("relation", "expected"), [("same", 1), ("refines", 1), ("supersedes", 2)])
def test_the_judge_decides_whether_two_teammates_said_one_thing(
    relation, expected, fault, wiki, provider, times
):
    provider.relations, provider.replies["judge"] = {(MINE, THEIRS): relation}, fault
    files = [put("db/a.md", MINE), put("db/b.md", THEIRS)]
    wiki.hear("Hello.")
    assert times() == 2
    provider.replies.clear()
    wiki.hear("Hello again.")
    assert times() == expected
    for file in files:
        text = file.read_text()
        file.unlink()
        assert times() == 1
        file.write_text(text)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("own", "head"),
    [({"importance": 2}, RULE), ({"trust": "assistant"}, RULE), ({}, "---\nfiles: [db/seed.py]\n---\n")],
)
def test_an_entry_stays_beside_a_twin_that_is_delivered_less(own, head, wiki, cli, provider):
    provider.relations = {(MINE, THEIRS): "same"}
    wiki.learn(MINE, **own)
    put("db/a.md", head + THEIRS)
    wiki.hear("Hello.")
    assert provider.asked("judge") and THEIRS in cli("context")


@pytest.mark.slow
@pytest.mark.parametrize(("relation", "expected"), [("same", 0), ("refines", 1)])
def test_forgetting_a_lesson_silences_its_twin_but_not_a_plainer_rule(
    relation, expected, wiki, provider, times
):
    provider.items, provider.relations = [item(MINE)], {(MINE, THEIRS): relation}
    put("db/a.md", THEIRS)
    wiki.hear("Hello.")
    wiki.hear(MINE)
    assert times() == 1
    wiki.cli("forget", wiki.active()[MINE]["id"])
    assert times() == expected


def test_a_much_fuller_entry_is_not_hidden(wiki, cli, provider):
    fuller = "Run the database migrations before the tests, and roll them back afterwards."
    provider.relations = {(MINE, fuller): "same"}
    wiki.learn(MINE)
    put("db/a.md", fuller)
    wiki.hear("Hello.")
    assert provider.asked("judge") and fuller in cli("context")


@pytest.mark.slow
def test_a_large_folder_costs_a_call_per_session_and_no_pair_twice(wiki, cli, provider):
    for service, suite in itertools.product(
        ["redis", "kafka", "vault", "nginx"], ["mail", "cart", "tax", "geo"]
    ):
        put(f"db/{service}-{suite}.md", f"Restart {service} before running the {suite} integration tests.")
    cli("run")
    assert not provider.requests
    wiki.hear("Hello.")
    assert len(provider.asked("judge")) == 1
    wiki.hear("Hello again.")
    cli("forget", *wiki.learn(TABS), "--purge", "--yes")  # This deletes all that can be made again.
    wiki.hear("Goodbye.")
    pairs = [frozenset(pair) for request in provider.asked("judge") for _, *pair in pairs_in(request)]
    assert len(pairs) == len(set(pairs)) > 50
