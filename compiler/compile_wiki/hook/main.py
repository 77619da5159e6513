"""The one entry point of every hook. `hooks/launcher.py` calls it, so its name and arguments are fixed."""

import gc
import os
import sys

gc.disable()  # A hook ends too soon for its garbage to matter, and our imports would start a collection.

from compile_wiki.hook import (  # noqa: E402
    EVENTS,
    FOLDER_VARIABLE,
    GUARD_EVENT,
    GUARDED_EVENTS,
    GUARDS_FILE,
    spool,
    switches,
)
from compile_wiki.hook.identity import folder_of, project_of  # noqa: E402


def main(home: str, event: str) -> None:
    try:
        _run(home, event, sys.stdin.buffer.read())
        if switches.is_trial():
            print(switches.TRIAL_PASSED, file=sys.stderr)
    except Exception as error:
        spool.log_error(home, event, error)


def _run(home: str, event: str, raw: bytes) -> None:
    name = "" if event == GUARD_EVENT else EVENTS[event].handler
    folder = os.environ.get(FOLDER_VARIABLE)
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
    if event in GUARDED_EVENTS and (files := _guard_files(home, project, event)):
        from compile_wiki.hook.claude_code import Payload
        from compile_wiki.hook.events import Call, guards

        sys.stdout.write(guards.run(Call(home, project, folder, settings, Payload(raw)), event, files))
    if name:
        from compile_wiki.hook.events import Call

        payload = Payload(raw)
        if payload.is_from_shell:
            name = EVENTS[event].shell_handler or name
        # `importlib.import_module` does the same, but importing `importlib` takes time.
        handler = __import__(f"compile_wiki.hook.events.{name}", fromlist=["handle"])
        context, notice = handler.handle(Call(home, project, folder, settings, payload))
        sys.stdout.write(answer(event, context, notice))
    elif event != GUARD_EVENT:
        spool.queue(home, event, project, raw)


def _guard_files(home: str, project: str, event: str) -> list[str]:
    """Those of the project and of the user's profile, if they have guards for this event."""
    folders = folder_of(home, project), os.path.join(home, "user")
    paths = [os.path.join(folder, GUARDS_FILE.format(event)) for folder in folders]
    return [path for path in paths if os.path.exists(path)]
