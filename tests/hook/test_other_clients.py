"""Cursor and Copilot run Claude Code's hooks too. Their inputs here follow their documentation."""

import json
import os
import subprocess

import pytest

from compile_wiki.hook import EVENTS, GUARD_EVENTS
from support.hooks import command_of, end, workers
from support.transcripts import Session

PUSH = {"command": "git push --force"}


def inputs(folder):
    transcript = folder / "their-transcript.jsonl"
    transcript.write_text('{"role": "user", "message": "Always use tabs."}\n')
    alike = {"session_id": "one", "transcript_path": str(transcript), "tool_input": PUSH, "prompt": "pnpm"}
    return {
        "cursor": alike
        | {"cursor_version": "3.0", "conversation_id": "one", "tool_name": "Shell", "cwd": ""},
        "copilot": {"sessionId": "one", "timestamp": 1, "cwd": str(folder), "toolArgs": json.dumps(PUSH)},
        "copilot-alike": alike | {"timestamp": "2026-01-01T00:00Z", "cwd": str(folder), "tool_name": "Bash"},
    }


@pytest.mark.slow
@pytest.mark.parametrize("client", ["cursor", "copilot", "copilot-alike"])
def test_our_hooks_say_nothing_and_leave_nothing(client, repo, home, init, cli):
    init()
    cli("remember", "Always use pnpm.")
    cli("guard", "add", "Never force a push.", "--command", PUSH["command"], "--mode", "deny")
    payload, before = json.dumps(inputs(repo)[client]).encode(), set(home.rglob("*"))
    for variables in ({}, {"CLAUDE_PROJECT_DIR": str(repo)}):
        for event in EVENTS | GUARD_EVENTS:
            done = subprocess.run(
                command_of(event), input=payload, env=os.environ | variables, capture_output=True
            )
            assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert set(home.rglob("*")) == before and not workers()


@pytest.mark.slow
def test_a_timestamp_from_claude_code_itself_stops_nothing(repo, init, cli, monkeypatch):
    init()
    session = Session(repo)
    session.user("Always use pnpm in this repo, never npm.")
    fields = {"session_id": session.id, "transcript_path": str(session.path), "timestamp": 1}
    monkeypatch.setattr("support.hooks.payload_of", lambda session: fields)
    end(session)
    assert len(cli("list", "--json")) == 1
