import json

import pytest

from compile_wiki.hook.shared.signature import signature
from support.reading import CLIENT, ROOT, read
from support.transcripts import Session

ERROR = "ModuleNotFoundError: No module named 'yaml'"


@pytest.fixture
def session():
    return Session(ROOT)


def fixes(session):
    return [failure.fix for failure in read(session.path).failures if failure.fix]


def test_a_pass_with_the_variable_that_the_error_named_is_its_fix():
    digest = read(CLIENT / "fix-then-correction.jsonl")
    (failure,) = digest.failures
    assert failure.fix == "Run `SHOP_DB_URL=sqlite:///:memory: python3 -m unittest -q`."
    assert (failure.error, failure.files) == ("KeyError: 'SHOP_DB_URL'", ("test_pricing.py",))
    assert not failure.routine
    assert [line.id for line in digest.lines if line.verified] == [failure.id]


@pytest.mark.parametrize(
    ("failed", "passed"),
    [
        ("pytest -q", "uv run pytest -q"),
        ("npm test", "pnpm run test"),
        ("python seed.py", "python3 seed.py"),
        ("npm install", "npm install --legacy-peer-deps"),
        ("go vet ./...", "cd server && go vet ./..."),
        ("make seed", "pip install pyyaml && make seed"),
    ],
)
def test_an_equivalent_command_that_passes_is_the_fix(session, failed, passed):
    assert fixes(session.fail(failed, ERROR).bash(f"{passed} 2>&1 | tail -5")) == [f"Run `{passed}`."]


def test_the_fix_lists_what_changed_and_not_what_was_looked_at(session):
    session.fail("make seed", ERROR).bash("ls -la && git status").bash("uv add pyyaml")
    session.edit("seed.py", "import yml", "import yaml").bash("make seed")
    assert fixes(session) == ["Run `uv add pyyaml`, then edit seed.py (`import yml` to `import yaml`)."]


def test_a_change_that_did_not_help_is_not_part_of_the_fix(session):
    session.fail("make seed", ERROR).bash("uv add yaml").fail("make seed", ERROR)
    assert fixes(session.bash("uv add pyyaml").bash("make seed")) == ["Run `uv add pyyaml`."]


def test_each_error_of_one_command_gets_its_own_fix(session):
    session.fail("make seed", ERROR).bash("uv add pyyaml").fail("make seed", "error: no such table: orders")
    session.bash("make migrate").bash("make seed")
    assert fixes(session) == ["Run `uv add pyyaml`.", "Run `make migrate`."]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest tests/a.py", "3 passed"),
        ("pytest tests/b.py", "3 passed"),
        ("uv run pytest tests/a.py || true", "1 failed"),
    ],
)
def test_a_flake_another_command_or_a_hidden_failure_is_no_fix(session, command, output):
    (failure,) = read(session.fail("pytest tests/a.py", ERROR).bash(command, output).path).failures
    assert failure.fix == ""
    assert failure.signature == signature("pytest tests/a.py", f"Exit code 1\n{ERROR}") != ""


def test_a_command_sent_to_the_background_has_not_passed(session):
    session.fail("pytest", ERROR).tool("Bash", "Started", command="uv run pytest", run_in_background=True)
    assert fixes(session) == []


@pytest.mark.parametrize(("file", "routine"), [("shop/cart.py", True), ("pyproject.toml", False)])
def test_red_to_green_is_routine_unless_the_setup_changed(session, file, routine):
    session.fail("pytest", "FAILED tests/test_cart.py::test_total - assert 1 == 2").edit(file).bash(
        "pytest -v"
    )
    (failure,) = read(session.path).failures
    assert (failure.routine, failure.fixed_files) == (routine, (file,))


