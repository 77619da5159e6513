import json
import re
import sys
from pathlib import Path

import pytest

from compile_wiki.report.outcome import Sessions, verdict
from compile_wiki.store import open_store
from support.wiki import LINT, SECRETS, TABS, git


def contents(cli):
    text = Path(cli("report", "--json")["path"]).read_text(encoding="utf-8")
    return json.loads(re.search(r'type="application/json">(.*?)</script>', text)[1])


def test_the_report_is_private_and_outside_the_checkout(wiki, cli, repo):
    wiki.hear(LINT)
    path = wiki.project.folder / "report.html"
    assert cli("report").splitlines()[0] == str(path)
    assert sys.platform == "win32" or path.stat().st_mode & 0o777 == 0o600
    assert git(repo, "status", "--porcelain") == ""
    assert str(repo.parent) not in path.read_text(encoding="utf-8")


def test_json_gives_the_chosen_path_and_the_totals(wiki, cli, repo):
    wiki.learn(LINT, TABS)
    wiki.learn(SECRETS, status="proposed")
    totals = {"learnings": 2, "waiting": 1, "deliveries": 0, "came_again": 0}
    assert cli("report", "-o", "out.html", "--json") == {"path": str(repo / "out.html"), **totals}
    assert LINT in (repo / "out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("target", "cause"), [(".", "is not a file"), ("no/out.html", "There is no folder")])
def test_a_place_that_cannot_hold_the_report_is_refused(cli, repo, target, cause):
    assert cause in cli("report", "-o", target, status=2)
    assert [path.name for path in repo.iterdir()] == [".git"]


def test_pages_hold_a_persons_own_overview_and_the_profile(wiki, cli):
    [rule] = wiki.learn(LINT)
    wiki.replace("# General\n", "# General\n\nRead this first.\n")
    cli("remember", "--global", TABS)
    general, profile = contents(cli)["pages"]
    assert general["overview"] == "Read this first."
    assert general["sections"] == [{"title": "Rules", "ids": [rule]}]
    assert profile["title"] == "User profile"


def test_growth_follows_the_sessions_days_and_leaves_out_what_was_never_active(wiki, cli):
    wiki.hear(LINT, at="2026-03-01T10:00:00Z")
    wiki.hear(SECRETS, at="2026-03-05T10:00:00Z")
    [rejected] = wiki.learn(TABS, status="proposed")
    cli("review", "--reject", rejected)
    cli("forget", wiki.active()[LINT]["id"])
    *gains, (_, loss) = [(at[:10], change) for at, change in contents(cli)["growth"]]
    assert (gains, loss) == ([("2026-03-01", 1), ("2026-03-05", 1)], -1)


def test_a_repeat_counts_once_for_each_later_session(wiki, cli):
    for day in ("01", "04"):
        session = wiki.session(f"2026-03-{day}T10:00:00Z")
        for _ in range(2):
            session.user(LINT).fail("make test", "KeyError: 'SHOP_DB_URL'").assistant("It failed.")
    cli("run")
    with open_store(wiki.project) as store:
        store.deliveries.add(wiki.active()[LINT]["id"], session.id, "2026-03-04T09:00:00.000Z")
    shown = contents(cli)
    returns = [(one["kind"], one["at"][:10], one["after_delivery"]) for one in shown["outcome"]["returns"]]
    assert returns == [("correction", "2026-03-04", True), ("error", "2026-03-04", False)]
    [entry] = shown["entries"]
    assert (entry["delivered"], [at[:10] for at in entry["came_again"]]) == (1, ["2026-03-04"])


def test_a_fix_delivered_for_an_error_counts_for_the_pitfall_that_it_taught(wiki, cli):
    session = wiki.session().user("Run the tests.").fail("make test", "KeyError: 'SHOP_DB_URL'")
    session.bash("SHOP_DB_URL=sqlite:// make test", "3 passed").assistant("They pass.")
    cli("run")
    with open_store(wiki.project) as store:
        store.deliveries.add(store.failures.all()[0].id, "later", "2026-03-04T09:00:00.000Z")
    [entry] = contents(cli)["entries"]
    assert (entry["kind"], entry["delivered"], entry["came_again"]) == ("pitfall", 1, [])


@pytest.mark.parametrize(
    ("told", "untold", "expected"),
    [
        ((9, 0, 0), (100, 90, 0), "too early"),
        ((10, 8, 4), (9, 0, 0), "holds"),
        ((10, 8, 5), (9, 0, 0), "comes again"),
        ((40, 8, 2), (100, 45, 0), "fewer"),
        ((40, 14, 2), (100, 45, 0), "unclear"),
        ((40, 30, 2), (100, 45, 0), "more"),
        ((40, 0, 0), (100, 0, 0), "unclear"),
    ],
)
def test_the_verdict_needs_enough_sessions_and_a_difference_beyond_chance(told, untold, expected):
    assert verdict(Sessions(*told), Sessions(*untold)) == expected


def test_a_session_that_was_told_but_not_compiled_does_not_count_as_one_with_no_repeat(wiki, cli):
    wiki.hear(LINT)
    with open_store(wiki.project) as store:
        store.deliveries.add(wiki.active()[LINT]["id"], "still open", "2026-03-04T09:00:00.000Z")
    assert contents(cli)["outcome"]["told"]["total"] == 0


def test_saying_a_remembered_rule_once_after_its_delivery_is_a_repeat(wiki, cli):
    id = cli("remember", LINT, "--json")["id"]
    session = wiki.session().user(LINT)
    cli("run")
    with open_store(wiki.project) as store:
        store.deliveries.add(id, session.id, "2026-03-01T09:00:00.000Z")
    assert contents(cli)["outcome"]["told"] == {"total": 1, "with_repeat": 1, "came_again": 1}
