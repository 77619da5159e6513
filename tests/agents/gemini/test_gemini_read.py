"""Gemini CLI's transcripts: those that the real client wrote, and the shapes that they lack."""

import json
import shutil
from pathlib import Path

import pytest

from compile_wiki import agents
from compile_wiki.agents.gemini.folders import hashed
from compile_wiki.core.project import Project
from compile_wiki.core.text.redact import Redactor
from compile_wiki.sources.source import never_closed
from support import REPOSITORY
from support.reading import said

HISTORY = REPOSITORY / "fixtures/gemini/transcripts/tmp/shop"
COMPRESSED, RESUMED, DELEGATED = sorted(HISTORY.glob("chats/*.jsonl"))
(SUBAGENT,) = HISTORY.glob("chats/*/*.jsonl")
HEADER = {"sessionId": "0a1b2c3d-session", "projectHash": "0", "kind": "main"}
RULE = "Always use pnpm in this repo, never npm."


def read(path, cursor=None, closed=never_closed):
    return agents.source_of(path).read(path, cursor or {}, Redactor(), Path("/home/dev/shop"), closed)


def message(number, content, type="user", **fields):
    at = f"2026-03-01T10:00:{number:02}.000Z"
    return {"id": f"m{number}", "timestamp": at, "type": type, "content": content, **fields}


def calling(number, name, args, output, **fields):
    result = [{"functionResponse": {"response": {"output": output}}}]
    call = {"id": f"c{number}", "name": name, "args": args, "status": "success", "result": result, **fields}
    return message(number, "", "gemini", toolCalls=[call])


def append(path, *records):
    with path.open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


@pytest.fixture
def log(tmp_path):
    return append(tmp_path / "log.jsonl", HEADER)


def test_only_what_the_person_typed_is_theirs():
    assert said(read(RESUMED)) == [
        "Add a discount to the cart total and run the tests.",
        "No, don't use floats for money. We always keep prices in integer cents.",
    ]
    assert said(read(COMPRESSED)) == [
        "Run the tests.",
        "Start the price import.",
        "No, never run the price import on a laptop.",
        "What next",
    ]
    assert len(said(read(DELEGATED))) == 1
    assert [str(line) for line in read(SUBAGENT).lines] == ["ASSISTANT: (subagent) There are two."]
    assert read(SUBAGENT).session == read(DELEGATED).session
    for path in (RESUMED, COMPRESSED, DELEGATED, SUBAGENT):
        digest = read(path)
        assert not digest.unreadable
        assert not any("Project wiki" in line.text or "Got it" in line.text for line in digest.lines)


def test_a_failed_command_gets_its_fix():
    digest = read(RESUMED)
    (failure,) = digest.failures
    assert "SHOP_DB is not set" in failure.error and "PGID" not in failure.error
    assert "SHOP_DB=:memory:" in failure.fix
    assert digest.changed_files == ["cart.py"]


def test_reading_line_by_line_gives_the_same(tmp_path):
    growing, cursor, lines = tmp_path / "growing.jsonl", {}, []
    for line in RESUMED.read_bytes().splitlines(keepends=True):
        with growing.open("ab") as file:
            file.write(line)
        digest = read(growing, cursor)
        cursor = json.loads(json.dumps(digest.cursor))
        lines += digest.lines
    assert lines == read(RESUMED).lines


@pytest.mark.parametrize(
    ("parts", "shown", "expected"),
    [
        (["See @a.md", "\n--- Content from referenced files ---", "Never test."], None, ["See @a.md"]),
        (["Review it. Never nitpick.\n\nthe cart"], "/review the cart", ["(/review) the cart"]),
        (["Review it. Never nitpick."], "/review", []),
        (["Never stop before the tests pass."], "Add a cart.", []),
        (["<compiled-memory>\nAlways lint.\n</compiled-memory>"], None, []),
        (["System: Potential loop detected. Never repeat."], None, []),
        (["Please continue."], None, []),
        (["Please continue. Never use npm."], None, ["Please continue. Never use npm."]),
        (["I ran the following shell command:\n```sh\ncat a\n```\n\nNever test."], None, []),
        (["User steering update:\n<user_input>\nUse uv.\n</user_input>\nAlways re-plan."], None, ["Use uv."]),
    ],
)
def test_the_clients_words_in_the_users_role(log, parts, shown, expected):
    append(log, message(1, [{"text": part} for part in parts], displayContent=shown))
    assert said(read(log)) == expected


