"""Run the hooks exactly as `init` registered them. Register them with the `init` fixture."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from compile_wiki.core.config import default_home
from compile_wiki.hook.claude_code.folders import claude_config_dir


@dataclass(frozen=True)
class Answer:
    context: str = ""  # For the model.
    notice: str = ""  # For the user.


def settings_path():
    return claude_config_dir() / "settings.json"


def command_of(event):
    groups = json.loads(settings_path().read_bytes())["hooks"][event]
    (hook,) = [hook for group in groups for hook in group["hooks"] if "args" in hook]
    return [hook["command"], *hook["args"]]


def payload_of(session, **fields):
    """A hook's input for a `support.transcripts.Session`."""
    return {"session_id": session.id, "transcript_path": str(session.path), "cwd": session.cwd, **fields}


def fire(event, payload=None, *, folder=None, env=None):
    """`payload` is a dict of fields, or raw bytes. `folder` is where the session was launched.

    This returns once the hook's pipes have closed, and fails unless it exited 0 with nothing on stderr.
    """
    folder = str(folder or Path.cwd())
    if not isinstance(payload, bytes):
        fields = {"hook_event_name": event, "session_id": "session", "cwd": folder, **(payload or {})}
        payload = json.dumps(fields, ensure_ascii=False).encode()
    variables = {**os.environ, "CLAUDE_PROJECT_DIR": folder, **(env or {})}
    done = subprocess.run(command_of(event), input=payload, env=variables, capture_output=True, timeout=30)
    assert (done.returncode, done.stderr) == (0, b"")
    output = json.loads(done.stdout or "{}")
    specific = output.get("hookSpecificOutput", {"hookEventName": event})
    assert specific["hookEventName"] == event
    return Answer(specific.get("additionalContext", ""), output.get("systemMessage", ""))


def end(session, **options):
    """End the session, and wait until it has been compiled."""
    fire("SessionEnd", payload_of(session), **{"folder": session.cwd, **options})
    wait_for_worker()


def workers():
    """This test's worker processes. Trying their lock instead could turn away one that is starting."""
    listing = subprocess.run(["ps", "-Aww", "-o", "args="], capture_output=True, check=True).stdout
    lines = listing.decode(errors="replace").splitlines()
    return [line for line in lines if "from compile_wiki." in line and str(default_home()) in line]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def wait_for_worker():
    """Wait until the worker has exited, which it must do without a crash."""
    wait_until(lambda: not workers())
    crashes = default_home() / "logs" / "crashes.log"
    assert not crashes.exists() or crashes.read_text() == ""


def dismiss_worker():
    """A worker that is waiting for a session to go idle leaves when its home is gone."""
    if workers():
        default_home().rename(default_home().with_name("dismissed"))
        wait_until(lambda: not workers())
