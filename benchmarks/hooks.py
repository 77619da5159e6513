"""How long each hook takes as `init` registers it, beside `python -c pass`, and its peak memory.

    python benchmarks/hooks.py [--learnings N] [--team N] [--guards N] [--runs N]

Exits 1 if a hook misses its target.
"""

import argparse
import json
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

from common import fill_store, scratch_project, time_command

from compile_wiki.agents import AGENTS, hooks
from compile_wiki.core.guard import make_guard
from compile_wiki.hook import spool
from compile_wiki.hook.shared import deliveries, recall, team
from compile_wiki.install import setup
from compile_wiki.pipeline import publish
from compile_wiki.pipeline.work import catch_up
from compile_wiki.store import open_store

MOST_RATIO = {"Stop": 1.5, "SessionStart": 2.5, "PreToolUse": 2}
MOST_MEGABYTES = 20
ERROR = "tests/test_cart.py .......\n" * 100 + "ModuleNotFoundError: No module named 'yaml'"


def fill_team_folder(project, size):
    for number in range(size):
        path = project.root / team.FOLDER / f"topic{number % 12}" / f"note-{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"Service {number} needs its queue drained before a deploy.\n")
    catch_up(project)


def add_guards(project, learnings):
    """One for each learning, of each kind in turn."""
    with open_store(project) as store, publish.editing(project, store, "command"):
        for number, learning in enumerate(learnings):
            fields = [
                {"kind": "command", "command": f"git push remote{number} --force"},
                {"kind": "path", "paths": [f"src/generated{number}/**/*.py"]},
                {"kind": "content", "pattern": rf"\bold_call{number}\(", "paths": ["src/**"]},
                {"kind": "before", "command": f"make check{number}", "before": "commit", "paths": ["src/**"]},
            ][number % 4]
            learning.guards = [make_guard(learning.id, fields | {"mode": "deny"})]
            store.learnings.save(learning)
    hooks.follow_guards(project.home)


def guard_timings(project, runs):
    """As `timings`, for a project that has guards."""
    registered = hooks.registered(AGENTS[0])
    edit = {"file_path": str(project.root / "src/cart.py"), "old_string": "pass"}
    chain = "cd src && git diff --stat | tail -3; pytest -q 2>&1"
    for event, case, tool, given, is_refused in (
        ("PreToolUse", "a command passes", "Bash", {"command": chain}, False),
        ("PreToolUse", "a command denied", "Bash", {"command": "git push remote0 --force"}, True),
        ("PreToolUse", "an edit passes", "Edit", edit | {"new_string": "total = prices()\n" * 20}, False),
        ("PreToolUse", "an edit denied", "Edit", edit | {"new_string": "old_call2()"}, True),
        ("PostToolUse", "with guards", "Bash", {"command": "git status"}, False),
    ):
        command = registered[event].command
        fields = {"session_id": "guarded", "cwd": str(project.root), "tool_name": tool, "tool_input": given}
        payload = json.dumps(fields).encode()
        answer = subprocess.run(command, input=payload, capture_output=True).stdout
        assert b'"deny"' in answer if is_refused else not answer, f"{case}: {answer}"
        yield event, case, time_command(command, input=payload, runs=runs)


def all_timings(project, learnings, options):
    yield from timings(project, learnings[0], options.runs)
    add_guards(project, learnings[: options.guards])
    yield from guard_timings(project, options.runs)


def know_an_error(project, learning):
    with closing(sqlite3.connect(project.folder / recall.FILE)) as db, db:
        db.execute("INSERT INTO errors VALUES ('module yaml', 'error', '- Run `uv sync`.', ?)", [learning.id])


