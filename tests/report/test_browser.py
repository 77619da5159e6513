from urllib.parse import quote

from compile_wiki.core.config import Settings
from compile_wiki.core.learning import Evidence, Learning, make_id
from compile_wiki.llm import spending
from compile_wiki.store import open_store
from compile_wiki.store.failures import PastError
from compile_wiki.store.pages import Summary
from support.hooks import wait_until
from support.models import article, item
from support.report import statements, visit
from support.wiki import LINT, SAID_AT, SECRETS, TABS

HOSTILE = (
    "</script><script>window.ran=1</script><!--<script> \"'><img src=x onerror=window.ran=1>"
    "</title></svg><iframe srcdoc=x></iframe>]]>&lt;$script javascript:window.ran=1 " + "long" * 60
)


def test_hostile_text_stays_text_and_fits_a_narrow_screen_in_every_view(wiki, open_report):
    with open_store(wiki.project) as store:
        store.pages.save_summary("general", Summary(HOSTILE, HOSTILE))
        store.failures.save(PastError("1", "e", "e", HOSTILE, HOSTILE, SAID_AT, "s", HOSTILE, "", [HOSTILE]))
        store.learnings.add_evidence(
            make_id(HOSTILE), Evidence("1", HOSTILE, "user", SAID_AT, HOSTILE, HOSTILE)
        )
        store.failures.save(PastError("2", "e", "e", HOSTILE, HOSTILE, SAID_AT, "t"))
    relations = [{"type": "depends_on", "target": f"`{HOSTILE}` too"}]
    [id] = wiki.learn(HOSTILE, why=HOSTILE, fix=HOSTILE, files=[HOSTILE], relations=relations)
    wiki.learn(f"{HOSTILE} waits", status="proposed", note=HOSTILE, replaces=id)
    wiki.learn(f"{HOSTILE} went", status="retired")
    wiki.cli("guard", "add", id, "--command", "make clean")
    page = open_report()
    page.set_viewport_size({"width": 375, "height": 700})

    def check(text):
        assert HOSTILE in text
        assert page.locator("img, iframe, [onerror], a:not([href^='#'])").count() == 0
        assert page.evaluate("[window.ran, document.scripts.length]") == [None, 2]
        assert page.evaluate("document.documentElement.scrollWidth") <= 375

    views = ["overview", "page/wiki_general", "review", "past", "repeats", "guards", "graph", "graph/error:e"]
    for address in (*views, f"graph/learning:{id}", f"graph/file:{quote(HOSTILE, safe='')}"):
        check(visit(page, address))
    page.fill("#search", "<img onerror=window.ran")
    assert page.locator("section h2").all_inner_texts()[:4] == [
        *("Files · 1", "Entries · 3", "Articles · 1", "Errors · 1")
    ]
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
    assert page.locator("mark").all_inner_texts() == ["broke", "twice"]
    assert page.inner_text(".outcome").startswith("Delivered to 1 session. The correction came again in 1,")
    assert page.inner_text(".history del") == "Always run make lint before committing."

    page.keyboard.type(' "nowhere"')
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
    hints |= {"repeats": "No repeats", "guards": "No guards yet", "search/x": "Nothing found"}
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
    assert "112 more links" in visit(page, "graph")


def test_spend_is_plotted_from_the_ledger(wiki, open_report, home):
    used = spending.Usage(calls=1, input_tokens=1000, output_tokens=200, cost=0.25)
    for root in (wiki.root, home / "another"):
        spending.settle(home, spending.reserve(home, root, "extract", Settings(), used), used, "ok")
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
    while page.is_visible(".diagram .more"):
        page.click(".diagram .more")
    page.click(".node >> text=Use requests, not httpx.")
    assert page.inner_text(".relations") == "This learning supersedes Use httpx, not requests."


def test_an_accepted_proposal_has_the_local_day_on_which_it_was_said_and_names_what_it_replaced(
    wiki, cli, open_report
):
    wiki.hear("Always use httpx for HTTP calls.", at="2026-03-01T20:00:00Z")
    [old] = (entry["id"] for entry in wiki.active().values())
    [new] = wiki.learn("Call other services with requests.", status="proposed", replaces=old)
    with open_store(wiki.project) as store:
        at = "2026-03-05T03:00:00.000Z"  # The evening before, where the browser is.
        store.learnings.add_evidence(new, Evidence("1", "requests, please", "user", at, "s"))
    cli("review", "--keep", new)
    page = open_report()
    visit(page, f"entry/{new}")
    assert "general · Mar 4, 2026" in page.inner_text(".facts")
    assert "You · Mar 4, 2026" in page.inner_text("figcaption")
    assert page.inner_text(".detail") == "Replaced Always use httpx for HTTP calls."
    page.click(".record a >> text=Always use httpx")
    page.wait_for_selector(".facts >> text=superseded")
    assert "Mar 1, 2026" in page.inner_text(".facts")


def test_the_plots_count_in_local_days(wiki, open_report):
    for at in ("2026-03-02T03:00:00Z", "2026-03-05T03:00:00Z"):
        wiki.hear(LINT, at=at)
    page = open_report()
    for plot, first_row in enumerate(["Mar 1, 2026\t1", "Mar 4, 2026\t1\t0"]):
        page.locator(".numbers summary").nth(plot).click()
        assert page.locator(".numbers").nth(plot).locator("tr").nth(1).inner_text() == first_row


