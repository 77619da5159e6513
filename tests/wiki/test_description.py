import pytest

from compile_wiki.extract.topics import topic_of_command
from support.wiki import git

RULES = ["Invoices are rounded to cents.", "An invoice goes to Zanzibar.", "Never mail invoices in cents."]


def description(wiki):
    return wiki.read("billing").split('"')[1]


def test_a_page_is_described_by_its_entries_until_it_has_doubled(wiki):
    wiki.learn(*RULES, topic="billing")
    first = description(wiki)
    assert "cents" in first
    assert first in (wiki.project.wiki / "MEMORY.md").read_text("utf-8")
    wiki.learn("Refunds need a receipt.", "Refunds take a week.", topic="billing")
    assert description(wiki) == first
    wiki.learn("Refunds are logged.", topic="billing")
    assert "Refunds" in description(wiki)


def test_a_purged_entrys_words_leave_the_descriptions_in_the_history(wiki):
    ids = wiki.learn(*RULES, topic="billing")
    assert "Zanzibar" in description(wiki)
    wiki.cli("forget", ids[1], "--purge", "--yes")
    assert "Zanzibar" not in git(wiki.project.wiki, "log", "--all", "--patch")
    assert git(wiki.project.wiki, "status", "--short") == ""


@pytest.mark.parametrize(
    ("command", "topic"),
    [
        ("golangci-lint run ./git/commit/...", "tooling"),
        ("go build ./docs/test", "tooling"),
        ("python -m pytest release/", "testing"),
        ("npm run test:unit", "testing"),
        ("git push origin release", "git"),
        (".venv/bin/alembic upgrade head", "data"),
    ],
)
def test_a_failure_is_filed_by_its_command(command, topic):
    assert topic_of_command(command) == topic
