"""The one entry point of every hook. `hooks/launcher.py` calls it, so its name and arguments are fixed."""

import os
import sys
import time

from compile_wiki.hook.shared import spool, switches
from compile_wiki.hook.shared.identity import project_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

QUEUEING = ("Stop", "PreCompact", "SessionEnd")


def main(home: str, event: str) -> None:
    try:
        _run(home, event, sys.stdin.buffer.read())
        if switches.is_trial():
            print(switches.TRIAL_PASSED, file=sys.stderr)
    except Exception as error:
        _log(home, event, error)


def _run(home: str, event: str, raw: bytes) -> None:
    if switches.is_off():
        switches.keep_out(home, _parse(raw)["session_id"])
        return
    # The launch directory, unlike the payload's `cwd`, does not follow the agent's `cd`.
    folder = os.environ.get("CLAUDE_PROJECT_DIR") or _parse(raw)["cwd"]
    project = project_of(folder)
    try:
        settings = switches.saved_settings(home, project)
    except ValueError:
        if event == "SessionStart":
            _answer(event, "", f"{switches.CONFIG} cannot be read. Run `compile-wiki doctor`.")
        raise
    if not switches.is_on(project, settings):
        return
    if event in QUEUEING:
        spool.queue(home, event, project, raw)
    elif event == "SessionStart":
        from compile_wiki.hook.events.session_start import session_start

        _answer(event, *session_start(home, project, folder, settings, _parse(raw)))
    else:
        from compile_wiki.hook.shared.recall import recall

        _answer(event, recall(home, project, folder, event, _parse(raw)))


def _parse(raw: bytes) -> "dict[str, Any]":
    import json

    return dict(json.loads(raw))


def _answer(event: str, context: str, notice: str = "") -> None:
    """`context` goes to the model and `notice` to the user."""
    import json

    output: dict[str, object] = {}
    if context:
        output["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": context}
    if notice:
        output["systemMessage"] = f"compile-wiki: {notice}"
    if output:
        sys.stdout.write(json.dumps(output))  # ASCII, so that no code page can garble it.


def _log(home: str, event: str, error: Exception) -> None:
    # An error's message can quote the hook's input, which is not redacted.
    reason = error if isinstance(error, OSError) else type(error).__name__
    if switches.is_trial():
        print(reason, file=sys.stderr)
        return
    with spool.open_log(home, "hooks.log") as log:
        log.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {event}: {reason}\n".encode(errors="replace"))