def test_harmless_exits_and_calls_that_never_ran_are_not_failures(session):
    session.fail("grep -r TODO . | head", "grep: x: No such file or directory").fail("./check.sh", "")
    session.tool("Bash", "<tool_use_error>Sibling tool call errored</tool_use_error>", True, command="make")
    session.tool("Bash", "[Request interrupted by user for tool use]", True, command="make")
    digest = read(session.path)
    assert (digest.failures, digest.lines) == ([], [])


def test_a_fix_in_a_later_reading_returns_as_a_new_verified_line(session):
    first = read(session.fail("make seed", ERROR).bash("uv add pyyaml").path)
    second = read(session.bash("make seed").path, json.loads(json.dumps(first.cursor)))
    (line,), (cured,) = second.lines, second.failures
    assert line.verified
    assert line.id == cured.id != first.failures[0].id == cured.first_id
    assert [cured] == read(session.path).failures


def test_the_cursor_stays_small(session):
    for number in range(300):
        session.fail(f"make target{number} {'x' * 2000}", f"error: no rule {number}")
        session.add("assistant", [{"type": "tool_use", "id": str(number), "name": "Read", "input": {}}])
    assert len(json.dumps(read(session.path).cursor)) < 12_000


def test_a_failure_that_a_pipe_hides_is_one_but_a_log_that_is_read_is_not(session):
    session.bash("cat old.log | tail", ERROR).bash("make seed 2>&1 | tail -5", ERROR).bash("uv add yaml")
    session.bash("make seed 2>&1 | tail -5", ERROR).bash("uv add pyyaml").bash("make seed | tail", "Done")
    assert {(one.command[:9], one.error) for one in read(session.path).failures} == {("make seed", ERROR)}
    assert fixes(session) == ["Run `uv add pyyaml`."]


@pytest.mark.parametrize(
    "commands",
    [
        ["git stash && make lint"],
        ["npm ci", "git -C . stash push -u", "make lint"],
        ["npm ci", "git switch main", "make lint"],
        ["npm ci", "make lint --version"],
        ["npm ci", "make lint --dry-run"],
        ["npm ci", "make lint || true"],
        ["npm ci", "cd ../other && make lint"],
        ["docker ps", "node --version", "make lint"],
    ],
)
def test_a_pass_that_proves_nothing_is_no_fix(session, commands):
    session.fail("make lint", "error: unused variable total")
    for command in commands:
        session.bash(command)
    assert fixes(session) == []


def test_a_pass_on_another_branch_is_no_fix(session):
    session.fail("make seed", ERROR).bash("uv sync")
    session.branch = "release"
    assert fixes(session.bash("make seed")) == []


@pytest.mark.parametrize(
    "hidden", ["git push origin +main", "python -c 'import db; db.drop()'", "export SKIP=1", "make drop-db"]
)
def test_a_step_that_the_fix_leaves_out_still_puts_it_in_doubt(session, hidden):
    (failure,) = read(
        session.fail("make seed", ERROR).bash(hidden).bash("uv sync").bash("make seed").path
    ).failures
    assert failure.doubt


@pytest.mark.parametrize(
    ("message", "objects"),
    [
        ("No, undo that.", True),
        ("We don't use uv on this machine", True),
        ("Nein, so nicht!", True),
        ("no way, that was all? thanks", False),
        ("Never edit billing.py without the invoice tests.", False),
    ],
)
def test_a_protest_in_a_later_reading_puts_the_fix_in_doubt(session, message, objects):
    first = read(session.fail("make seed", ERROR).bash("uv sync").bash("make seed").path)
    later = read(session.user(message).path, json.loads(json.dumps(first.cursor)))
    assert later.protested == [first.failures[0].id] * objects


def test_an_edit_that_only_hid_the_error_behind_another_is_in_doubt(session):
    session.fail("pytest", ERROR).edit("app.py", "import yaml", "import yaml(")
    session.fail("pytest", "SyntaxError: invalid syntax").edit("app.py", "import yaml(", "import json")
    first, second = read(session.bash("pytest", "3 passed").path).failures
    assert first.doubt and not second.doubt
