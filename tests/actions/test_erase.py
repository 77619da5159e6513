import json
import shutil
import subprocess

import pytest

from support.hooks import fire, payload_of
from support.models import item
from support.provider import Status
from support.wiki import LINT, git

MARK = "zebrafalcon"
RULE = f"Always ask {MARK} before you touch billing."


def holders(wiki, user_home, text):
    """Every file of ours, and every git object, that holds the text."""
    paths = [path for path in user_home.rglob("*") if path.is_file() and path.suffix != ".jsonl"]
    found = [path.name for path in paths if text.encode() in path.read_bytes().lower()]
    if (wiki.project.wiki / ".git").exists():
        objects = ["git", "cat-file", "--batch-all-objects", "--batch"]
        found += ["git"] * (text.encode() in subprocess.check_output(objects, cwd=wiki.project.wiki).lower())
    return found


@pytest.mark.slow
def test_a_purged_text_is_in_no_byte_of_ours_and_is_not_learned_again(embeddings, wiki, provider, user_home):
    provider.items = [item(RULE, why=f"Only {MARK} knows the tax rules."), item(LINT)]
    provider.replies["extract"] = lambda r: provider.extracted(r) | {"handoff": {"goal": f"Please {MARK}."}}
    session = wiki.session().user(RULE).user(LINT).assistant(f"I will ask {MARK}.").edit("billing.py")
    wiki.cli("run")
    id = wiki.active()[RULE]["id"]
    wiki.replace("touch billing", "change billing")
    wiki.cli("remember", "Never deploy on Fridays.")
    git(wiki.project.wiki, "gc", "-q")
    commits = len(wiki.commits())
    assert {"git", "store.db", "recall.db", "handoff.md"} <= set(holders(wiki, user_home, MARK))

    wiki.cli("forget", id, "--purge", "--yes")
    assert holders(wiki, user_home, MARK) == []
    assert len(wiki.commits()) > commits and git(wiki.project.wiki, "status", "--porcelain") == ""

    provider.replies.clear()
    shutil.copy(session.path, session.path.with_name("fork.jsonl"))
    wiki.session().user(RULE)
    wiki.cli("run", "--redo")
    assert holders(wiki, user_home, MARK) == []
    assert set(wiki.active()) == {LINT, "Never deploy on Fridays."}


def test_a_purged_fix_takes_its_error_along(wiki, user_home):
    wiki.session().user("Go.").fail("make seed", "KeyError: 'DB_URL'").bash(f"DB_URL={MARK} make seed")
    wiki.cli("run")
    (learning,) = wiki.active().values()
    wiki.cli("forget", learning["id"], "--purge", "--yes")
    wiki.cli("run", "--redo")
    assert holders(wiki, user_home, MARK) == []


def test_purge_asks_first(wiki):
    (id,) = wiki.learn(RULE)
    wiki.cli("forget", id, "--purge", input="n\n")
    assert RULE in wiki.active()


@pytest.mark.slow
def test_a_purged_project_leaves_nothing_but_the_agents_own_memory(wiki, provider, init, user_home, tmp_path):
    provider.items = [item(RULE)]
    wiki.cli("remember", "--project", tmp_path / "guard", LINT)
    init()
    wiki.hear(RULE)
    index = wiki.project.wiki / "MEMORY.md"
    index.write_text("- [Mine](mine.md) — a note\n" + index.read_text())
    wiki.cli("uninstall", "--purge", "--yes")
    assert holders(wiki, user_home, MARK) == holders(wiki, user_home, str(wiki.root).lower()) == []
    assert wiki.files() == {"MEMORY.md": "- [Mine](mine.md) — a note\n".encode()}
    assert LINT in wiki.cli("list", "--project", tmp_path / "guard")
    wiki.cli("run")
    assert wiki.active() == {}


def test_a_session_that_was_off_stays_out_of_backfills_and_so_do_its_forks_lines(wiki, init, user_home):
    init()
    session = wiki.session().user(RULE).fail("make", f"Error: no {MARK}").edit("Makefile").bash("make")
    fire("SessionStart", payload_of(session), env={"COMPILE_WIKI_OFF": "1"})
    lines = [{**json.loads(line), "sessionId": "fork"} for line in session.path.read_text().splitlines()]
    session.path.with_name("fork.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    for flags in ([], ["--redo"], [session.path]):
        wiki.cli("run", *flags)
    assert wiki.active() == {} and holders(wiki, user_home, MARK) == []


def test_a_redo_does_not_bring_a_purged_fix_back_through_a_fork(wiki, user_home):
    session = wiki.session().user("Go.").fail("make seed", "KeyError: 'DB_URL'")
    session.bash(f"DB_URL={MARK} make seed")
    wiki.cli("run", shutil.copy(session.path, session.path.with_name("fork.jsonl")))
    (learning,) = wiki.active().values()
    wiki.cli("forget", learning["id"], "--purge", "--yes")
    wiki.cli("run", "--redo")
    assert holders(wiki, user_home, MARK) == []


def test_a_purged_text_that_was_still_queued_does_not_become_a_learning(wiki, provider):
    (id,) = wiki.learn(RULE)
    provider.items = [item(RULE), item("Always ask before you touch billing code.")]
    provider.replies["judge"] = Status(401)
    wiki.session().user(RULE).user(provider.items[1]["quote"])
    wiki.cli("run", status=1)
    wiki.cli("forget", id, "--purge", "--yes")
    provider.replies.clear()
    wiki.cli("run")
    assert list(wiki.active()) == [provider.items[1]["statement"]]
