"""What is dated in the future does not beat a later correction."""

import os
import time
from dataclasses import replace

import pytest

from compile_wiki.core.learning import Learning
from compile_wiki.core.text.dates import timestamp
from compile_wiki.reconcile.redate import redate
from compile_wiki.reconcile.status import supersede
from compile_wiki.store import Store
from compile_wiki.store.handoffs import Handoff

RULE, CORRECTION = "Always squash commits before merging.", "Never squash commits before merging."
FUTURE = "2099-01-01T00:00:00.000Z"


@pytest.mark.slow
@pytest.mark.parametrize("compiled_between", [False, True])
def test_a_session_from_the_future_loses_to_a_later_one(wiki, compiled_between):
    os.utime(wiki.session(FUTURE).user(RULE).path, (2**32, 2**32))
    if compiled_between:
        wiki.cli("run")
    wiki.hear(CORRECTION, at=None)
    assert list(wiki.active()) == [CORRECTION]


@pytest.mark.slow
def test_a_session_from_the_future_keeps_its_own_order(wiki):
    wiki.session(FUTURE).user(RULE).user(CORRECTION)
    wiki.cli("run")
    assert list(wiki.active()) == [CORRECTION]


@pytest.mark.slow
def test_an_export_from_the_future_does_not_undo_a_later_correction(wiki, tmp_path):
    wiki.hear(RULE)
    export = tmp_path / "export.jsonl"
    header, rest = wiki.cli("export").split("\n", 1)
    export.write_text(f"{header}\n{rest.replace('2026-03-01', '2099-03-01')}")
    wiki.hear(CORRECTION, at=None)
    wiki.cli("import", export)
    assert list(wiki.active()) == [CORRECTION]


def test_a_stored_date_is_mended_and_the_correction_that_it_beat_comes_back():
    store = Store()
    rule = Learning("aaaaaaaa", "convention", RULE, FUTURE, trust="user")
    with store.learnings.change("compile"):
        store.learnings.save(rule)
    store.handoffs.save(Handoff("session", FUTURE))
    time.sleep(0.01)
    with store.learnings.change("compile"):
        now = timestamp()
        correction = replace(rule, id="bbbbbbbb", statement=CORRECTION, said_at=now, first_said_at=now)
        supersede(store.learnings, correction, rule)
    redate(store)
    assert [learning.statement for learning in store.learnings.all("active")] == [CORRECTION]
    assert not store.learnings.dated_after(timestamp())
    assert store.handoffs.get("session").at <= timestamp()
