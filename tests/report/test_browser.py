from compile_wiki.core.config import Settings
from compile_wiki.core.learning import Evidence, Learning, make_id
from compile_wiki.llm import ledger
from compile_wiki.store import open_store
from compile_wiki.store.failures import PastError
from compile_wiki.store.pages import Summary
from support.wiki import LINT, SAID_AT, SECRETS, TABS

HOSTILE = (
    "</script><script>window.ran=1</script><!--<script> \"'><img src=x onerror=window.ran=1>"
    "</title></svg><iframe srcdoc=x></iframe>]]>&lt;$script javascript:window.ran=1 " + "long" * 60
)


def visit(page, address):
    page.evaluate(
        """address => new Promise(done => {
            addEventListener("hashchange", () => done(), { once: true });
            location.hash = address;
        })""",
        address,
    )
    return page.inner_text("main")


def statements(page):
    return page.locator(".statement").all_inner_texts()


def test_hostile_text_stays_text_and_fits_a_narrow_screen_in_every_view(wiki, open_report):
    with open_store(wiki.project) as store:
        store.pages.save_summary("general", Summary(HOSTILE, HOSTILE))
        store.failures.save(PastError("1", "e", "e", HOSTILE, HOSTILE, SAID_AT, "s", HOSTILE, "", [HOSTILE]))
        store.learnings.add_evidence(
            make_id(HOSTILE), Evidence("1", HOSTILE, "user", SAID_AT, HOSTILE, HOSTILE)
        )
    relations = [{"type": "depends_on", "target": f"`{HOSTILE}` too"}]
    [id] = wiki.learn(HOSTILE, why=HOSTILE, fix=HOSTILE, files=[HOSTILE], relations=relations)
    wiki.learn(f"{HOSTILE} waits", status="proposed", note=HOSTILE, replaces=id)
    wiki.learn(f"{HOSTILE} went", status="retired")
    page = open_report()
    page.set_viewport_size({"width": 375, "height": 700})

    def check(text):
        assert HOSTILE in text
        assert page.locator("img, iframe, [onerror], a:not([href^='#'])").count() == 0
        assert page.evaluate("[window.ran, document.scripts.length]") == [None, 2]
        assert page.evaluate("document.documentElement.scrollWidth") <= 375

    for address in ("overview", "page/wiki_general", "review", "past", "graph", f"graph/learning:{id}"):
        check(visit(page, address))
    page.fill("#search", "<img onerror=window.ran")
    assert len(statements(page)) == 3
    check(page.inner_text("main"))


def test_the_policy_stops_a_script_and_markup_that_got_in(wiki, open_report):
    page = open_report()
    outcome = page.evaluate("""async () => {
        const refused = async (act) => { try { await act(); return false; } catch { return true; } };
        return [await refused(() => { document.body.innerHTML = "<b>x</b>"; }),
                await refused(() => { document.createElement("script").text = "window.ran = 1"; }),
                await refused(() => fetch("data:,x"))];
    }""")
    assert outcome == [True, True, True]
    open_report.complaints.clear()


def test_the_keyboard_alone_searches_quotes_and_opens_an_entry(wiki, open_report):
    lint, _, _ = wiki.learn(LINT, SECRETS, TABS)
    wiki.replace(LINT, "Lint first.")
    with open_store(wiki.project) as store:
        store.learnings.add_evidence(
            lint, Evidence("1", "CI broke again (twice)", "user", SAID_AT, "s", "main")
        )
        store.deliveries.add(lint, "s", "2026-01-01T00:00:00.000Z")
    page = open_report()
    page.keyboard.type("/(TWICE broke")
    assert statements(page) == ["Lint first."]
    assert page.locator("mark").all_inner_texts() == ["broke", "(twice"]
    assert page.inner_text(".outcome").startswith("Delivered to 1 session. The correction came again in 1,")
    assert page.inner_text(".history del") == "Always run make lint before committing."

    page.keyboard.type(" nowhere")
    assert "Nothing found" in page.inner_text("main")
    page.keyboard.press("Escape")
    assert page.inner_text("h1") == "Overview"
    page.keyboard.type("convention")
    assert page.locator(".record").count() == 0
    for key in ("Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    assert "No quote" in page.inner_text(".entry:nth-child(2) .record")


def test_an_entry_shows_its_guards(wiki, cli, open_report):
    (id,) = wiki.learn(LINT)
    cli("guard", "add", id, "--before", "commit", "--command", "make lint")
    page = open_report()
    page.keyboard.type("/lint")
    assert "Guard (remind): a commit before make lint has passed. Fired 0 times." in page.inner_text("main")


def test_an_empty_project_says_so_in_every_view(wiki, open_report):
    page = open_report()
    titles = ["Nothing to plot", "No repeats", "Nothing spent", "No learnings yet"]
    assert page.locator(".empty strong").all_inner_texts() == titles
    hints = {"review": "Nothing waits", "graph": "No links yet", "past": "None yet", "entry/%": "Not here"}
    for address, hint in hints.items():
        assert hint in visit(page, address)


def test_long_lists_and_busy_nodes_are_drawn_a_part_at_a_time(wiki, open_report):
    with open_store(wiki.project) as store, store.learnings.change("import"):
        for number in range(120):
            store.learnings.save(Learning(make_id(str(number)), "fact", f"Fact {number} on app.py", SAID_AT))
    page = open_report()
    visit(page, "page/wiki_general")
    assert len(statements(page)) == 50
    for _ in range(2):
        page.click(".more")
    assert len(set(statements(page))) == 120 and page.is_hidden(".more")
    assert "109 more links" in visit(page, "graph")


def test_spend_is_plotted_from_the_ledger(wiki, open_report, home):
    used = ledger.Usage(calls=1, input_tokens=1000, output_tokens=200, cost=0.25)
    for root in (wiki.root, home / "another"):
        ledger.settle(home, ledger.reserve(home, root, "extract", Settings(), used), used, "ok")
    spend = open_report().locator(".plot").last
    assert spend.locator(".caption").inner_text() == "$0.25 for 1 call, 1,200 tokens"
    assert spend.locator(".scale span").all_inner_texts() == ["$0.40", "$0.20", "$0.00"]
    assert float(spend.locator(".bar").last.get_attribute("height")) == 62.5


def test_the_demos_report_links_a_reversal_in_the_graph_and_has_a_dark_side(cli, open_report, tmp_path):
    assert str(tmp_path / "demo.html") in cli("demo", "--report", "demo.html")
    page = open_report(tmp_path / "demo.html")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    page.click("nav >> text=Graph")
    page.click(".node >> text=Use requests, not httpx.")
    assert page.inner_text(".relations") == "This learning supersedes Use httpx, not requests."
