import json
import re

import pytest

from compile_wiki.store import open_store
from support.models import item
from support.provider import Status
from support.transcripts import Session

ASKED = ["did you update the changelog for this?", "and what about the changelog entry?"]
REMARKS = ["Update the changelog with each change.", "Add a changelog entry with each change."]
RULE = "Add a changelog entry with every change, unasked."
BOTH, PNPM = "Use npm for installs and Node 20 for builds.", "Use pnpm for installs."
SIZE, TTL = "Keep the page cache under 64 MB.", "Keep pages in the cache for 30 seconds."
MERGED = "Keep the page cache under 64 MB, and keep pages in it for 30 seconds."


def id_of(text, request):
    return re.search(rf"(?m)^(\w+) \[.*\] {re.escape(text)}", request.text)[1]


def answer(provider, type, texts, **fields):
    """Have reflection ask for one operation on the notes with these words. Other words are taken as ids."""

    def reply(request):
        ids = [id_of(text, request) if " " in text else text for text in texts]
        return {"operations": [{"type": type, "ids": ids, **fields}]}

    provider.replies["reflect"] = reply


def hear(wiki, *messages, **options):
    session = wiki.session(at=f"2026-03-{wiki.sessions + 1:02}T10:00:00Z")
    for message in messages:
        session.user(message).assistant("Understood.")
    return wiki.cli("run", "--json", **options)


@pytest.fixture
def provider(provider):
    provider.remarks = [{"quote": q, "statement": s} for q, s in zip(ASKED, REMARKS, strict=True)]
    provider.items = [item(text) for text in (BOTH, PNPM, SIZE, TTL)]
    provider.relations[PNPM, BOTH] = "supersedes"
    return provider


@pytest.fixture
def rule(wiki, provider):
    answer(provider, "generalise", REMARKS, statement=RULE, topic="docs")
    hear(wiki, ASKED[0])
    assert (wiki.active(), provider.asked("reflect")) == ({}, [])
    hear(wiki, ASKED[1])
    return wiki.active()[RULE]


def test_a_question_from_two_sessions_becomes_one_rule_with_both_quotes(wiki, provider, rule):
    assert (rule["trust"], rule["topic"], len(wiki.commits())) == ("user", "docs", 1)
    assert [seen["quote"] for seen in wiki.get(rule["id"], "evidence")] == ASKED
    assert RULE in wiki.cli("context")
    assert wiki.cli("run", "--json")["calls"] == 0


def test_a_remark_is_never_delivered(wiki, provider):
    hear(wiki, ASKED[0])
    for command in (["context"], ["list", "--all"], ["search", "changelog"]):
        assert REMARKS[0] not in str(wiki.cli(*command))


def test_a_request_said_twice_in_one_session_is_no_rule(wiki, provider):
    provider.items.append(item("The changelog is sorted by change."))
    hear(wiki, "The changelog is sorted by change.")
    answer(provider, "generalise", REMARKS, statement=RULE)
    assert hear(wiki, *ASKED)["dropped"]
    assert RULE not in wiki.active()


def test_a_repeat_in_other_words_is_counted(wiki, provider, rule):
    provider.remarks.append({"quote": "no changelog again?", "statement": "Write the changelog entry."})
    answer(provider, "confirm", [RULE, "Write the changelog entry."])
    hear(wiki, "no changelog again?")
    assert len(wiki.get(rule["id"], "evidence")) == 3


@pytest.mark.slow
def test_a_rejected_rule_is_shown_and_not_made_again(wiki, provider, rule):
    wiki.cli("forget", rule["id"])
    again = ["Put each change in the changelog.", "Note every change in the changelog."]
    provider.remarks = [{"quote": text, "statement": text} for text in again]
    del provider.replies["reflect"]
    hear(wiki, again[0])
    answer(provider, "generalise", again, statement=RULE)
    hear(wiki, again[1])
    assert re.search(rf"rejected.*\] {RULE}", provider.asked("reflect")[-1].text)
    assert wiki.active() == {}


def test_reversing_one_clause_keeps_the_other_and_undo_takes_it_back(wiki, provider):
    amended = BOTH.replace("npm", "pnpm")
    answer(provider, "amend", [BOTH, PNPM], statement=amended)
    hear(wiki, BOTH)
    id = wiki.active()[BOTH]["id"]
    hear(wiki, PNPM)
    assert {text: one["id"] for text, one in wiki.active().items()} == {amended: id}
    wiki.cli("undo")
    assert list(wiki.active()) == [BOTH]


def test_a_merged_entry_stays_whole_when_one_part_is_said_again(wiki, provider):
    answer(provider, "merge", [SIZE, TTL], statement=MERGED)
    hear(wiki, SIZE)
    hear(wiki, TTL)
    del provider.replies["reflect"]
    hear(wiki, TTL)
    assert list(wiki.active()) == [MERGED]
    assert len(wiki.get(wiki.active()[MERGED]["id"], "evidence")) == 3


