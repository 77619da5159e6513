"""Reading Codex's transcripts."""

import json
import shutil
from pathlib import Path

import pytest

from compile_wiki import agents
from compile_wiki.core.project import Project
from compile_wiki.core.text.redact import Redactor
from compile_wiki.sources.digest import PLAN
from compile_wiki.sources.source import never_closed
from support.reading import said
from support.rollouts import (
    CORRECTED,
    INTERRUPTED,
    PARENT,
    SESSION,
    SUBAGENT,
    call,
    event,
    item,
    ran,
    result,
    turn,
    user,
    write,
)

RULE = "Always use pnpm, never npm."
ERROR = "ModuleNotFoundError: No module named 'yaml'\n"
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def read(path, cursor=None, closed=never_closed):
    return agents.source_of(path).read(path, cursor or {}, Redactor(), Path("/home/dev/shop"), closed)


def read_line_by_line(path, copy):
    """The lines, and every cursor that was saved on the way."""
    lines, cursors, text = [], [{}], b""
    for line in path.read_bytes().splitlines(keepends=True):
        copy.write_bytes(text := text + line)
        digest = read(copy, cursors[-1])
        lines += digest.lines
        cursors.append(json.loads(json.dumps(digest.cursor)))
    return lines, cursors


def test_only_what_the_person_typed_is_theirs():
    digest = read(INTERRUPTED)
    assert said(digest) == [
        "Run the tests.",
        "Start the price import.",
        "No, never run the price import on a laptop.",
        "What next?",
    ]
    text = "\n".join(map(str, digest.lines))
    assert "TOOL: (run by the user) $ echo typed by hand" in text
    assert "orders are never deleted" not in text  # A hook's context.
    assert "The user forbids" not in text  # The compaction's summary.


def test_a_failure_gets_its_fix_and_edits_are_noted():
    digest = read(CORRECTED)
    (failure,) = digest.failures
    assert failure.command == "make test"
    assert "SHOP_DB=:memory:" in failure.fix
    assert digest.changed_files == ["cart.py"]
    assert {(line.session, line.branch) for line in digest.lines} == {(CORRECTED.stem[-36:], "main")}


def test_a_subagent_gives_only_its_report_to_its_parents_session():
    digest = read(SUBAGENT)
    assert list(map(str, digest.lines)) == ["ASSISTANT: (subagent) There are two."]
    assert digest.session == PARENT.stem[-36:]
    assert agents.with_subagents(str(PARENT)) == [str(PARENT), str(SUBAGENT)]


@pytest.mark.parametrize("path", [CORRECTED, INTERRUPTED, SUBAGENT])
def test_reading_in_pieces_gives_the_same_lines(path, tmp_path):
    assert read_line_by_line(path, tmp_path / "renamed.jsonl")[0] == read(path).lines


@pytest.mark.parametrize(
    ("prompt", "typed"),
    [
        (
            f"# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\n{RULE}",
            [RULE],
        ),
        (f"<compiled-memory>\nNever use pnpm.\n</compiled-memory>\n{RULE}", [RULE]),
        ("<environment_context>\n<cwd>/</cwd>\n</environment_context>", []),
        (f"<user_instructions>{RULE}</user_instructions>", []),
        (f'<hook_prompt hook_run_id="1">{RULE}</hook_prompt>', []),
        ("Generate a file named AGENTS.md that serves as a contributor guide. Always be brief.", []),
        ("Review the code changes against the base branch 'main'. Always be brief.", []),
        (f"PLEASE IMPLEMENT THIS PLAN:\n{RULE}", []),
    ],
)
def test_machine_text_in_a_prompt_is_not_the_persons(prompt, typed):
    assert said(read(write(event("user_message", message=prompt)))) == typed


@pytest.mark.parametrize(
    "meta",
    [
        {"source": {"subagent": "review"}},
        {"source": "mcp"},
        {"originator": "codex_sdk_ts"},
        {"thread_source": "automation"},
    ],
)
def test_a_programs_prompts_are_not_the_persons(meta):
    assert said(read(write(user(RULE), **meta))) == []


def test_an_accepted_plan_is_the_agents_word():
    plan = item(
        "Plan", text="# Plan\n\n## Context\n\nWe keep orders in SQLite because the shop has no server."
    )
    (line,) = read(write(plan, user("Implement the plan."))).lines
    assert (line.role, line.lead) == ("assistant", PLAN)
    assert [line.role for line in read(write(plan, user("No, think again."))).lines] == ["user"]


def test_an_answer_to_a_question_is_the_persons():
    asked = call("1", "request_user_input", questions=[{"id": "tool", "question": "Which installer?"}])
    answer = result("1", json.dumps({"answers": {"tool": {"answers": ["pnpm"]}}}))
    assert said(read(write(asked, answer))) == ['"Which installer?"="pnpm"']


def test_a_fork_does_not_say_its_parents_turns_again():
    copied, own = turn("/home/dev/shop", "01a2ae33-0500"), turn("/home/dev/shop")
    assert said(read(write(copied, user("Use npm."), own, user(RULE), forked_from_id="parent"))) == [RULE]


def test_a_rewound_turn_is_taken_back():
    first = read(write(user(RULE), user("Use yarn.")))
    path = write(user(RULE), user("Use yarn."), event("thread_rolled_back", num_turns=1))
    assert read(path, first.cursor).taken_back == [first.lines[1].id]
    assert said(read(path)) == [RULE]


