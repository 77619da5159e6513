import os
import shutil
from pathlib import Path

import pytest

from support import require

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium = shutil.which("chromium")
    require(bool(chromium), "needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    # Chromium's sandbox does not start as root.
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    # This outlives each test's scrubbed environment, so it gets one of its own.
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("browser"))}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=FLAGS, env=env, chromium_sandbox=not is_root
        )


@pytest.fixture
def open_report(browser, cli):
    """Open the project's report, or a file, seven or eight hours behind UTC.

    A request for anything else, a script's error or a blocked load fails the test.
    """
    page, requests, complaints = browser.new_page(timezone_id="America/Los_Angeles"), [], []
    page.set_default_timeout(10_000)
    page.on("request", lambda request: requests.append(request.url.partition("#")[0]))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))

    def open_it(path=None):
        page.goto(Path(path or cli("report", "--json")["path"]).as_uri())
        return page

    open_it.complaints = complaints
    yield open_it
    page.close()
    assert complaints == []
    assert len(set(requests)) == 1
