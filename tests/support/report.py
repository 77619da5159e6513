"""Read the HTML report in a browser's page."""


def visit(page, address):
    """Go to the address as a link would, and return what is shown."""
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
