import json
import shutil

import pytest

from compile_wiki.core.learning import Evidence, Remark
from compile_wiki.core.text.dates import timestamp
from compile_wiki.exchange.records import VERSION
from compile_wiki.store import open_store
from compile_wiki.store.failures import PastError
from compile_wiki.store.handoffs import Handoff
from compile_wiki.store.pages import Summary
from support.wiki import LINT, SAID_AT, SECRETS, TABS, Wiki


@pytest.fixture
def other(cli, tmp_path):
    (tmp_path / "moved").mkdir()
    return Wiki(
        lambda *args, **options: cli(*args, "--project", tmp_path / "moved", **options), tmp_path / "moved"
    )


@pytest.fixture
def export(tmp_path):
    def write(wiki, *args):
        path = tmp_path / "export.jsonl"
        path.write_text(wiki.cli("export", *args))
        return path

    return write


@pytest.mark.slow
def test_an_export_restores_everything_on_another_machine(wiki, cli, other, export, tmp_path, monkeypatch):
    lint, secrets, _ = wiki.learn(LINT, SECRETS, TABS, topic="tooling")
    wiki.hear("From now on, always use pnpm, not npm.")
    cli("pin", lint)
    cli("forget", secrets)
    wiki.replace("with tabs", "with four spaces", "tooling")
    wiki.append("\n## Our notes\n\nAsk in the channel first.\n", "tooling")
    with open_store(wiki.project) as store:
        store.failures.save(
            PastError("l", "e1234567", "s", "make", "No rule", SAID_AT, "one", "Add it.", "f")
        )
        store.handoffs.save(Handoff("one", SAID_AT, goal="Ship", files=["a.py"]))
        store.pages.save_summary("tooling", Summary("Tools", "We lint.", [], [lint]))
        store.deliveries.add(lint, "one", SAID_AT)
        store.erased.add("Something private.")
    cli("remember", "Answer briefly.")
    path, listed, pages = export(wiki), cli("list", "--all", "--json"), wiki.files()
    kinds = {json.loads(line).get("record") for line in path.read_text().splitlines()}
    assert kinds == {None, "learning", "error", "handoff", "summary", "page", "delivery", "erased"}

    monkeypatch.setenv("COMPILE_WIKI_HOME", str(tmp_path / "other home"))
    other.cli("import", path)
    assert other.cli("export") == path.read_text()
    assert other.cli("list", "--all", "--json") == listed
    assert other.files() == pages and "Ask in the channel first." in other.read("tooling")
    assert other.cli("import", path, "--json")["imported"] == []
    assert len(other.commits()) == 1


@pytest.mark.parametrize(
    ("origin", "seen", "version"), [("session", [], 1), ("session", ["0123abcd"], 2), ("commit", [], 2)]
)
def test_an_export_has_version_1_only_if_that_can_hold_it(wiki, cli, origin, seen, version):
    [id] = wiki.learn(LINT, topic="tooling", origin=origin)
    with open_store(wiki.project) as store:
        store.pages.save_summary("tooling", Summary("Tools", covers=[id], seen=seen))
    header, *rows = map(json.loads, cli("export").splitlines())
    assert header["version"] == version
    if version == 1:
        assert {name for row in rows for name in row}.isdisjoint({"guards", "sentences", "seen"})


def test_a_remark_dated_in_the_future_is_moved_back(wiki, other, export):
    wiki.learn(LINT)
    future = Evidence("line", "Do we have tests?", "user", "2999-01-01T00:00:00.000Z", "one")
    with open_store(wiki.project) as store:
        store.remarks.add(Remark("r1234567", "Write tests.", future))
    other.cli("import", export(wiki))
    with open_store(other.project) as store:
        assert store.remarks.get("r1234567").evidence.at <= timestamp()


def test_later_decisions_win_in_both_directions(wiki, cli, other, export):
    lint, secrets, tabs = wiki.learn(LINT, SECRETS, TABS)
    cli("pin", lint)
    other.cli("import", export(wiki))
    cli("forget", tabs)
    other.cli("pin", lint, "--off")
    other.cli("forget", secrets)
    assert other.cli("import", export(wiki), "--json")["imported"] == [tabs]
    assert {text: one["pinned"] for text, one in other.active().items()} == {LINT: False}


def test_what_was_retired_purged_or_reversed_here_does_not_come_in_under_another_id(wiki, other, export):
    wiki.learn(LINT, SECRETS, "Use npm.")
    other.cli("remember", "Use pnpm, not npm.")
    other.cli("forget", other.cli("remember", LINT, "--json")["id"])
    with open_store(other.project) as store:
        store.erased.add(SECRETS)
    other.cli("import", export(wiki))
    assert list(other.active()) == ["Use pnpm, not npm."]
    assert SECRETS not in other.cli("export")


def test_an_export_fills_in_what_the_pages_brought_back(wiki, cli, export):
    [id] = wiki.learn(LINT, importance=5)
    path = export(wiki)
    shutil.rmtree(wiki.project.folder)
    cli("import", path)
    assert wiki.get(id, "importance") == 5
    assert cli("export") == path.read_text()


def test_the_agent_cannot_import_a_pin_or_the_users_trust(wiki, other, export, monkeypatch):
    [id] = wiki.learn(LINT, pinned=True)
    monkeypatch.setenv("CLAUDECODE", "1")
    other.cli("import", export(wiki))
    assert other.get(id, "trust", "pinned") == ("assistant", False)


def test_the_profile_moves_with_global(wiki, cli, export, tmp_path, monkeypatch):
    cli("remember", "Answer briefly.", "--global")
    path = export(wiki, "--global")
    monkeypatch.setenv("COMPILE_WIKI_HOME", str(tmp_path / "other home"))
    assert "Add --global" in cli("import", path, status=2)
    cli("import", path, "--global")
    assert "Answer briefly." in (tmp_path / "other home" / "user_profile.md").read_text()


def test_a_bad_field_is_named_and_nothing_is_imported(wiki, other, export):
    wiki.learn(LINT, TABS)
    path = export(wiki)
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    for at, name, value in [
        (0, "version", VERSION + 1),
        (2, "id", "../x"),
        (2, "id", rows[1]["id"]),
        (2, "topic", "../../etc"),
        (2, "said_at", "01/02/2026"),
        (2, "kind", "rumour"),
        (2, "statement", "One.\n# Two"),
        (2, "importance", 9),
        (2, "files", ["/etc/hosts"]),
        (2, "relations", [{"to": "x"}]),
        (2, "colour", "red"),
        (3, "name", "../CLAUDE"),
    ]:
        changed = [*rows[:at], rows[at] | {name: value}, *rows[at + 1 :]]
        path.write_text("\n".join(map(json.dumps, changed)))
        message = other.cli("import", path, status=1)
        assert f"export.jsonl:{at + 1}: " in message and name in message
    assert not other.project.store_path.exists()
