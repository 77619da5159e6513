"""How long each agent's hooks take as `init` registers them, beside `python -c pass`, and their peak memory.

    python benchmarks/hooks.py [--agent NAME] [--learnings N] [--team N] [--guards N] [--runs N]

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
from hook_inputs import INPUTS

from compile_wiki.agents import AGENTS, hooks
from compile_wiki.core.guard import make_guard
from compile_wiki.hook import spool
from compile_wiki.hook.shared import deliveries, recall, team
from compile_wiki.install import setup
from compile_wiki.pipeline import publish
from compile_wiki.pipeline.work import catch_up
from compile_wiki.store import open_store

MOST_RATIO = {"Stop": 1.5, "SessionStart": 2.5}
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


def hook_command(agent, event):
    """As the client starts it: directly, or through a shell."""
    if event == "PostToolUseFailure" and event not in agent.events:
        event = "PostToolUse"
    command = hooks.registered(agent)[event].command
    entry = agent.hook(command, 1, event)
    return command if "args" in entry else ["/bin/sh", "-c", entry["command"]]


def guard_timings(project, agent, runs):
    """As `timings`, for a project that has guards."""
    inputs, file = INPUTS[agent.name](project.root.parent), project.root / "src/cart.py"
    chain = "cd src && git diff --stat | tail -3; pytest -q 2>&1"
    for event, case, given, is_refused in (
        ("PreToolUse", "a command passes", inputs.command(chain), False),
        ("PreToolUse", "a command denied", inputs.command("git push remote0 --force"), True),
        ("PreToolUse", "an edit passes", inputs.edit(file, "pass", "total = prices()\n" * 20), False),
        ("PreToolUse", "an edit denied", inputs.edit(file, "pass", "old_call2()"), True),
        ("PostToolUse", "with guards", inputs.command("git status"), False),
    ):
        command = hook_command(agent, event)
        payload = json.dumps({"session_id": "guarded", "cwd": str(project.root), **given}).encode()
        answer = subprocess.run(command, input=payload, capture_output=True).stdout
        assert b'"deny"' in answer if is_refused else not answer, f"{case}: {answer}"
        yield event, case, time_command(command, input=payload, runs=runs)


def all_timings(agent, options):
    with scratch_project() as project:
        setup.turn_on(project, {}, [agent], all_projects=False)
        os.environ["CLAUDE_PROJECT_DIR"] = str(project.root)
        learnings = fill_store(project, options.learnings)
        fill_team_folder(project, options.team)
        yield from timings(project, agent, learnings[0], options.runs)
        add_guards(project, learnings[: options.guards])
        yield from guard_timings(project, agent, options.runs)
        errors = project.home / "logs/hooks.log"
        assert not errors.exists(), errors.read_text()


def know_an_error(project, learning):
    with closing(sqlite3.connect(project.folder / recall.FILE)) as db, db:
        db.execute("INSERT INTO errors VALUES ('module yaml', 'error', '- Run `uv sync`.', ?)", [learning.id])


def timings(project, agent, learning, runs):
    """Each event with its case and timing."""
    home, inputs = str(project.home), INPUTS[agent.name](project.root.parent)

    def timed(event, after, is_silent=False, **fields):
        command = hook_command(agent, event)
        payload = json.dumps({"session_id": "one", "cwd": str(project.root), **fields}).encode()
        answer = subprocess.run(command, input=payload, capture_output=True).stdout
        assert answer or is_silent, f"{event} had nothing to say"
        after()
        return time_command(command, input=payload, runs=runs, after=after)

    def forget_session():
        shutil.rmtree(project.folder / deliveries.FOLDER, ignore_errors=True)

    def begin_session():
        """Past the first prompt, with which a client may get the start-up context."""
        forget_session()
        if not inputs.keeps_start_context:
            deliveries.Deliveries(str(project.folder), "one").add([f"{deliveries.SIZE}0"])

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

    if inputs.keeps_start_context:
        yield "SessionStart", "a full context", timed("SessionStart", forget_session, source="startup")
    else:
        yield "SessionStart", "no context", timed("SessionStart", forget_session, is_silent=True)
        yield "SessionStart", "with the prompt", timed("UserPromptSubmit", forget_session, prompt="Hello.")
    stop = {"is_silent": True, "last_assistant_message": "The tests pass now. " * 100}
    with spool.try_worker_lock(home):
        yield "Stop", "a worker is alive", timed("Stop", take_job, **stop)
    yield "Stop", "starts the worker", timed("Stop", wait_for_worker, **stop)
    begin_session()
    yield "UserPromptSubmit", "a match", timed("UserPromptSubmit", begin_session, prompt=learning.statement)
    pasted = learning.statement + f" See {learning.files[0]}. " + Path(__file__).read_text()
    yield "UserPromptSubmit", "a long paste", timed("UserPromptSubmit", begin_session, prompt=pasted)
    path = project.root / learning.files[0]
    path.parent.mkdir(parents=True)
    path.write_text(f"# {learning.statement}\n" + Path(__file__).read_text())
    begin_task()
    yield "PostToolUse", "a known file", timed("PostToolUse", begin_task, **inputs.read(path, 100))
    edit = inputs.edit(path, "pass", f"total = load_prices()  # {learning.statement}\n" * 20)
    yield "PostToolUse", "an edit", timed("PostToolUse", forget_session, **edit)
    know_an_error(project, learning)
    failure = inputs.command("pytest", ERROR, exit_code=1)
    yield "PostToolUseFailure", "a known error", timed("PostToolUseFailure", forget_session, **failure)
    plain = inputs.command("git status", ERROR)
    yield "PostToolUse", "a plain command", timed("PostToolUse", forget_session, is_silent=True, **plain)
    piped = inputs.command("pytest 2>&1 | tail", ERROR)
    yield "PostToolUse", "a piped failure", timed("PostToolUse", forget_session, **piped)
    if "SubagentStart" in agent.events:
        yield "SubagentStart", "the rules", timed("SubagentStart", forget_session, agent_id="two")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent", choices=INPUTS, help="only this one")
    parser.add_argument("--learnings", type=int, default=10_000)
    parser.add_argument("--team", type=int, default=300, help="entries in .claude/knowledge")
    parser.add_argument("--guards", type=int, default=200)
    parser.add_argument("--runs", type=int, default=50)
    options = parser.parse_args()
    any_missed = False
    for agent in AGENTS:
        if options.agent not in (None, agent.name):
            continue
        for event, case, timing in all_timings(agent, options):
            most = MOST_RATIO.get(event, 2)
            missed = timing.ratio > most or timing.megabytes >= MOST_MEGABYTES
            target = f"  {'MISSES' if missed else 'meets'} {most}x and {MOST_MEGABYTES} MB"
            print(f"{agent.name:<13}{event:<19}{case:<18}{timing}{target}")
            any_missed |= missed
    return int(any_missed)


if __name__ == "__main__":
    raise SystemExit(main())
