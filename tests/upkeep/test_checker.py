from contextlib import closing

import pytest

from compile_wiki.core.learning import Evidence, Learning, Remark
from compile_wiki.store import Store
from compile_wiki.upkeep.checker import Checker
from compile_wiki.upkeep.operations import Operations
from compile_wiki.upkeep.reply import Reflecting
from compile_wiki.upkeep.words import keeps_negations

ENTRIES = {
    "size": ("Keep the page cache under 64 MB.", {}),
    "ttl": ("Keep pages in the cache for 30 seconds.", {}),
    "cookies": ("Never keep cookies in the cache.", {}),
    "opposite": ("Keep cookies in the cache.", {}),
    "pin": ("Keep images in the cache.", {"pinned": True}),
    "accepted": ("Keep fonts in the cache.", {"reviewed": True}),
    "claim": ("Warm the page cache with `warm.sh`.", {"trust": "assistant"}),
    "proven": ("Clear the cache before a release.", {"importance": 5}),
    "both": ("Use npm for installs and Node 20 for builds.", {}),
    "pnpm": ("Use pnpm for installs.", {}),
    "guess": ("Use yarn for installs.", {"trust": "assistant"}),
    "limit": ("`MAX_PAGES` is 10.", {"kind": "fact"}),
}
REMARKS = {"one": "Add tests.", "two": "Write tests too.", "against": "Never keep images in the cache."}
MERGED = "Keep the page cache under 64 MB, and pages in it for 30 seconds."


@pytest.fixture
def store():
    with closing(Store()) as store:
        for day, (id, (statement, fields)) in enumerate(ENTRIES.items(), 1):
            at = f"2026-03-{day:02}T00:00:00.000Z"
            fields = {"kind": "convention", "trust": "user", **fields}
            store.learnings.save(Learning(id, statement=statement, said_at=at, **fields))
            store.learnings.add_evidence(id, Evidence(id, statement, "user", at, id))
        for id, statement in REMARKS.items():
            store.remarks.add(Remark(id, statement, Evidence(id, statement, "user", at, id)))
        store.state.changed_in_code = {"limit": "+MAX_PAGES = 25"}
        yield store


def apply(store, *operations):
    asked = [Reflecting(type=type, ids=ids.split(), statement=text) for type, ids, text in operations]
    shown = store.learnings.all() + store.remarks.all()
    return Checker(Operations(store), "model", review_required=False).apply(asked, shown)


@pytest.mark.parametrize(
    ("type", "ids", "statement", "reason"),
    [
        ("merge", "cookies opposite", "", "opposite"),
        ("merge", "cookies opposite", "Never keep cookies in the cache.", "opposite"),
        ("merge", "size ttl", MERGED.replace("30 seconds", "a while"), "drop '30'"),
        ("merge", "size ttl", "", "drop '30'"),
        ("merge", "size cookies", "Keep the page cache under 64 MB, and keep cookies in it.", "negation"),
        ("merge", "size nowhere", "", "not shown"),
        ("merge", "pin size", "Keep images in the page cache, under 64 MB.", "pinned"),
        ("merge", "accepted size", "Keep fonts in the page cache, under 64 MB.", "accepted"),
        ("merge", "size claim", "Keep the page cache under 64 MB, and warm it with `warm.sh`.", "invents"),
        ("merge", "size one", "", "only entries"),
        ("generalise", "one", "Add tests.", "only one session"),
        ("generalise", "one two", "Add tests with `pytest`.", "invents"),
        ("generalise", "one claim", "Test and warm the page cache with `warm.sh`.", "did not say"),
        ("generalise", "one size", "Test the cache.", "drop '64'"),
        ("generalise", "one pin", "Keep images in the cache, and add tests.", "pinned"),
        ("confirm", "pin against", "", "opposite"),
        ("confirm", "one two", "", "one entry"),
        ("amend", "both pnpm", "Use pnpm for installs and builds.", "drop '20'"),
        ("amend", "both pnpm", "Use pnpm for installs and Node 22 for builds.", "invents"),
        ("amend", "both guess", "Use yarn for installs and Node 20 for builds.", "does not win"),
        ("amend", "pnpm both", "Use npm for installs and Node 20 for builds.", "does not win"),
        ("amend", "pin pnpm", "Keep images in the pnpm cache.", "pinned"),
        ("amend", "size", "Keep the page cache small.", "later entry"),
        ("amend", "limit", "`MAX_PAGES` is 50.", "invents"),
        ("expire", "pin", "", "pinned"),
        ("expire", "accepted", "", "accepted"),
        ("expire", "proven", "", "only a person"),
        ("expire", "size ttl cookies opposite claim both pnpm guess", "", "remove 8 of 15"),
    ],
)
def test_a_bad_operation_changes_nothing(store, type, ids, statement, reason):
    before = list(store.db.connection.iterdump())
    (refusal,) = apply(store, (type, ids, statement))
    assert reason in refusal
    assert list(store.db.connection.iterdump()) == before


def test_a_bad_operation_does_not_cost_the_good_ones(store):
    good = [("merge", "size ttl", MERGED), ("amend", "limit", "`MAX_PAGES` is 25.")]
    assert len(apply(store, ("expire", "pin", ""), *good)) == 1
    active = {one.statement for one in store.learnings.all("active")}
    assert {MERGED, "`MAX_PAGES` is 25.", ENTRIES["pin"][0]} <= active


def test_the_users_remark_does_not_raise_the_trust_of_a_claim(store):
    assert apply(store, ("confirm", "claim one", "")) == []
    assert store.learnings.require("claim").trust == "assistant"


def test_remarks_that_another_call_has_used_make_no_second_rule(store):
    assert (
        apply(store, ("generalise", "one two", "Add tests."), ("generalise", "two one", "Write tests.")) == []
    )
    assert [one.statement for one in store.learnings.all() if "tests" in one.statement] == ["Add tests."]


@pytest.mark.parametrize(
    ("source", "merged", "is_kept"),
    [
        ("Reuse helpers instead of duplicating them.", "Search for helpers, and reuse them.", True),
        ("Log errors rather than staying silent.", "Log errors instead of returning silently.", True),
        ("Reuse helpers instead of duplicating them.", "Reuse helpers, and duplicate them.", False),
        ("Fetch with requests instead of httpx.", "Fetch with requests.", False),
        ("Fetch with requests instead of using httpx.", "Fetch with requests.", False),
        ("Never push. Rebase rather than merging.", "Rebase.", False),
    ],
)
def test_a_merge_may_drop_the_slip_that_a_rule_replaces_but_no_ban(source, merged, is_kept):
    assert keeps_negations([source], merged) == is_kept
