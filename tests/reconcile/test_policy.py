import pytest

from compile_wiki.core.learning import Learning
from compile_wiki.reconcile import policy

MONDAY, TUESDAY, WEDNESDAY = (f"2026-06-0{day}T09:00:00.000Z" for day in (1, 2, 3))


def said(at, trust="user", **fields):
    return Learning("a0000000", "convention", "Use pnpm.", at, trust=trust, **fields)


@pytest.mark.parametrize(
    ("earlier", "later", "outcome"),
    [
        (said(MONDAY), said(TUESDAY), "wins"),
        (said(MONDAY, "assistant"), said(TUESDAY, "observed"), "wins"),
        (said(MONDAY, own_words=True), said(TUESDAY), "wins"),
        (said(MONDAY), said(TUESDAY, "observed"), "waits"),
        (said(MONDAY, "observed"), said(TUESDAY, "assistant"), "waits"),
        (said(MONDAY, "assistant", pinned=True), said(TUESDAY), "waits"),
        (said(MONDAY), said(TUESDAY, status="proposed"), "waits"),
        (said(MONDAY, pinned=True), said(TUESDAY, pinned=True), "both stay"),
        (said(MONDAY, status="proposed"), said(TUESDAY, "assistant"), "both stay"),
    ],
)
def test_what_becomes_of_the_later_of_two_opposites(earlier, later, outcome):
    assert policy.earlier_and_later(earlier, later) == (earlier, later)
    assert policy.earlier_and_later(later, earlier) == (earlier, later)
    assert policy.later_wins(earlier, later) == (outcome == "wins")
    if outcome != "wins":
        assert policy.later_waits(earlier, later) == (outcome == "waits")


@pytest.mark.parametrize(
    ("learning", "agent_may_change", "is_protected", "may_reword"),
    [
        (said(MONDAY, "assistant"), True, False, True),
        (said(MONDAY, "observed"), True, False, True),
        (said(MONDAY, "observed", reviewed=True), False, False, True),
        (said(MONDAY, "observed", pinned=True), False, True, True),
        (said(MONDAY), False, False, True),
        (said(MONDAY, own_words=True), False, True, False),
    ],
)
def test_who_may_change_a_learning(learning, agent_may_change, is_protected, may_reword):
    assert policy.agent_may_change(learning) == agent_may_change
    assert policy.is_protected(learning) == is_protected
    assert policy.may_reword(learning) == may_reword


@pytest.mark.parametrize(
    ("status", "repeat", "comes_back"),
    [
        ("retired", said(WEDNESDAY), True),
        ("retired", said(MONDAY), False),
        ("retired", said(WEDNESDAY, "observed"), False),
        ("archived", said(WEDNESDAY, "observed"), True),
        ("archived", said(WEDNESDAY, "assistant"), False),
    ],
)
def test_what_reopens_a_learning_that_was_closed_on_tuesday(status, repeat, comes_back):
    assert policy.comes_back(said(MONDAY, status=status, closed_at=TUESDAY), repeat, None) == comes_back


@pytest.mark.parametrize(
    ("exported_at", "decided_there", "decided_here", "wins"),
    [
        (TUESDAY, "", "", True),
        (MONDAY, "", "", False),
        (WEDNESDAY, "", TUESDAY, False),
        (MONDAY, WEDNESDAY, TUESDAY, True),
    ],
)
def test_when_an_export_replaces_mondays_learning(exported_at, decided_there, decided_here, wins):
    assert policy.export_wins(said(exported_at), decided_there, said(MONDAY), decided_here) == wins
