"""The one entry point of every hook. `hooks/launcher.py` calls it, so its name and arguments are fixed."""

import gc
import os
import sys
import time

gc.disable()  # A hook ends too soon for its garbage to matter, and our imports would start a collection.

from compile_wiki.hook import EVENTS, FOLDER_VARIABLE, spool, switches  # noqa: E402
from compile_wiki.hook.identity import project_of  # noqa: E402


def main(home: str, event: str) -> None:
    try:
        _run(home, event, sys.stdin.buffer.read())
        if switches.is_trial():
            print(switches.TRIAL_PASSED, file=sys.stderr)
    except Exception as error:
        _log(home, event, error)


def _run(home: str, event: str, raw: bytes) -> None:
    name, folder = EVENTS[event].handler, os.environ.get(FOLDER_VARIABLE)
    if name or not folder or switches.is_off():  # Only queueing can do without parsing the input.
        from compile_wiki.hook.claude_code import Payload, answer
    if switches.is_off():
        switches.keep_out(home, Payload(raw).session)
        return
    folder = folder or Payload(raw).cwd()  # Second best, since `cwd` follows the agent's `cd`.
    project = project_of(folder)
    try:
        settings = switches.saved_settings(home, project)
    except ValueError:
        if event == "SessionStart":
            print(answer(event, "", f"{switches.CONFIG} cannot be read. Run `compile-wiki doctor`."), end="")
        raise
    if not switches.is_on(project, settings):
        is_paused = settings.get("paused") and not switches.is_excluded(project, settings.get("exclude", ()))
        if is_paused and not switches.is_trial():
            switches.note_pause(home, project)
        return
    if name:
        from compile_wiki.hook.events import Call

        payload = Payload(raw)
        if payload.is_from_shell:
            name = EVENTS[event].shell_handler or name
        # `importlib.import_module` does the same, but importing `importlib` takes time.
        handler = __import__(f"compile_wiki.hook.events.{name}", fromlist=["handle"])
        context, notice = handler.handle(Call(home, project, folder, settings, payload))
        sys.stdout.write(answer(event, context, notice))
    else:
        spool.queue(home, event, project, raw)


def _log(home: str, event: str, error: Exception) -> None:
    # An error's message can quote the hook's input, which is not redacted.
    reason = error if isinstance(error, OSError) else type(error).__name__
    if switches.is_trial():
        print(reason, file=sys.stderr)
        return
    with spool.open_log(home, "hooks.log") as log:
        log.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {event}: {reason}\n".encode(errors="replace"))
