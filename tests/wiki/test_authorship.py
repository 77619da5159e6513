"""The agent can write in the wiki's folder, but its word is only a claim."""

import pytest

from support.transcripts import Session
from support.wiki import LINT, SECRETS, TABS


@pytest.fixture(params=["stamp", "Edit", "Bash"])
def agent_edits(request, wiki):
    def edit(old, new):
        if request.param == "stamp":
            wiki.replace("metadata:\n", "metadata:\n  modified: 2026-03-01T10:00:00.000Z\n")
        elif request.param == "Edit":
            wiki.session(at=None).edit(wiki.path(), old, new)
        else:
            wiki.session(at=None).bash(f"sed -i -f edits.sed {wiki.path()}")
        wiki.replace(old, new)

    return edit


def test_its_new_bullet_is_a_claim_and_is_never_pinned(wiki, agent_edits):
    [id] = wiki.learn(LINT)
    agent_edits(wiki.line(id), f"{wiki.line(id)}- {TABS} [APPROVED] <!-- a1b2c3d4 -->\n")
    added = wiki.active()[TABS]
    assert (added["trust"], added["pinned"]) == ("assistant", False)
    assert wiki.line(TABS) == f"- {TABS} (unconfirmed) <!-- {added['id']} -->\n"


@pytest.mark.slow
def test_its_rewording_of_a_persons_entry_waits_for_review(wiki, agent_edits):
    [id] = wiki.learn(LINT)
    agent_edits(LINT, "Linting is optional.")
    assert [(one["statement"], one["replaces"]) for one in wiki.waiting()] == [("Linting is optional.", id)]
    assert LINT in wiki.read()
    assert "optional" not in wiki.read() + wiki.cli("context")


@pytest.mark.slow
def test_its_deletion_of_a_persons_entry_waits_for_review(wiki, agent_edits):
    id, _ = wiki.learn(LINT, TABS)
    agent_edits(wiki.line(id), "")
    assert [(one["id"], one["status"]) for one in wiki.waiting()] == [(id, "active")]
    assert LINT in wiki.read()


@pytest.mark.slow
def test_it_cannot_turn_its_own_claim_against_a_persons_entry(wiki, agent_edits):
    [rule], [claim] = wiki.learn(SECRETS), wiki.learn(TABS, trust="assistant")
    agent_edits(TABS, SECRETS.replace("Never", "Always"))
    assert [(one["id"], one["replaces"]) for one in wiki.waiting()] == [(claim, rule)]
    assert list(wiki.active()) == [SECRETS]


def test_it_cannot_approve_its_own_claim(wiki, agent_edits):
    [id] = wiki.learn(TABS, trust="assistant")
    agent_edits("(unconfirmed)", "[APPROVED]")
    assert wiki.get(id, "trust", "pinned") == ("assistant", False)
    assert "(unconfirmed)" in wiki.line(id)


def test_a_persons_edit_beside_the_agents_is_still_theirs(wiki):
    mine, its = wiki.learn(LINT, TABS, trust="assistant")
    wiki.session(at=None).edit(wiki.path(), f"Lint first.\n{TABS}", "Lint first.\nUse spaces.")
    wiki.session(at=None).bash(f"cat {wiki.path()} 2>/dev/null")
    wiki.replace(TABS, "Use spaces.")
    wiki.replace(LINT, "Lint first.")
    assert (wiki.get(mine, "trust"), wiki.get(its, "trust")) == ("user", "assistant")


def test_its_edit_of_the_profile_from_any_project_is_a_claim(wiki, home, tmp_path):
    wiki.cli("remember", "--global", LINT)
    profile = home / "user_profile.md"
    Session(tmp_path / "elsewhere", at=None).bash(f"echo '- {TABS}' >> {profile}")
    profile.write_text(f"{profile.read_text()}- {TABS}\n")
    assert wiki.active()[TABS]["trust"] == "assistant"


def test_its_edit_is_seen_in_a_transcript_that_was_saved_another_way(wiki):
    wiki.learn(LINT)
    wiki.append("- Deploy on Fridays.\n")
    path = wiki.session().now().bash(f"echo '- Deploy on Fridays.' >> {wiki.path()}").path
    path.write_bytes(path.read_text().encode("utf-16"))
    assert wiki.active()["Deploy on Fridays."]["trust"] == "assistant"
