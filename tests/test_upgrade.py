"""Install each release, use it, upgrade it in place to the working tree, and check that nothing is lost.

Only the released surface is used here. What a release offers is found by asking that release.
"""

import json
import shutil
from datetime import date, timedelta
from pathlib import Path

import pytest

from support import REPOSITORY
from support.releases import Venv, build_release, build_working_tree
from support.user import User, expect, run

pytestmark = pytest.mark.slow

RELEASES = ["b398d0d"]  # Add the commit of each release.

RULE = "Always use pnpm in this repo, never npm."
FILE_RULE = "Never edit src/billing.py without running the invoice tests."
PINNED = "Never deploy on Fridays."
RETIRED = "Always squash commits before merging."
PROFILE = "I prefer short answers."
ERROR = "Exit code 1\nModuleNotFoundError: No module named 'yaml'"
FIX = "pip install pyyaml"
# Sessions are recent, so that nothing fades while the test runs.
YESTERDAY = str(date.today() - timedelta(days=1))
# These change whenever a hook delivers a learning.
COUNTERS = ("score", "deliveries")


@pytest.mark.parametrize("release", RELEASES)
def test_an_upgrade_keeps_the_surface_and_all_that_was_stored(release, tmp_path):
    top = tmp_path.resolve()
    venv = Venv(top / "venv")
    venv.install(build_release(release, top / "release"))
    old_surface = surface(User(top / "old surface", venv.bin))
    user = User(top / "user", venv.bin)
    use(user)
    check_recall_hooks(user, "before")
    export = top / "export.jsonl"
    export.write_text(user.cli("export"), encoding="utf-8")
    old_import = imported(User(top / "old import", venv.bin), export)
    old_state, registered = stored(user), registration(user)

    venv.install(build_working_tree(top / "working tree"))

    # The hooks come first, because a user's next session starts before they run any command.
    check_recall_hooks(user, "after")
    expect(RULE, user.search_over_mcp("pnpm"))
    check_whole(old_state, stored(user), "stored")
    check_whole(old_import, imported(User(top / "new import", venv.bin), export), "imported")
    check_compile_hooks(user)
    check_compiles_build_on(old_state, user)
    assert registration(user) == registered

    gone = sorted(old_surface - surface(User(top / "new surface", venv.bin)))
    assert not gone, f"{release} had these, and they are gone:\n" + "\n".join(gone)


@pytest.mark.parametrize("release", RELEASES)
def test_a_teammate_on_a_release_reads_what_the_working_tree_shares(release, tmp_path):
    top = tmp_path.resolve()
    old, new = Venv(top / "old"), Venv(top / "new")
    old.install(build_release(release, top / "release"))
    new.install(build_working_tree(top / "working tree"))
    author, teammate = User(top / "author", new.bin), User(top / "teammate", old.bin)
    statements = [RULE, "コミットの前にテストを実行する。"]
    for statement in statements:
        author.cli("remember", statement, "--kind", "convention")
    added = author.json("share")["added"]
    assert ".claude/knowledge/README.md" in added
    shutil.copytree(author.project / ".claude", teammate.project / ".claude")

    told = [line for line in teammate.cli("context").splitlines() if line.startswith("- [")]
    assert len(told) == len(statements)  # So the README is no entry.
    for statement in statements:
        expect(f"{statement} (team)", "\n".join(told))
    teammate.cli("lint")
    teammate.cli("remember", RULE, "--kind", "convention")
    assert not any(teammate.json("share").values())


def bash(call, command, output, failed=False):
    """The two messages of one shell command."""
    request = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
    return ("assistant", [request]), ("user", [result])


