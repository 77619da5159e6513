"""What `pause` and `exclude` keep out stays out."""

import time

import pytest

from support.hooks import fire, payload_of
from support.models import item
from support.provider import Status
from support.wiki import LINT, SECRETS, TABS


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pause", "lift"), [("pause", "config unset paused"), ("config set paused true", "resume")]
)
def test_what_is_said_during_a_pause_is_never_read(wiki, provider, pause, lift):
    provider.items = [item(LINT), item(SECRETS), item(TABS)]
    session = wiki.session().user(LINT)
    wiki.cli(*pause.split())
    session.now().user(SECRETS).fail("make", "KeyError: 'PRIVATE_URL'")
    wiki.cli("run")
    wiki.session().now().user(SECRETS)
    time.sleep(0.05)  # A file's time can lag behind the clock.
    wiki.cli(*lift.split())
    session.now().user(TABS).bash("PRIVATE_URL=x make")
    wiki.cli("run")
    wiki.cli("run", "--redo")
    assert set(wiki.active()) == {LINT, TABS}
    assert not any(SECRETS in sent.text or "PRIVATE" in sent.text for sent in provider.requests)


def test_no_command_sends_or_shows_the_queued_work_of_an_excluded_project(wiki, provider):
    provider.items, provider.replies["extract"] = [item(LINT)], Status(401)
    wiki.session().user(LINT)
    wiki.cli("run", status=1)
    provider.replies.clear()
    provider.requests.clear()
    wiki.cli("config", "set", "exclude", wiki.root)
    for command in ("run", "run --dry-run", "list", "context", "search lint", "export", "lint", "report"):
        assert "is excluded" in wiki.cli(*command.split(), status=1)
    assert provider.requests == []
    wiki.cli("config", "unset", "exclude")
    wiki.cli("run")
    assert list(wiki.active()) == [LINT]


@pytest.mark.slow
@pytest.mark.parametrize("noticed_by", ["hook", "run"])
def test_a_pause_made_in_the_settings_file_is_kept_out_of_a_backfill(wiki, init, home, noticed_by):
    init("--yes")
    settings = home / "config.toml"
    unpaused = settings.read_text()
    session = wiki.session().user(LINT)
    settings.write_text(f"paused = true\n{unpaused}")
    session.now().user(SECRETS)
    if noticed_by == "hook":
        fire("Stop", payload_of(session))
    else:
        wiki.cli("run")
    time.sleep(0.05)  # A file's time can lag behind the clock.
    settings.write_text(unpaused)
    wiki.cli("run", "--redo")
    assert set(wiki.active()) == {LINT}