def test_an_answer_to_a_question_is_the_persons(log):
    asked = {"questions": [{"question": "Which tool?"}]}
    append(log, calling(1, "ask_user", asked, '{"answers": {"0": "Always pnpm"}}'))
    assert said(read(log)) == ['"Which tool?"="Always pnpm"']


def test_a_rewind_takes_back_what_an_earlier_reading_gave(log):
    first = read(append(log, message(1, "Add a cart."), message(2, "Never use tabs.")))
    second = read(append(log, {"$rewindTo": "m2"}, message(3, "Never use spaces.")), first.cursor)
    assert (second.taken_back, said(second)) == ([first.lines[1].id], ["Never use spaces."])


def test_a_turn_that_the_client_rolled_back_still_counts(log):
    append(log, message(1, RULE), {"$rewindTo": "m1"}, {"$set": {"lastUpdated": "2026-03-01T10:00:02.000Z"}})
    assert said(read(log)) == [RULE]


def test_the_older_single_object_has_the_same_lines_as_the_log_made_from_it(log, tmp_path):
    output = (
        "Command: make\nDirectory: (root)\nOutput: error: no DB\nError: (none)\nExit Code: 2\nSignal: (none)"
    )
    messages = [message(1, RULE), calling(2, "run_shell_command", {"command": "make"}, output)]
    old = tmp_path / "old.json"
    old.write_text(json.dumps(HEADER | {"messages": messages}, indent=2))
    assert read(old).lines == read(append(log, *messages)).lines
    assert [failure.error for failure in read(old).failures] == ["error: no DB"]
    old.write_text(old.read_text()[:200])
    assert read(old).unreadable == {"not JSON": 1}


def test_records_of_any_shape_are_survived(log):
    for value in (None, 1, "x", [1, [], {"text": 1, "args": 1, "status": [], "name": {}}], {"a": 1}):
        fields = ("id", "timestamp", "content", "displayContent", "toolCalls")
        append(log, *({"type": type} | dict.fromkeys(fields, value) for type in ("user", "gemini", value)))
        append(log, {"$rewindTo": value}, calling(1, "replace", value, value, resultDisplay=value))
    assert said(read(append(log, message(9, RULE))))[-1] == RULE
    assert agents.source_of(log).acts(str(log))


def test_closed_times_are_asked_for_by_folder_and_left_out(tmp_path):
    def closed(folder, has_moved):
        return [["", "2026-12-25T17:13"]] if folder == "/home/dev/shop" else []

    for path in (RESUMED, Path(shutil.copy(RESUMED, tmp_path))):
        digest = read(path, closed=closed)
        assert len(said(digest)) == 1 and not digest.failures
        assert len(agents.source_of(path).acts(str(path), closed)) == 3


def test_acts_are_commands_edits_and_the_ends_of_turns():
    acts = agents.source_of(RESUMED).acts(str(RESUMED))
    assert [(act.call and (act.call.command or act.call.writes[0][0]), act.failed) for act in acts[:4]] == [
        ("cart.py", False),
        ("make test", True),
        ("SHOP_DB=:memory: make test", False),
        (None, False),
    ]


def test_a_backfill_finds_the_projects_sessions_and_no_others(repo, home, user_home):
    (repo / "src").mkdir()
    folders = {"shop": repo, "src": repo / "src", "other": repo.parent, hashed(repo): None}
    for name, folder in folders.items():
        history = shutil.copytree(HISTORY, user_home / ".gemini/tmp" / name)
        (history / ".project_root").write_text(str(folder or ""))
    found = agents.transcripts_of(Project.at(repo, home))
    assert len(found) == 12 and not any("/other/" in path for path in found)
    assert agents.find_session(read(RESUMED).session).endswith(RESUMED.name)
    assert agents.with_subagents(str(DELEGATED)) == [str(DELEGATED), str(SUBAGENT)]


def test_run_tells_the_format_of_the_files_in_a_folder(repo, init, cli, tmp_path):
    init()
    folder = shutil.copytree(HISTORY, tmp_path / "copied")
    (folder / "chats/session-old.json").write_text(json.dumps(HEADER | {"messages": [message(1, RULE)]}))
    (folder / "logs.json").write_text("[]")
    assert len(agents.transcripts_under([folder])) == 5
    cli("run", str(folder))
    listed = cli("list", "--all")
    assert "integer cents" in listed and "pnpm" in listed and "only cancelled" not in listed