def use(user):
    """Do what a user does in their first days."""
    (user.project / "src").mkdir()
    (user.project / "src/billing.py").write_text("RATE = 1\n")
    user.cli("init", "--yes", "--no-download")
    user.cli("config", "set", "idle_seconds", "1")  # How long the worker waits after a Stop hook.
    user.cli("config", "set", "daily_budget_usd", "2.5", "--here")
    user.cli("config", "unset", "model")
    transcript = user.write_transcript(
        "first",
        ("user", RULE),
        *bash("fails", "pytest", ERROR, failed=True),
        *bash("fixes", FIX, "Successfully installed pyyaml"),
        *bash("passes", "pytest", "3 passed"),
        ("user", FILE_RULE),
        day=YESTERDAY,
    )
    user.cli("run", transcript, "--yes")
    user.cli("pin", user.json("remember", PINNED)["id"])
    user.cli("forget", user.json("remember", RETIRED)["id"], "--yes")
    user.cli("remember", PROFILE, "--global")
    user.cli("share")


def check_recall_hooks(user, session):
    for event in ("SessionStart", "SubagentStart"):
        context = user.fire(event, session_id=f"{session}-{event}", source="startup", agent_id="agent")
        expect(RULE, context)
        expect(PINNED, context)
    prompt = "Should I use pnpm or npm in this repo?"
    expect(RULE, user.fire("UserPromptSubmit", session_id=f"{session}-prompt", prompt=prompt))
    read = {"tool_name": "Read", "tool_input": {"file_path": str(user.project / "src/billing.py")}}
    expect(FILE_RULE, user.fire("PostToolUse", session_id=f"{session}-read", **read))
    failure = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "error": ERROR}
    expect(FIX, user.fire("PostToolUseFailure", session_id=f"{session}-failure", **failure))
    user.wait_for_worker()


def check_compile_hooks(user):
    user.teach("stop", "Never commit directly to the release branch.", event="Stop")
    user.teach("compact", "Always write dates in UTC.", event="PreCompact")
    user.teach("end", "Never log card numbers.", event="SessionEnd")


def check_compiles_build_on(old_state, user):
    """New compiles add to the old learnings and commits, and do not replace them."""
    now = stored(user)
    for name, learning in old_state["learnings"].items():
        check_whole(learning, now["learnings"][name], f"learning {name} after a compile")
    old_commits = old_state["wiki commits"]
    assert now["wiki commits"][: len(old_commits)] == old_commits
    assert len(now["wiki commits"]) > len(old_commits)


def registration(user):
    return user.settings.read_text(), (user.home / ".claude.json").read_text()


def learnings(user):
    """Every learning by its id, with its evidence and history."""
    found = {}
    for listed in user.json("list", "--all"):
        shown = user.json("show", listed["id"])
        found[listed["id"]] = {name: value for name, value in shown.items() if name not in COUNTERS}
    return found


def pages(folder):
    found = {str(path.relative_to(folder)): path.read_text("utf-8") for path in folder.rglob("*.md")}
    assert found, f"{folder} has no pages."
    return found


def stored(user):
    wiki = Path(user.json("status")["wiki"])
    records = [json.loads(line) for line in user.cli("export").splitlines()]
    state = {
        "learnings": learnings(user),
        # The sessions after the upgrade add records of what the hooks delivered to them.
        "export": [record for record in records if not record.get("session", "").startswith("after-")],
        "wiki pages": pages(wiki),
        "wiki commits": run("git", "log", "--reverse", "--format=%H %s", cwd=wiki, env=user.env).splitlines(),
        "settings": user.json("config"),
        "team folder": pages(user.project / ".claude/knowledge"),
    }
    by_statement = {learning["statement"]: learning for learning in state["learnings"].values()}
    assert by_statement[RULE]["evidence"] and by_statement[PINNED]["history"]
    assert by_statement[PINNED]["pinned"] and by_statement[PROFILE]["global"]
    assert by_statement[RETIRED]["status"] != "active"
    return state


def imported(user, export):
    """The learnings and pages that an export gives on a new machine."""
    user.cli("import", export, "--yes")
    found = {learning["id"]: learning for learning in user.json("list", "--all")}
    for learning in found.values():
        del learning["score"]
    assert RULE in [learning["statement"] for learning in found.values()]
    return {"learnings": found, "wiki pages": pages(Path(user.json("status")["wiki"]))}


