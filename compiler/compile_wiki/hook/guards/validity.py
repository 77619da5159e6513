"""Whether a guard could ever fire. This is checked when one is made, never in a hook."""

import re

from compile_wiki.hook import Json
from compile_wiki.hook.guards.match import ToolCall, matching_commands
from compile_wiki.hook.shell.script import commands


def problem(guard: Json) -> str:
    """Why the guard could never fire, or ""."""
    if guard["kind"] in ("command", "before"):
        found = commands(guard.get("command") or "")
        if not found or not found[0].words:
            return "the command names no program, or has an unclosed quote"
        if any(not command.lead for command in found[1:]):
            return "the command must be a single one, with no `&&`, `;` or `|`"
        own_command = ToolCall(guard["command"]).reading("")
        if guard["kind"] == "command" and not matching_commands(guard, own_command):
            return "the command has a flag that must also be absent"
    if guard["kind"] == "path" and not guard.get("paths"):
        return "it names no path"
    if any(".." in glob.split("/") or glob.startswith("~") for glob in guard.get("paths") or ()):
        return "a path must go from the project's root, and stay inside it"
    if guard["kind"] == "content":
        try:
            re.compile(guard.get("pattern") or "")
        except (re.error, OverflowError, RecursionError) as error:
            return f"the pattern is not a regular expression: {error}"
        if not guard.get("pattern"):
            return "the pattern is empty"
    return ""