def timings(project, learning, runs):
    """Each event with its case and timing."""
    home, registered = str(project.home), hooks.registered(AGENTS[0])

    def timed(event, after, **fields):
        command = registered[event].command
        payload = json.dumps({"session_id": "one", "cwd": str(project.root), **fields}).encode()
        answer = subprocess.run(command, input=payload, capture_output=True).stdout
        assert answer or event == "Stop" or b"git status" in payload, f"{event} had nothing to say"
        after()
        return time_command(command, input=payload, runs=runs, after=after)

    def forget_session():
        shutil.rmtree(project.folder / deliveries.FOLDER, ignore_errors=True)

    def begin_task():
        """A large file brings only what bears on the session's prompts."""
        forget_session()
        deliveries.Deliveries(str(project.folder), "one").add_to_task([learning.id])

    def take_job():
        (job,) = spool.waiting(home)
        os.unlink(job)

    def wait_for_worker():
        """With no transcript named, it drops the job and leaves. The hook does the same work either way."""
        while spool.waiting(home) or not (lock := spool.try_worker_lock(home)):
            time.sleep(0.02)
        lock.close()
        time.sleep(0.1)

    yield "SessionStart", "a full context", timed("SessionStart", forget_session, source="startup")
    reply = "The tests pass now. " * 100
    with spool.try_worker_lock(home):
        yield "Stop", "a worker is alive", timed("Stop", take_job, last_assistant_message=reply)
    yield "Stop", "starts the worker", timed("Stop", wait_for_worker, last_assistant_message=reply)
    yield "UserPromptSubmit", "a match", timed("UserPromptSubmit", forget_session, prompt=learning.statement)
    pasted = learning.statement + f" See {learning.files[0]}. " + Path(__file__).read_text()
    yield "UserPromptSubmit", "a long paste", timed("UserPromptSubmit", forget_session, prompt=pasted)
    path = project.root / learning.files[0]
    path.parent.mkdir(parents=True)
    path.write_text(f"# {learning.statement}\n" + Path(__file__).read_text())
    file = {"file_path": str(path), "limit": 100}
    begin_task()
    yield "PostToolUse", "a known file", timed("PostToolUse", begin_task, tool_input=file)
    edit = file | {
        "old_string": "pass",
        "new_string": f"total = load_prices()  # {learning.statement}\n" * 20,
    }
    yield "PostToolUse", "an edit", timed("PostToolUse", forget_session, tool_input=edit)
    know_an_error(project, learning)
    failure = {"tool_input": {"command": "pytest"}, "error": f"Exit code 1\n{ERROR}"}
    yield "PostToolUseFailure", "a known error", timed("PostToolUseFailure", forget_session, **failure)
    for case, command in (("a plain command", "git status"), ("a piped failure", "pytest 2>&1 | tail")):
        ran = {"tool_input": {"command": command}, "tool_response": {"stdout": ERROR}}
        yield "PostToolUse", case, timed("PostToolUse", forget_session, tool_name="Bash", **ran)
    yield "SubagentStart", "the rules", timed("SubagentStart", forget_session, agent_id="two")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learnings", type=int, default=10_000)
    parser.add_argument("--team", type=int, default=300, help="entries in .claude/knowledge")
    parser.add_argument("--guards", type=int, default=200)
    parser.add_argument("--runs", type=int, default=50)
    options = parser.parse_args()
    any_missed = False
    with scratch_project() as project:
        setup.turn_on(project, {}, AGENTS[:1], all_projects=False)
        os.environ["CLAUDE_PROJECT_DIR"] = str(project.root)
        learnings = fill_store(project, options.learnings)
        fill_team_folder(project, options.team)
        for event, case, timing in all_timings(project, learnings, options):
            most = MOST_RATIO.get(event, 3)
            missed = timing.ratio > most or timing.megabytes >= MOST_MEGABYTES
            target = f"  {'MISSES' if missed else 'meets'} {most}x and {MOST_MEGABYTES} MB"
            print(f"{event:<19}{case:<18}{timing}{target}")
            any_missed |= missed
    return int(any_missed)


if __name__ == "__main__":
    raise SystemExit(main())
