import shlex

from compile_wiki.core.learning import Learning, make_id
from compile_wiki.store import open_store
from support.report import statements, visit
from support.wiki import LINT, SAID_AT, TABS


def test_a_phone_keeps_the_buttons_in_one_row_and_gives_an_open_entry_its_whole_width(wiki, open_report):
    wiki.learn(LINT, TABS, status="proposed")
    page = open_report()
    page.set_viewport_size({"width": 375, "height": 700})
    visit(page, "review")
    keep, reject = (page.locator(f"text={word} all").bounding_box() for word in ("Keep", "Reject"))
    assert keep["y"] == reject["y"]
    page.locator(".entry summary").first.click()
    assert page.wait_for_selector(".record").bounding_box()["width"] > 300


def test_many_proposals_make_a_short_list_and_one_command_that_works(wiki, cli, open_report):
    wiki.learn(LINT)
    with open_store(wiki.project.profile()) as profile:
        profile.learnings.save(Learning(make_id(TABS), "preference", TABS, SAID_AT, status="proposed"))
    with open_store(wiki.project) as store, store.learnings.change("import"):
        for number in range(300):
            text = f"Proposal {number} is about {'tax' if number < 30 else 'carts'}. " + "More. " * 100
            store.learnings.save(Learning(make_id(text), "fact", text, SAID_AT, status="proposed"))
    page = open_report()
    assert "302 to review: 301 waiting for a decision, and 1 in use" in visit(page, "review")
    assert page.inner_text("nav a[href='#review'] small") == str(len(cli("review", "--json")))
    assert page.evaluate("document.documentElement.scrollHeight") < 3000
    assert page.is_hidden(".decided")

    page.fill(".filter", "tax")
    page.click("text=Reject all 30")  # Five of them have not been drawn.
    page.locator(".ticks").first.get_by_label("Keep").check()
    kept = statements(page)[0]
    page.fill(".filter", "shell")
    page.get_by_label("Keep").check()
    page.reload()
    assert page.get_by_label("Keep").is_checked()
    assert page.inner_text(".decided p").startswith("2 to keep, 29 to reject.")
    page.click("text=Copy")
    page.wait_for_selector("text=Copied")
    page.focus(".filter")
    page.keyboard.press("Control+A")
    page.keyboard.press("Control+V")
    program, *arguments = shlex.split(page.input_value(".filter"))
    assert program == "compile-wiki" and "271 learnings left to review" in cli(*arguments)
    assert {text.strip() for text in wiki.active()} == {LINT, TABS, kept.strip()}

    page = open_report()
    assert "271 to review" in visit(page, "review")
    assert page.is_hidden(".decided")
