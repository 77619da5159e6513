"""Tool calls as the registered hooks get them, and what the guards answer."""

import json
import os
import subprocess
from pathlib import Path

from support.hooks import command_of

RULE = "Never force-push."
PUSH = "git push --force"


def send(event, session="one", **fields):
    payload = {"hook_event_name": event, "session_id": session, "cwd": str(Path.cwd()), **fields}
    env = os.environ | {"CLAUDE_PROJECT_DIR": str(Path.cwd())}
    done = subprocess.run(
        command_of(event), input=json.dumps(payload), env=env, capture_output=True, text=True, timeout=30
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout or "{}")


def bash(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def write(path, text="text"):
    return {"tool_name": "Write", "tool_input": {"file_path": str(Path.cwd() / path), "content": text}}


def decision(call=None, **fields):
    """What PreToolUse decides about the call, or "" if it says nothing. The default is a forced push."""
    answer = send("PreToolUse", **(call or bash(PUSH)), **fields)
    return answer["hookSpecificOutput"]["permissionDecision"] if answer else ""
