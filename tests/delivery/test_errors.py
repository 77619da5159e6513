"""An error that comes back is answered by its cause."""

import json
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from compile_wiki.core.project import Project
from compile_wiki.delivery.recall import FILE as RECALL_FILE
from compile_wiki.hook.shared.snapshot import Snapshot
from compile_wiki.pipeline import publish
from compile_wiki.store import open_store
from support.hooks import fire
from support.models import item
from support.transcripts import Session

UNCHECKED = "a.go:10:2: Error return value is not checked (errcheck)"
UNWRAPPED = "a.go:20:9: error returned from external package is unwrapped (wrapcheck)"
ELSEWHERE = "b/c.go:7:1: Error return value of `os.Remove` is not checked (errcheck)"
CHECKED = "if err := f.Close(); err != nil { return err }"
WRAPPED = 'return fmt.Errorf("load: %w", err)'
NAMES = count()
NO_YAML = "ModuleNotFoundError: No module named 'yaml'"


@pytest.fixture(autouse=True)
def registered(repo, init):
    init()


def edit(session, line, old, new, file="a.go"):
    """An edit of one line, with the patch that the client records."""
    call, path = f"toolu_{session.id[:8]}_{session.count}", str(Path(session.cwd, file))
    given = {"file_path": path, "old_string": old, "new_string": new}
    session.add("assistant", [{"type": "tool_use", "id": call, "name": "Edit", "input": given}])
    hunk = {"oldStart": line - 1, "lines": [" {", f"-{old}", *(f"+{part}" for part in new.split("\n")), " }"]}
    result = {"type": "tool_result", "tool_use_id": call, "content": "Updated."}
    return session.add("user", [result], toolUseResult={"structuredPatch": [hunk]})


def linted(repo, *lines):
    return Session(repo, str(next(NAMES))).user("Go.").fail("make lint", "\n".join(lines))


def failed(command, output, session="next"):
    fields = {"session_id": session, "tool_input": {"command": command}, "error": f"Exit code 1\n{output}"}
    return fire("PostToolUseFailure", fields).context


def passed(command, output):
    fields = {"session_id": "next", "tool_name": "Bash", "tool_input": {"command": command}}
    return fire("PostToolUse", fields | {"tool_response": {"stdout": output, "stderr": ""}}).context


def started(session="next"):
    return fire("SessionStart", {"session_id": session}).context


def test_each_rule_of_a_report_gets_its_own_fix_in_any_file_and_by_any_command(repo, cli):
    session = linted(repo, UNCHECKED, UNWRAPPED)
    edit(session, 10, "f.Close()", CHECKED.replace("{ ", "{\n"))
    cli("run")  # The open findings wait in the cursor.
    edit(session, 21, "return err", WRAPPED).bash("make lint", "0 issues.")
    cli("run")
    told = failed("golangci-lint run ./b", ELSEWHERE)
    assert CHECKED in told and WRAPPED not in told
    both = failed("make check", f"x.go:1:1: too long (lll)\n{UNWRAPPED}\n{ELSEWHERE}", session="other")
    assert CHECKED in both and WRAPPED in both
    assert failed("make lint", "a.go:10:2: too long (lll)", session="third") == ""
    assert CHECKED not in started("fourth")


def test_edits_with_no_recorded_place_are_told_apart_by_their_files(repo, cli):
    session = linted(repo, UNWRAPPED, ELSEWHERE).edit("a.go", "return err", WRAPPED)
    session.edit("b/c.go", "f.Close()", CHECKED).bash("make lint")
    cli("run")
    told = failed("make lint", UNCHECKED)
    assert CHECKED in told and "Errorf" not in told


def test_a_rule_that_was_silenced_gets_no_fix_and_its_neighbour_does(repo, cli):
    session = linted(repo, UNCHECKED, UNWRAPPED)
    edit(session, 10, "f.Close()", "f.Close() //nolint:errcheck")
    edit(session, 20, "return err", WRAPPED).bash("make lint")
    cli("run")
    told = failed("make lint", f"{UNCHECKED}\n{UNWRAPPED}")
    assert WRAPPED in told and "nolint" not in told


SPOILERS = {
    "the settings change": lambda session: edit(session, 3, "- errcheck", "- lll", file=".golangci.yml"),
    "the line changes again": lambda session: edit(session, 10, CHECKED, "defer f.Close() //nolint"),
    "the rule is still broken": lambda session: session.fail("make lint", f"{UNWRAPPED}\n{UNCHECKED}"),
    "a stash": lambda session: session.bash("git stash"),
    "an unknown step": lambda session: session.bash("rm -rf .cache"),
    "a protest": lambda session: session.bash("make lint").user("No, don't do that."),
}


@pytest.mark.slow
@pytest.mark.parametrize("spoiler", SPOILERS)
def test_an_edit_that_may_not_be_what_satisfied_the_rule_is_not_told(repo, cli, spoiler):
    session = edit(linted(repo, UNCHECKED), 10, "f.Close()", CHECKED)
    SPOILERS[spoiler](session).bash("make lint")
    cli("run")
    assert failed("make lint", ELSEWHERE) == ""


