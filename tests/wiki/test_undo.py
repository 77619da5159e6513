import pytest

from support.wiki import LINT, SECRETS, git

OLD, NEW = "Use httpx, not requests.", "Use requests, not httpx."
LATER = "2026-04-01T10:00:00Z"


@pytest.fixture(params=["undo", "git revert"])
def take_back(request, wiki):
    if request.param == "undo":
        return lambda: wiki.cli("undo")
    return lambda: git(wiki.project.wiki, "revert", "--no-edit", "HEAD")


@pytest.mark.slow
def test_what_a_compile_superseded_is_active_again_and_its_own_entries_stay_away(wiki, take_back):
    wiki.hear(OLD)
    before, learning = wiki.files(), wiki.active()[OLD]
    wiki.hear(NEW, at=LATER)
    assert set(wiki.active()) == {NEW}
    take_back()
    wiki.cli("run", "--redo")
    assert (wiki.files(), wiki.active()) == (before, {OLD: learning})
    assert NEW not in wiki.cli("context")


def test_a_page_that_the_compile_began_goes_without_complaint(wiki, take_back):
    wiki.learn(LINT, SECRETS, topic="git")
    before = wiki.files()
    wiki.learn("Squash on merge.", topic="git")
    take_back()
    assert "restored" not in wiki.cli("run")
    assert wiki.files() == before
    assert {learning["topic"] for learning in wiki.active().values()} == {"git"}


@pytest.mark.slow
def test_the_sightings_that_it_added_go_too(wiki, take_back):
    wiki.hear(LINT)
    before = wiki.active()
    wiki.session(LATER).user(LINT).user(SECRETS)
    wiki.cli("run")
    take_back()
    assert wiki.active() == before


def test_undo_goes_back_a_pass_at_a_time_and_keeps_what_a_person_did_since(wiki):
    wiki.hear(OLD)
    wiki.session().user(LINT).user(SECRETS)
    wiki.cli("run")
    wiki.replace("make lint", "make check")
    assert "Kept" in wiki.cli("undo")
    assert set(wiki.active()) == {OLD, LINT.replace("lint", "check")}
    wiki.cli("undo")
    assert "Nothing" in wiki.cli("undo")
    assert set(wiki.active()) == {LINT.replace("lint", "check")}


def test_the_agent_cannot_undo(wiki, monkeypatch):
    wiki.hear(OLD)
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "Only a person" in wiki.cli("undo", status=1)