def test_a_quote_loses_the_stars_of_bold_and_keeps_all_others(wiki, open_report):
    quotes = {
        "**Bug:** it **really `fails`** now": "Bug: it really fails now",
        "Root cause:** the cache": "Root cause: the cache",
        "and so **Never do": "and so Never do",
        "`**kept**` in src/**/*.py or docs/**": "**kept** in src/**/*.py or docs/**",
        "f(**args, **more) is 2**8 or 3**2": "f(**args, **more) is 2**8 or 3**2",
    }
    [id] = wiki.learn(LINT)
    with open_store(wiki.project) as store:
        for line, text in enumerate(quotes):
            store.learnings.add_evidence(id, Evidence(str(line), text, "user", SAID_AT, "s"))
    page = open_report()
    visit(page, f"entry/{id}")
    assert page.locator("blockquote").all_inner_texts() == list(quotes.values())
    assert page.locator("blockquote strong").all_inner_texts() == ["Bug:", "really fails"]


def test_a_repeat_shows_the_line_that_already_says_it_without_stars(wiki, repo, open_report):
    (repo / "CLAUDE.md").write_text("- **Always run make lint** before committing src/**.\n")
    for day in ("02", "05"):
        wiki.hear(LINT, at=f"2026-03-{day}T20:00:00Z")
    page = open_report()
    visit(page, "repeats")
    page.click(".entry summary")
    assert "Always run make lint before committing src/**." in page.inner_text(".record")


def test_a_phone_shows_on_which_side_the_navigation_goes_on(wiki, open_report):
    wiki.learn(LINT)
    page = open_report()

    def wait_for_arrows(*sides):
        arrows = """sides => ["before", "after"].every(side => sides.includes(side) ===
            (getComputedStyle(document.querySelector("#navigation"), "::" + side).content !== "none"))"""
        wait_until(lambda: page.evaluate(arrows, list(sides)), seconds=10)

    wait_for_arrows()
    page.set_viewport_size({"width": 375, "height": 700})
    wait_for_arrows("after")
    page.evaluate("document.querySelector('nav').scrollLeft = 50")
    wait_for_arrows("before", "after")
    visit(page, "page/wiki_general")
    wait_for_arrows("before")


def test_a_file_is_listed_once_and_a_log_prefix_not_at_all(wiki, cli, open_report):
    session = wiki.session().user("Go.").fail("go vet ./...", "shop/cart_test.go:3:2: undefined: total")
    for test in ("TestTax", "TestTill"):
        logged = f"--- FAIL: {test} (0.00s)\n    hooks.go:40: Hook failed\n    cart_test.go:9: got 1, want 2"
        session.fail("go test ./...", logged)
    cli("run")
    page = open_report()
    visit(page, "graph")
    assert page.locator(".file-row").all_inner_texts() == ["shop/cart_test.go\n3 failures"]


def test_a_file_shows_its_own_links_first_and_others_are_found_by_name(wiki, cli, open_report):
    session = wiki.session().user("Go.")
    for number in range(30):
        session.fail("go vet ./...", f"shop/part{number}.go:1:1: undefined: name{'x' * number}")
    output = "shop/part1.go:1:1: undefined: price\nshop/cart.go:3:2: undefined: total"
    session.fail("go build ./...", output)
    cli("run")
    wiki.learn("Totals in cart.go are whole cents.")
    page = open_report()
    visit(page, "graph")
    page.fill(".filter", "CART")
    assert page.locator(".file-row").all_inner_texts() == ["shop/cart.go\n1 failure · 1 entry"]
    page.click(".file-row")
    page.wait_for_selector("h1 >> text=shop/cart.go")
    assert statements(page) == ["Totals in cart.go are whole cents.", "shop/cart.go:3:2: undefined: total"]
    assert page.locator(".statement").last.bounding_box()["y"] < page.viewport_size["height"]
    assert page.locator(".node.file").count() == 1
    page.fill(".filter", "part29")
    assert page.inner_text(".file-row span") == "shop/part29.go"


def test_a_files_picture_has_its_own_line_of_each_error_and_room_for_its_entries(wiki, cli, open_report):
    session = wiki.session().user("Go.")
    for number in range(15):
        name = "x" * (number + 1)
        lines = [f"shop/{file}.go:3:2: undefined: {name}" for file in ("tax", "cart", "till")]
        session.fail("go build ./...", "\n".join(lines))
    cli("run")
    wiki.learn("Totals in cart.go are whole cents.")
    page = open_report()
    assert "¦" not in visit(page, "graph")
    visit(page, f"graph/file:{quote('shop/cart.go', safe='')}")
    assert page.inner_text(".node.learning span") == "Totals in cart.go are whole cents."
    assert {text.partition(":")[0] for text in page.locator(".node.error span").all_inner_texts()} == {
        "shop/cart.go"
    }
    page.locator(".node.error").first.click()
    page.wait_for_selector("h1 >> text=Around this error")
    assert "¦" not in page.inner_text("main")


def test_an_article_cites_its_entries_and_is_found_by_its_words(wiki, cli, provider, open_report):
    provider.items = [item(LINT), item(TABS), item(SECRETS)]
    provider.replies["article"] = article
    wiki.hear(f"{LINT} {TABS} {SECRETS}")
    page = open_report()
    page.click(".pages a:has-text('Article · 3 entries')")
    assert "Note: Indent shell scripts with tabs.[" in page.inner_text("article")
    page.click(f"article a[title='{TABS}']")
    page.wait_for_selector("h1 >> text=Entry")
    assert statements(page) == [TABS]
    page.fill("#search", '"note: indent"')
    assert page.locator("section h2").all_inner_texts() == ["Articles · 1"]