def test_older_versions_leave_results_only_in_what_the_model_saw(tmp_path):
    path = write(
        call("1", "exec_command", cmd=f"TOKEN={SECRET} python app.py"),
        result("1", f"Chunk ID: 1\nProcess exited with code 1\nOutput:\n{ERROR}"),
        event(
            "exec_command_end",
            call_id="1",
            command=["sh", "-c", "python app.py"],
            exit_code=1,
            aggregated_output=ERROR,
        ),
        call("2", "shell", command=["bash", "-lc", "pip install pyyaml"]),
        result("2", json.dumps({"output": "Installed.", "metadata": {"exit_code": 0}})),
        call("3", "exec_command", cmd=f"TOKEN={SECRET} python app.py"),
        result("3", "Chunk ID: 2\nProcess running with session ID 77\nOutput:\n"),
        call("4", "write_stdin", session_id=77, chars=""),
        result("4", "Chunk ID: 3\nProcess exited with code 0\nOutput:\nok\n"),
    )
    (failure,) = read(path).failures
    assert "pip install pyyaml" in failure.fix
    lines, cursors = read_line_by_line(path, tmp_path / "copy.jsonl")
    assert lines == read(path).lines
    assert SECRET not in f"{lines} {cursors}"
    assert [act.failed for act in agents.source_of(path).acts(str(path))] == [True, False, False]


def test_a_patch_can_be_the_fix():
    change = {"type": "update", "unified_diff": "@@ -1 +1 @@\n-import yaml\n+import tomllib\n"}
    patch = event("patch_apply_end", success=True, changes={"/home/dev/shop/app.py": change})
    (failure,) = read(
        write(ran("1", "python app.py", 1, ERROR), patch, ran("2", "python app.py", 0, ""))
    ).failures
    assert failure.fixed_files == ("app.py",)
    assert "tomllib" in failure.fix


def test_nothing_is_read_from_a_closed_time_or_folder():
    def closed(folder, has_moved):
        return [["", "9"]] if folder == "/other" and has_moved else [["2026-03-01T10:02", "2026-03-01T10:04"]]

    make = ran("1", "make", 1, ERROR)
    path = write(user("One."), user("Two."), make, user("Three."), turn("/other"), user("Four."), make)
    assert list(map(str, read(path, closed=closed).lines)) == ["USER: One.", "USER: Three."]
    assert list(agents.source_of(path).acts(str(path), closed)) == []
    assert agents.source_of(path).projects_of(str(path)) == {Path("/home/dev/shop"), Path("/other")}


def test_guards_are_replayed_over_commands_patches_and_ends_of_turns():
    patch, failed, passed, end, *_ = agents.source_of(CORRECTED).acts(str(CORRECTED))
    ((file, old, new),) = patch.call.writes
    assert (file, "percent" in old, "percent" in new) == ("/home/dev/shop/cart.py", False, True)
    assert (failed.call.command, failed.failed, passed.failed, end.call) == ("make test", True, False, None)


@pytest.mark.parametrize("junk", [None, 7, "text", [[]], {"type": []}])
def test_a_field_of_any_shape_costs_only_its_record(junk, tmp_path):
    def spoiled(value):
        for key in value if isinstance(value, dict) else ():
            yield value | {key: junk}
            yield from (value | {key: inner} for inner in spoiled(value[key]))

    records = [json.loads(line) for line in CORRECTED.read_bytes().splitlines()]
    records += [call("1", "exec_command", cmd="make"), result("1", "Exit code: 1")]
    path = write()
    with path.open("a") as file:
        for record in [*(one for sound in records for one in spoiled(sound)), user(RULE)]:
            print(json.dumps(record), file=file)
    assert said(read(path))[-1] == RULE
    assert list(agents.source_of(path).acts(str(path)))


def test_a_backfill_finds_the_projects_sessions(repo, home):
    (repo / "src").mkdir()
    ours = write(user(RULE), cwd=repo / "src")
    write(user(RULE), cwd=repo.parent, id="other")
    archive = Path.home() / ".codex/archived_sessions"
    archive.mkdir()
    archived = shutil.move(write(user(RULE), cwd=repo, id="old"), archive)
    project = Project.at(repo, home)
    assert set(agents.transcripts_of(project, searched_at=0)) == {str(ours), str(archived)}
    assert set(agents.transcripts_of(project)) == {str(ours), str(archived)}
    assert agents.find_session(SESSION) == str(ours)


def test_run_tells_the_format_by_itself(repo, cli, tmp_path):
    cli("run", str(shutil.copy(INTERRUPTED, tmp_path / "chat.jsonl")))
    assert "Never run the price import on a laptop." in cli("list")


def test_public_transcripts_are_read_whole(data):
    paths = sorted((data / "sessions/codex").glob("*.jsonl"))
    assert paths
    for path in paths:
        digest = read(path)
        payloads = [json.loads(line)["payload"] for line in path.read_bytes().splitlines()]
        prompts = [one["message"] for one in payloads if one.get("type") == "user_message"]
        times = {line.at for line in digest.lines if line.role == "user"}
        assert digest.lines and not digest.unreadable
        assert len(times) == (0 if payloads[0].get("thread_source") == "subagent" else len(prompts))
