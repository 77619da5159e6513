import pytest

from compile_wiki.extract.extractor import offered_topics
from support.models import item
from support.provider import Status

NEW = "Round each invoice line to whole cents."


def notes(subject, count, start=0):
    return [f"The {subject} of region r{n} is kept in table t{n}." for n in range(start, start + count)]


@pytest.fixture
def ids(wiki, provider):
    """One entry short of a large page."""
    provider.items = [item(NEW, topic="architecture")]
    return {
        "invoice": wiki.learn(*notes("invoice", 8), topic="architecture"),
        "queue": wiki.learn(*notes("queue", 31), topic="architecture"),
        "elsewhere": wiki.learn(*notes("invoice", 3, start=50), topic="workflow"),
    }


def move(provider, **ids_by_topic):
    moves = [{"topic": topic, "ids": ids} for topic, ids in ids_by_topic.items()]
    provider.replies["subjects"] = {"moves": moves}


def topics(wiki, ids):
    return {entry["topic"] for entry in wiki.active().values() if entry["id"] in ids}


def test_a_subject_is_gathered_from_every_page_in_the_compiles_one_commit(wiki, provider, ids):
    invoices, commits = ids["invoice"] + ids["elsewhere"], len(wiki.commits())
    move(provider, Billing=[*invoices, "notshown"], queues=ids["queue"][:4] + invoices[:1])
    wiki.hear(NEW)
    assert all(id in wiki.read("billing") for id in invoices)
    assert topics(wiki, ids["queue"]) == {"architecture"}  # Four are too few for a page.
    assert not wiki.path("workflow").exists()
    assert (len(wiki.commits()), len(provider.asked("subjects"))) == (commits + 1, 1)
    provider.items = []
    wiki.hear("Please go on with the next part of the work.")
    assert "billing" in provider.asked("extract")[-1].system


def test_a_subject_that_has_a_page_keeps_it_and_its_name(wiki, provider, ids):
    settled = wiki.learn(*notes("invoice", 5, start=60), topic="invoices")
    move(provider, invoice=ids["invoice"][:2], ledger=settled)
    wiki.hear(NEW)
    assert topics(wiki, ids["invoice"][:2] + settled) == {"invoices"}


@pytest.mark.slow
def test_what_a_person_pinned_or_placed_stays(wiki, provider, ids):
    pinned, placed = ids["invoice"][0], ids["elsewhere"][0]
    wiki.cli("pin", pinned)
    wiki.append(wiki.cut(placed, "workflow"), "architecture")
    move(provider, billing=[*ids["invoice"], placed])
    wiki.hear(NEW)
    assert (topics(wiki, [pinned, placed]), topics(wiki, ids["invoice"][1:])) == (
        {"architecture"},
        {"billing"},
    )


@pytest.mark.slow
def test_a_page_is_sorted_again_only_when_it_has_grown_by_half_and_an_undo_holds(wiki, provider, ids):
    def hear(text):
        provider.items.append(item(text, topic="architecture"))
        wiki.hear(text)

    move(provider, billing=ids["invoice"])
    wiki.hear(NEW)
    wiki.cli("undo")
    hear("Send receipts by mail.")
    assert len(provider.asked("subjects")) == 1
    wiki.learn(*notes("queue", 20, start=100), topic="architecture")
    wiki.cli("run")
    assert len(provider.asked("subjects")) == 1  # No new input.
    hear("Archive closed accounts yearly.")
    assert len(provider.asked("subjects")) == 2
    assert topics(wiki, ids["invoice"]) == {"architecture"}


def test_a_small_page_costs_no_call(wiki, provider, ids):
    wiki.cli("forget", ids["queue"][0])
    wiki.hear(NEW)
    assert provider.asked("subjects") == []


@pytest.mark.slow
def test_a_failed_call_loses_nothing_and_is_made_again(wiki, provider, ids):
    provider.replies["subjects"] = Status(400)
    wiki.session().user(NEW).assistant("Understood.")
    wiki.cli("run", status=1)
    assert NEW in wiki.read("architecture")
    move(provider, billing=ids["invoice"])
    provider.items.append(item("Send receipts by mail.", topic="architecture"))
    wiki.hear("Send receipts by mail.")
    assert topics(wiki, ids["invoice"]) == {"billing"}


def test_extraction_is_offered_all_the_subjects_of_a_large_project():
    subjects = [f"subject-{n}" for n in range(35)]
    assert set(subjects) < set(offered_topics(subjects))