def check_whole(old, new, where):
    """Fail unless `new` holds all of `old`. A later release may add fields."""
    if isinstance(old, dict):
        for name, value in old.items():
            assert name in new, f"The upgrade lost {where} > {name}."
            check_whole(value, new[name], f"{where} > {name}")
    elif isinstance(old, list):
        assert len(new) == len(old), f"The upgrade changed the length of {where}."
        for number, value in enumerate(old):
            check_whole(value, new[number], f"{where} > {number}")
    else:
        assert new == old, f"The upgrade changed {where}."


def surface(user):
    """All that the installed version offers, as names such as `flag: compile-wiki pin --off`."""
    script = REPOSITORY / "tests/support/describe_release.py"
    names = set(run(user.bin / "python", "-I", script, cwd=user.project, env=user.env).splitlines())
    assert "flag: compile-wiki run --dry-run" in names, "The flags could not be read from --help."
    use(user)
    names |= {f"setting: {name}" for name in user.json("config")}
    for tool in user.ask_mcp("tools/list")["tools"]:
        names.add(f"MCP tool: {tool['name']}")
        for parameter in tool["inputSchema"]["properties"]:
            names.add(f"MCP parameter: {tool['name']}({parameter})")
            if parameter not in tool["inputSchema"].get("required", []):
                names.add(f"MCP parameter: {tool['name']}({parameter}) is optional")
    for label, arguments in json_commands(user).items():
        # `lint` and `doctor` exit with 1 when they find something.
        statuses = (0, 1) if label in ("lint", "doctor") else (0,)
        answer = user.json(*label.split(), *arguments, statuses=statuses)
        names |= {f"--json field of `{label}`: {path}" for path in field_paths(answer)}
    user.wait_for_worker()
    return names


def json_commands(user):
    """Each command and subcommand that has --json, with arguments that give it something to report."""
    ids = {learning["statement"]: learning["id"] for learning in user.json("list", "--all")}
    traceback = 'Exit code 1\n  File "src/billing.py", line 1, in <module>\nKeyError: rate'
    failure = bash("crashes", "python src/billing.py", traceback, failed=True)  # For `graph` to rank.
    transcript = user.write_transcript("second", ("user", "Never log card numbers."), *failure, day=YESTERDAY)
    notes = user.project / "CLAUDE.md"
    notes.write_text("# Notes\n\n- Always run pnpm install before the tests.\n")
    with Path(user.json("status")["wiki"], "MEMORY.md").open("a", encoding="utf-8") as index:
        index.write("- [A broken link, for `lint` to find](gone.md)\n")
    prompt = user.json("prompts", "list")[0]["name"]
    return {
        "run --dry-run": [transcript],
        "run": [transcript, "--yes"],
        "status": [],
        "review": [],
        "diff": [],
        "remember": ["Always write dates in UTC."],
        "forget": [ids[PINNED], "--yes"],
        "restore": [ids[PINNED]],
        "pin": [ids[RULE]],
        "mine": [notes],
        "search": ["pnpm"],
        "list": [],
        "show": [ids[RULE]],
        "context": [],
        "lint": [],
        "graph": [],
        "report": [],
        "share": [],
        "import": [notes, "--yes"],
        "undo": [],
        "doctor": [],
        "eval": [],
        "config list": [],
        "config get": ["provider"],
        "prompts list": [],
        "prompts show": [prompt],
        "prompts diff": [prompt],
    }


def field_paths(value, path=""):
    """The path of every field in a JSON value, such as `.evidence[].quote`."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield f"{path}.{name}"
            yield from field_paths(inner, f"{path}.{name}")
    elif isinstance(value, list):
        for inner in value:
            yield from field_paths(inner, f"{path}[]")
