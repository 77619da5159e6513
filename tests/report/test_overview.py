"""The overview of a project whose deliveries, repeats and spending came through the hooks and a provider."""

from support import guards
from support.hooks import fire, payload_of, wait_for_worker
from support.models import item
from support.report import statements, visit
from support.wiki import LINT

ERROR = "KeyError: 'SHOP_DB_URL'"


def started(wiki):
    session = wiki.session(None)
    assert LINT in fire("SessionStart", payload_of(session, source="startup")).context
    return session.now()


def test_the_answer_follows_what_happens_after_deliveries(wiki, cli, init, provider, open_report):
    provider.items = [item(LINT)]
    for day in range(1, 11):
        session = wiki.session(f"2026-03-{day:02}T20:00:00Z").user(LINT)
        if day <= 3:
            session.fail("make seed", ERROR)
    cli("run")
    page = open_report()
    assert page.inner_text(".verdict strong") == "Too early to tell."
    assert "Without it, 9 of 10 sessions (90%) had a repeat" in page.inner_text(".verdict")
    assert page.inner_text(".verdict p:last-child") == "Repeats so far: 9 corrections and 2 errors."

    init("--yes")
    wait_for_worker()
    started(wiki).user(LINT)
    wait_for_worker()
    cli("run")
    page = open_report()
    assert page.inner_text(".verdict strong") == "Too early to tell."
    assert "and this project has 1." in page.inner_text(".verdict")

    cli("guard", "add", guards.RULE, "--command", guards.PUSH, "--mode", "deny")
    assert guards.decision() == "deny"
    for number in range(9):
        started(wiki).user(f"Rename the variable in step {number}.").assistant("Done.")
    wait_for_worker()
    cli("run")
    page, status = open_report(), cli("status", "--json")
    assert page.locator(".verdict > :not(h2)").all_inner_texts() == [
        "It seems to: fewer sessions have a repeat.",
        "With the memory, 1 of 10 sessions (10%) had a repeat. Without it, 9 of 10 sessions (90%) did. "
        "Your work may have changed too.",
        "Repeats so far: 10 corrections and 2 errors. "
        "1 of those came after the agent had been told the rule or the fix.",
    ]
    assert (status["deliveries"], status["corrections_repeated"]) == (19, 1)
    assert page.locator(".totals strong").all_inner_texts() == ["2", "1", "19", "1"]
    cost, calls = status["spent_today_usd"], len(provider.requests)
    assert cost > 0 and page.locator(".caption").last.inner_text().startswith(
        f"${cost:.4f} for {calls} calls"
    )

    page.click(".verdict >> text=2 errors")
    page.wait_for_selector("h1 >> text=Repeats")
    assert statements(page) == [ERROR]
    visit(page, "repeats/corrections")
    page.click("section:has-text('What you keep saying') summary")
    assert page.inner_text(".outcome").startswith("Delivered to 10 sessions. The correction came again in 1,")
    assert "Fires on running git push --force\ndeny\nRefuses · fired 1 time" in visit(page, "guards")


def test_each_count_of_repeats_opens_on_what_it_counts(wiki, cli, init, open_report):
    cli("remember", LINT)
    init("--yes")
    wait_for_worker()
    started(wiki).user(LINT)
    wait_for_worker()
    cli("run")
    page = open_report()
    assert page.locator(".verdict a, .key").all_inner_texts() == ["1 correction", "1 correction"]
    page.click(".verdict a")
    page.wait_for_selector("h1 >> text=Repeats")
    assert statements(page) == ["Always run make lint before committing."]
