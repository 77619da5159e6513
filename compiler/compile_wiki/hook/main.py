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
    PLUGIN_VARIABLE,
    Json,
    spool,
    switches,
)
from compile_wiki.hook.identity import folder_of, project_of  # noqa: E402

TYPE_CHECKING = False
if TYPE_CHECKING:
    from compile_wiki.hook.claude_code import Payload


def main(home: str, event: str) -> None:
    """`event` is such as "codex:Stop", which names a folder here. Claude Code's events have no prefix."""
    try:
        agent, _, name = event.rpartition(":")
        _run(home, agent, name, sys.stdin.buffer.read())
        if switches.is_trial():
            print(switches.TRIAL_PASSED, file=sys.stderr)
    except Exception as error:
        spool.log_error(home, event, error)


def _parse(agent: str, raw: bytes) -> "Payload":
    # `importlib.import_module` does the same, but importing `importlib` takes time.
    formats = __import__(f"compile_wiki.hook.{agent or 'claude_code'}", fromlist=["Payload"])
    payload: Payload = formats.Payload(raw)
    return payload


def _run(home: str, agent: str, event: str, raw: bytes) -> None:
    if switches.is_off():
        switches.keep_out(home, _parse(agent, raw).session)
        return
    # Parsing the input takes time, and a hook that only queues it can do without if it knows the folder.
    payload, folder = None, "" if agent else os.environ.get(FOLDER_VARIABLE)
    may_be_foreign = b'"cursor_version"' in raw or b'"timestamp"' in raw
    if not folder or may_be_foreign or (event != GUARD_EVENT and EVENTS[event].handler):
        payload = _parse(agent, raw)
        event = payload.event(event)
        if not event:
            return
        folder = payload.folder()
    project = project_of(folder)
    try:
        settings = switches.saved_settings(home, project)
    except ValueError:
        if payload and event == "SessionStart":
            notice = f"{switches.CONFIG} cannot be read. Run `compile-wiki doctor`."
            sys.stdout.write(payload.answer(event, "", notice))
        raise
    welcome = ""
    if event == "SessionStart" and _is_new_to_plugin(project, settings):
        from compile_wiki.hook.claude_code import plugin

        plugin.turn_on(home, folder)
        settings, welcome = switches.saved_settings(home, project), plugin.TURNED_ON
    if not switches.is_on(project, settings):
        is_paused = settings.get("paused") and not switches.is_excluded(project, settings.get("exclude", ()))
        if is_paused and not switches.is_trial():
            switches.note_pause(home, project)
        return
    if event in GUARDED_EVENTS and (files := _guard_files(home, project, event)):
        from compile_wiki.hook.events import Call, guards

        payload = payload or _parse(agent, raw)
        sys.stdout.write(guards.run(Call(home, project, folder, settings, payload), event, files))
    if event == GUARD_EVENT:
        return
    if payload and (name := EVENTS[event].handler):
        from compile_wiki.hook.events import Call

        if payload.is_from_shell:
            name = EVENTS[event].shell_handler or name
        handler = __import__(f"compile_wiki.hook.events.{name}", fromlist=["handle"])
        context, notice = handler.handle(Call(home, project, folder, settings, payload))
        sys.stdout.write(payload.answer(event, context, notice or welcome))
    else:
        spool.queue(home, event, project, raw)


def _is_new_to_plugin(project: str, settings: Json) -> bool:
    """Whether the plugin runs us in a project that the user has turned neither on nor off."""
    if PLUGIN_VARIABLE not in os.environ or "enabled" in settings or switches.is_trial():
        return False
    return not switches.is_excluded(project, settings.get("exclude", ()))


def _guard_files(home: str, project: str, event: str) -> list[str]:
    """Those of the project and of the user's profile, if they have guards for this event."""
    folders = folder_of(home, project), os.path.join(home, "user")
    paths = [os.path.join(folder, GUARDS_FILE.format(event)) for folder in folders]
    return [path for path in paths if os.path.exists(path)]