def test_undo_takes_a_merge_back(wiki, provider):
    answer(provider, "merge", [SIZE, TTL], statement=MERGED)
    hear(wiki, SIZE)
    hear(wiki, TTL)
    wiki.cli("undo")
    assert list(wiki.active()) == [SIZE]


def test_a_finished_tasks_entry_expires(wiki, provider):
    answer(provider, "expire", [SIZE], why="The cache was replaced.")
    hear(wiki, SIZE)
    hear(wiki, TTL)
    assert list(wiki.active()) == [TTL]


def test_a_reflection_that_was_cut_off_goes_on_without_new_input(wiki, provider):
    hear(wiki, ASKED[0])
    provider.replies["reflect"] = Status(401)
    hear(wiki, ASKED[1], status=1)
    answer(provider, "generalise", REMARKS, statement=RULE)
    assert wiki.cli("run", "--json")["error"] is None
    assert (list(wiki.active()), len(provider.asked("extract"))) == ([RULE], 2)


def test_a_purge_erases_the_remarks_behind_a_rule(wiki, rule):
    wiki.cli("forget", rule["id"], "--purge", "--yes")
    assert b"changelog" not in wiki.project.store_path.read_bytes()


def test_remarks_survive_export_and_import(wiki, provider, tmp_path):
    hear(wiki, ASKED[0])
    (tmp_path / "export.jsonl").write_text(wiki.cli("export"))
    with open_store(wiki.project) as store:
        (remark,) = store.remarks.all()
        store.remarks.remove(remark)
    wiki.cli("import", str(tmp_path / "export.jsonl"))
    with open_store(wiki.project) as store:
        assert store.remarks.all() == [remark]


def test_the_instruction_files_are_shown_redacted(wiki, provider):
    (wiki.root / "CLAUDE.md").write_text(
        "- Add a changelog entry for each change, with API_TOKEN=Ab3dEf9hIj\n"
    )
    hear(wiki, ASKED[0])
    hear(wiki, ASKED[1])
    assert "for each change, with API_TOKEN=[redacted]" in provider.asked("reflect")[0].text


def test_an_instruction_file_that_one_agent_does_not_load_is_not_shown(wiki, provider, init):
    """An entry that repeats it could expire, and that agent would then never be told."""
    init("--agent", "claude-code", "--agent", "codex")
    (wiki.root / "CLAUDE.md").write_text("- Add a changelog entry for each change.\n")
    hear(wiki, ASKED[0])
    hear(wiki, ASKED[1])
    assert "The instruction files say" not in provider.asked("reflect")[0].text


def test_a_new_rule_waits_where_review_is_required(wiki, provider, monkeypatch):
    monkeypatch.setenv("COMPILE_WIKI_REVIEW", "required")
    answer(provider, "generalise", REMARKS, statement=RULE, topic="docs")
    hear(wiki, ASKED[0])
    hear(wiki, ASKED[1])
    assert [(one["statement"], one["status"]) for one in wiki.cli("list", "--all", "--json")] == [
        (RULE, "proposed")
    ]


def test_eval_scores_reflection_on_a_folder_of_sessions(provider, cli, tmp_path):
    for number, asked in enumerate(ASKED):
        Session("/home/dev/app", str(number), folder=tmp_path / "cases" / "habit").user(asked)
    label = {"statement": RULE, "must_mention": [["changelog"]], "evidence_quote": ASKED[1]}
    (tmp_path / "cases" / "gold.jsonl").write_text(json.dumps({"transcript": "habit", "learnings": [label]}))
    assert cli("eval", tmp_path / "cases", "--json")["recall"]["count"] == 0
    answer(provider, "generalise", REMARKS, statement=RULE)
    (tmp_path / "reflect.md.j2").write_text("Reflect in my way.")
    report = cli("eval", tmp_path / "cases", "--prompt", tmp_path / "reflect.md.j2", "--json")
    assert report["recall"]["count"] == 1
    assert "Reflect in my way." in provider.asked("reflect")[-1].system


def test_a_rule_that_seemed_to_be_for_one_task_goes_active_when_it_comes_back(wiki, provider):
    first = "For this PR, add a changelog entry with the change."
    provider.items = [item(first, RULE)]
    answer(provider, "confirm", [RULE, REMARKS[1]])
    hear(wiki, first)
    assert not wiki.active()
    hear(wiki, ASKED[1])
    assert list(wiki.active()) == [RULE]


def test_a_change_that_another_has_overtaken_is_not_reported_as_a_bad_one(wiki, provider):
    def merge_twice(request):
        ids = [id_of(SIZE, request), id_of(TTL, request)]
        return {"operations": [{"type": "merge", "ids": ids, "statement": MERGED}] * 2}

    hear(wiki, SIZE)
    provider.replies["reflect"] = merge_twice
    assert hear(wiki, TTL)["dropped"] == {}
    assert list(wiki.active()) == [MERGED]
