import pytest

from compile_wiki.core.learning import Learning, make_id
from compile_wiki.store import open_store
from support.report import statements, visit
from support.wiki import SAID_AT

PLACE = """() => ({
    title: document.querySelector("h1").textContent,
    fields: [...document.querySelectorAll("input[type=search]")].map(field => field.value),
    rows: [...document.querySelectorAll(".entry")].map(row => row.open),
    scroll: scrollY,
})"""


@pytest.fixture
def page(wiki, open_report):
    with open_store(wiki.project) as store, store.learnings.change("import"):
        for number in range(120):
            for status in ("active", "retired"):
                text = f"Fact {number} on shop/app.py is {status}"
                store.learnings.save(Learning(make_id(text), "fact", text, SAID_AT, status=status))
    return open_report()


@pytest.mark.parametrize(
    "view", ["search", "page/wiki_general", "past", "review", "graph/file:shop%2Fapp.py"]
)
def test_back_forward_and_reload_return_to_the_same_place(page, view):
    if view == "search":
        page.keyboard.type("/fact app.py")
    else:
        visit(page, view)
    if view == "review":
        page.fill(".filter", "fact 1")
    page.locator(".more:visible").first.click()
    last = page.locator(".entry").last
    last.locator("summary").click()
    last.locator("a.id").scroll_into_view_if_needed()
    place = page.evaluate(PLACE)
    assert place["scroll"] > 500 and place["rows"][-1] and len(place["rows"]) >= 20

    page.reload()
    assert page.evaluate(PLACE) == place
    last.locator("a.id").click()
    page.wait_for_selector("h1 >> text=Entry")
    entry = page.evaluate(PLACE)
    assert (entry["fields"], entry["scroll"]) == ([""], 0)
    page.reload()
    page.go_back()
    assert page.evaluate(PLACE) == place
    page.go_forward()
    assert page.evaluate(PLACE) == entry


def test_a_search_is_one_step_and_clearing_it_returns_to_where_it_began(page):
    visit(page, "past")
    page.click(".more")
    place = page.evaluate(PLACE)
    for leave in (page.go_back, lambda: page.keyboard.press("Escape")):
        page.keyboard.type("/fact 17")
        assert page.inner_text("h1") == "Search"
        leave()
        assert page.evaluate(PLACE) == place


def test_a_second_slash_replaces_the_query_unless_it_goes_on_with_a_path(page):
    page.keyboard.type("/retired")
    page.keyboard.press("Enter")
    page.keyboard.type("/active")
    assert page.input_value("#search") == "active"
    page.keyboard.type("/shop/app.py 119")
    assert page.input_value("#search") == "shop/app.py 119"
    assert statements(page)[0] == "Fact 119 on shop/app.py is active"
    for typed, query in {
        "/shop/retired": "retired",
        "/hop/app": "app",
        "/in shop/app.py?": "in shop/app.py?",
    }.items():
        page.keyboard.type(typed)
        assert page.input_value("#search") == query
        assert page.inner_text(".lead").endswith(f" for {query}")
    visit(page, "graph")
    page.locator(".filter").press_sequentially("shop/a")
    assert page.input_value(".filter") == "shop/a"