def test_a_forgotten_example_stays_away(repo, cli):
    for _ in range(2):
        edit(linted(repo, UNCHECKED), 10, "f.Close()", CHECKED).bash("make lint")
        cli("run")
        for learning in cli("list", "--json"):
            assert learning["fix"] == f"Edit a.go (`f.Close()` to `{CHECKED}`)."
            cli("forget", learning["id"])
    assert len(cli("list", "--all", "--json")) == 1
    assert failed("make lint", ELSEWHERE) == ""


@pytest.fixture
def yaml_was_missing(repo, cli):
    Session(repo).user("Go.").fail("pytest", NO_YAML).bash("uv sync").bash("pytest", "3 passed")
    cli("run")


@pytest.mark.usefixtures("yaml_was_missing")
def test_a_fix_comes_with_its_error_though_the_start_named_it_and_another_error_is_first():
    assert "uv sync" in started()
    assert "uv sync" in failed("./build.sh", f"error: no cache\n{NO_YAML}")


@pytest.mark.usefixtures("yaml_was_missing")
@pytest.mark.slow
@pytest.mark.usefixtures("yaml_was_missing")
def test_remembering_a_rule_leaves_errors_and_handoffs_as_a_full_publish_would(repo, home, cli):
    project = Project.at(repo, home)

    def published():
        with closing(sqlite3.connect(project.folder / RECALL_FILE)) as db:
            errors = db.execute("SELECT * FROM errors").fetchall()
        return errors, Snapshot(str(project.folder)).data["handoffs"]

    cli("remember", "Indent with tabs.")
    errors, handoffs = published()
    with open_store(project) as store:
        publish.refresh(project, store)
    assert errors and handoffs and (errors, handoffs) == published()


@pytest.mark.usefixtures("yaml_was_missing")
def test_a_failure_behind_a_pipe_is_answered_and_printed_text_is_not():
    for command in ("cat ci.log", "grep Error ci.log | tail", "docker logs web 2>&1 | tail", "./report.sh"):
        assert passed(command, NO_YAML) == ""
    assert passed("cat ci.log; pytest | tail -3", NO_YAML) == ""
    assert passed("pytest | tail -3", "3 passed") == ""
    assert "uv sync" in passed("cd api && python seed.py 2>&1 | tail -3", NO_YAML)


def test_a_quoted_command_line_is_not_offered_for_another_command(repo, cli):
    command, error = "./fetch.sh items?page=2", "zsh: no matches found: items?page=2"
    Session(repo).user("Go.").fail(command, error).bash("./fetch.sh 'items?page=2'", "[]")
    cli("run")
    assert failed("ls *.log", "zsh: no matches found: *.log") == ""
    assert "'items?page=2'" in failed(command, error)


def test_a_models_pitfall_answers_the_cause_that_it_is_about(repo, cli, provider):
    said = "The linter wants errors from other packages wrapped."
    session = linted(repo, UNCHECKED, UNWRAPPED).fail("git show --no-stat", "fatal: unknown option --no-stat")
    session.add("assistant", [{"type": "text", "text": said}])
    provider.items = [
        item(said, "wrapcheck rejects bare errors from other packages.", "pitfall", fix="Wrap them with %w."),
        item(
            "fatal: unknown option", "git prints no stat unless asked, and has no option for that.", "pitfall"
        ),
    ]
    cli("run", "--yes", "--provider", "anthropic")
    assert failed("make lint", ELSEWHERE) == ""
    assert "Wrap them with %w. (unconfirmed)" in failed("make lint", UNWRAPPED.replace("a.go", "z.go"))
    assert "no option" in failed("git diff HEAD --no-stat", "error: invalid option: --no-stat")


def test_an_error_of_three_sessions_becomes_a_lesson_that_can_be_forgotten(repo, cli):
    def stumble():
        linted(repo, UNCHECKED).fail("gh pr diff 7 --stat", "unknown flag: --stat")
        cli("run")

    stumble()
    stumble()
    assert started("before") == ""
    stumble()
    context = started()
    assert "follow them as you write: `errcheck`" in context
    assert "Do not pass `--stat` to `gh pr diff`" in context
    assert "Do not pass `--stat`" in failed("gh pr diff 9 --stat", "unknown flag: --stat")
    for learning in cli("list", "--json"):
        cli("forget", learning["id"])
    stumble()
    assert started("after") == ""


def test_a_command_line_that_had_to_change_in_three_sessions_is_told_at_the_start(repo, cli):
    for number in range(3):
        assert "uv run pytest" not in started(f"session-{number}")
        Session(repo, str(number)).user("Go.").fail("pytest", NO_YAML).bash("uv run pytest", "3 passed")
        cli("run")
    assert "uv run pytest" in started()


@pytest.mark.slow
def test_doctor_misses_the_hook_on_bash_until_init_adds_it(cli, init, user_home):
    path = user_home / ".claude" / "settings.json"
    path.write_text(path.read_text().replace("NotebookEdit|Bash|PowerShell", "NotebookEdit"))
    assert "No hook is registered for PostToolUse on Bash" in cli("doctor")
    init()
    (group,) = json.loads(path.read_text())["hooks"]["PostToolUse"]
    assert "Bash" in group["matcher"] and "No hook is registered" not in cli("doctor")
