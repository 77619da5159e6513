import json
import os
import shutil

import pytest

from compile_wiki.store import open_store
from support.models import article, item
from support.provider import Status

MONEY = """---
name: Money is cents
description: Rule: prices are integers: never floats
type: feedback
---

Store every price as integer cents. See [[rounding]].

**Why:** A float once turned 19.99 into 19.98.

**How to apply:** Convert with `to_cents()` at the edge.
"""
TWO_RULES = """---
name: deploys
metadata:
  type: project
---
Staging deploys go out from the `next` branch.
**Why:** Main is frozen on Fridays.

The invoice worker listens on port 7411.
**Why:** The proxy took 7410.
"""
CENTS = "Store every price as integer cents. Convert with `to_cents()` at the edge."
STAGING = "Staging deploys go out from the `next` branch."
INDEX = (
    "# Memory\n\n- [Money](money.md) — cents\n- [Deploys](deploys.md) — where\n- Support is at help desk B.\n"
)


def folder_with(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.md").write_bytes(text.encode())
    return folder


@pytest.fixture
def memories(tmp_path):
    return folder_with(tmp_path / "memory", money=MONEY, deploys=TWO_RULES, MEMORY=INDEX)


def outcomes(report):
    return {file["file"]: file["outcome"] for file in report["files"]}


def test_a_memory_folder_becomes_entries_with_their_reasons_in_one_commit(wiki, cli, memories):
    (memories / "photo.png").write_bytes(b"\x89PNG")
    (memories / "old.md").write_bytes(b"caf\xe9 au lait")
    report = cli("import", memories, "--json")
    assert {text: (one["trust"], one["why"]) for text, one in wiki.active().items()} == {
        CENTS: ("user", "A float once turned 19.99 into 19.98."),
        STAGING: ("assistant", "Main is frozen on Fridays."),
        "The invoice worker listens on port 7411.": ("assistant", "The proxy took 7410."),
        "Support is at help desk B.": ("assistant", ""),
    }
    skipped = {file["file"]: file["reason"] for file in report["files"] if file["outcome"] == "skipped"}
    assert skipped.keys() == {"old.md", "photo.png"}
    assert "old.md:1 is not UTF-8" in skipped["old.md"]
    assert "[[rounding]]" in wiki.get(wiki.active()[CENTS]["id"], "evidence")[0]["quote"]
    assert wiki.commits() == ["Import: 4 added"]

    before = wiki.files()
    assert outcomes(cli("import", memories, "--json"))["money.md"] == "known"
    assert (wiki.files(), len(wiki.commits())) == (before, 1)


def test_an_import_that_was_undone_can_be_made_again(wiki, cli, memories):
    cli("import", memories)
    cli("undo")
    assert not wiki.active()
    cli("import", memories)
    assert len(wiki.active()) == 4


def test_a_claude_md_is_the_users_words_and_is_never_moved(wiki, cli, repo):
    text = (
        "# Shop\n\n@docs/more.md\n\n## Commands\n\n"
        "```bash\n# unit tests\nmake test\nmake seed  # demo data\n```\n\n"
        "## Frontend\n\n- **Never** edit `dist/` by hand\n"
        "- Match src/**/*.ts and __init__.py\n  - not vendored\n"
        "\n<!-- a note\nto self -->\n"
    )
    cli("import", folder_with(repo, CLAUDE=text) / "CLAUDE.md", "--archive")
    assert {statement: one["trust"] for statement, one in wiki.active().items()} == {
        "Commands — `make test` (unit tests); `make seed` (demo data).": "user",
        "Frontend — Never edit `dist/` by hand.": "user",
        "Frontend — Match src/**/*.ts and __init__.py: not vendored.": "user",
    }
    assert (repo / "CLAUDE.md").read_text() == text


def test_the_agents_import_gains_no_trust_until_a_person_repeats_it(wiki, cli, memories, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    cli("import", memories)
    assert {one["trust"] for one in wiki.active().values()} == {"assistant"}
    monkeypatch.delenv("CLAUDECODE")
    cli("import", memories)
    assert wiki.active()[CENTS]["trust"] == "user"


def test_required_review_holds_the_entries_and_their_files(wiki, cli, memories, monkeypatch):
    monkeypatch.setenv("COMPILE_WIKI_REVIEW", "required")
    assert len(cli("import", memories, "--archive", "--json")["waiting"]) == 4
    assert not wiki.active()
    assert (memories / "money.md").exists()


def test_a_fresh_looking_file_neither_revives_nor_overrules_a_persons_word(wiki, cli, repo):
    cli("remember", "Use pnpm, not npm.")
    cli("forget", cli("remember", "Squash every merge.", "--json")["id"])
    path = folder_with(repo, CLAUDE="- Use npm.\n- Squash every merge.\n") / "CLAUDE.md"
    os.utime(path, (4e9, 4e9))
    cli("import", path)
    assert list(wiki.active()) == ["Use pnpm, not npm."]
    assert [one["statement"] for one in wiki.waiting()] == ["Use npm."]


def test_secrets_and_purged_statements_stay_out(wiki, cli, memories):
    secret = "ghp_" + "a1B2" * 9
    folder_with(memories, token=f"The bot signs in with {secret} on CI.")
    with open_store(wiki.project) as store:
        store.erased.add(CENTS)
    assert outcomes(cli("import", memories, "--json"))["money.md"] == "skipped"
    exported = cli("export")
    assert "The bot signs in" in exported and secret not in exported and "to_cents" not in exported


def test_archiving_our_own_folder_moves_the_originals_and_only_their_lines(wiki, cli):
    own = folder_with(wiki.project.wiki, money=MONEY, deploys=TWO_RULES, MEMORY=INDEX.replace("\n", "\r\n"))
    wiki.learn("Indent with tabs.")
    folder_with(own / "archive", money="An earlier one.")
    report = cli("import", own, "--archive", "--json")
    assert outcomes(report)["wiki_general.md"] == "skipped"
    assert len(wiki.active()) == 5
    assert {path.name: path.read_text() for path in (own / "archive").iterdir()} == {
        "money.md": "An earlier one.",
        "money-2.md": MONEY,
        "deploys.md": TWO_RULES,
    }
    index = (own / "MEMORY.md").read_bytes()
    assert index.startswith(b"# Memory\r\n\r\n- Support is at help desk B.\r\n") and b"wiki_general" in index


def test_a_model_must_quote_and_the_rules_take_a_file_that_it_fails(wiki, cli, memories, provider):
    entries = [item("every price as integer cents", "Prices are integer cents."), item("not in any file")]
    provider.replies["import"] = {"entries": entries}
    cli("import", memories)
    active = wiki.active()
    assert active["Prices are integer cents."]["trust"] == "user"
    assert STAGING in active and CENTS not in active and len(active) == 4
    asked = len(provider.requests)
    assert cli("import", memories, "--json")["imported"] == []
    assert len(provider.requests) == asked


@pytest.mark.parametrize("is_refused", [False, True])
def test_a_long_imported_page_gets_its_head_at_once_or_at_the_next_run(
    wiki, cli, provider, tmp_path, is_refused
):
    rules = [f"Mock the {name} service." for name in ("billing", "mail", "search", "login", "image")]
    provider.replies["import"] = {"entries": [item(rule, topic="testing") for rule in rules]}
    provider.replies["article"] = Status(401) if is_refused else article
    cli("import", folder_with(tmp_path / "notes", mocks="\n\n".join(rules)))
    assert len(wiki.active()) == 5 and len(wiki.commits()) == 1
    if is_refused:
        provider.replies["article"] = article
        cli("run")
    assert f"Note: {rules[0]}" in wiki.read("testing")


def coin_a_topic_per_entry(request):
    quotes = [" ".join(note.split()[at : at + 8]) for note in request.text.split("\n\n") for at in (4, 12)]
    return {"entries": [item(quote, topic=f"t{abs(hash(quote))}") for quote in quotes]}


@pytest.mark.parametrize("name", ["recommendarr", "xray"])
@pytest.mark.parametrize("with_model", [False, True])
def test_real_folders_fill_at_most_eight_pages(wiki, cli, data, tmp_path, request, name, with_model):
    if with_model:
        request.getfixturevalue("provider").replies["import"] = coin_a_topic_per_entry
        request.getfixturevalue("monkeypatch").setenv("COMPILE_WIKI_REQUEST_TOKENS", "8000")
    folder = shutil.copytree(data / "sessions" / "memory-dirs" / name, tmp_path / name)
    found = outcomes(cli("import", folder, "--json", "--yes"))
    assert found.keys() == {path.name for path in folder.iterdir()}
    assert {outcome for file, outcome in found.items() if file != "MEMORY.md"} == {"imported"}
    assert 2 <= len(list(wiki.project.wiki.glob("wiki_*.md"))) <= 8


def log(path, *rows):
    with path.open("a") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def memory(value, ts="2026-03-01", key="queue_port", **fields):
    return {"ts": ts, "type": "fact", "key": key, "value": value, **fields}


def test_a_later_line_of_a_log_replaces_the_earlier_one_of_its_key(wiki, cli, tmp_path):
    path = log(
        tmp_path / "m.jsonl", {"_schema": "memory"}, memory("1"), memory(2, context="Moved", importance=1)
    )
    cli("import", path)
    assert wiki.get(wiki.active()["Queue port: 2"]["id"], "why", "importance") == ("Moved", 5)
    for value, day in (("3", "2026-03-02"), ("2", "2026-03-03")):
        cli("import", log(path, memory(value, day)))
        assert list(wiki.active()) == [f"Queue port: {value}"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (memory("x", "03/04/2026"), "'03/04/2026' can be read as more than one date"),
        (memory("x", "soon"), "'soon' is not a date"),
        (memory("x", importance=7), "the importance '7' is not a number from 0 to 1"),
        (memory(None), "there is no `value`"),
    ],
)
def test_a_bad_line_of_a_log_is_named_and_nothing_is_imported(wiki, cli, tmp_path, row, message):
    assert f"m.jsonl:2: {message}" in cli("import", log(tmp_path / "m.jsonl", memory("1"), row), status=1)
    assert not wiki.active()


def test_a_transcript_is_sent_to_the_right_command(wiki, cli):
    assert "Give those to `compile-wiki run`" in cli("import", wiki.session().user("Hello.").path, status=1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_memory_saved_on_windows_or_pasted_from_a_terminal_reads_the_same(wiki, cli, tmp_path, encoding):
    text = MONEY.replace("integer cents", "\x1b[32minteger\x1b[0m cents").replace("\n", "\r\n")
    (tmp_path / "money.MD").write_bytes(text.encode(encoding))
    cli("import", tmp_path / "money.MD")
    assert wiki.active()[CENTS]["trust"] == "user"
