import pytest

from support.models import item

BUILDS = ["apples", "bridges", "candles", "dragons", "engines", "forests", "gardens", "harbours"]


@pytest.fixture
def session(wiki, provider):
    """Its eight doubtful fixes fill the queue."""
    session = wiki.session()
    for build in BUILDS:
        session.user(f"Look at {build}.").assistant(f"The {build} build hangs.")
        provider.items.append(item(f"The {build} build hangs.", kind="pitfall", fix=f"Run `rm -rf {build}`."))
    return session


def compiled(wiki, statement):
    wiki.cli("run")
    rows = wiki.cli("list", "--all", "--json")
    assert "rm -rf" not in wiki.cli("context")
    return next((row["status"], row["fix"]) for row in rows if row["statement"] == statement)


def test_a_rule_of_the_users_still_waits(wiki, provider, session):
    session.user("For this PR, keep the lock file.")
    provider.items.append(item("For this PR, keep the lock file.", "Keep the lock file."))
    assert compiled(wiki, "Keep the lock file.") == ("proposed", "")


def test_a_pitfall_is_kept_without_its_doubtful_fix(wiki, provider, session):
    session.assistant("Uploads time out behind the proxy.")
    provider.items.append(item("Uploads time out behind the proxy.", kind="pitfall", fix="Run `rm -rf up`."))
    assert compiled(wiki, "Uploads time out behind the proxy.") == ("active", "")


def test_doubtful_advice_is_archived(wiki, provider, session):
    session.assistant("Always delete the database first.")
    provider.items.append(item("Always delete the database first.", kind="process"))
    assert compiled(wiki, "Always delete the database first.") == ("archived", "")
