"""Our entries among the hooks of `settings.json`."""

import json
import os
import sys
from pathlib import Path

from compile_wiki.agents.claude_code.environment import by_agent
from compile_wiki.agents.claude_code.settings import ClaudeSettings, Json
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import PACKAGE, asset, read_text
from compile_wiki.hook import EVENTS, FOLDER_VARIABLE, GUARD_EVENT, GUARD_EVENTS, GUARDS_FILE

ENTRY_POINT = "compile_wiki.hook.main"  # Every version's launcher names it.
TRIAL_SESSION = "doctor"
RUN_INIT = "Run `compile-wiki init`."


def wanted(home: Path) -> dict[str, Json]:
    """Each event's group of hooks, as this install would register it."""
    launcher = read_text(asset("hooks/launcher.py"))
    groups: dict[str, Json] = {}
    for name, event in (EVENTS | GUARD_EVENTS if _has_guards(home) else EVENTS).items():
        args = ["-I", "-S", "-c", launcher, str(PACKAGE.parent), str(home), name]
        hook = {"type": "command", "command": sys.executable, "args": args, "timeout": event.timeout}
        groups[name] = {"matcher": event.matcher} if event.matcher else {}
        groups[name]["hooks"] = [hook]
    return groups


def _has_guards(home: Path) -> bool:
    """Whether the user's profile or any project has one."""
    file = GUARDS_FILE.format(GUARD_EVENT)
    return (home / "user" / file).exists() or any(home.glob(f"projects/*/{file}"))


def keep_guards_from_agent(home: Path, action: str) -> None:
    """Call this before what could stop or start all guards at once, such as a pause."""
    if by_agent() and _has_guards(home):
        raise CompileWikiError(
            f"Only a person can {action} while there are guards. Run this in a terminal outside Claude Code."
        )


def follow_guards(home: Path) -> None:
    """Add or remove the hook that only guards need, if `init` has registered the others for this home."""
    settings = ClaudeSettings()
    hooks = registered(settings)
    is_ours = any(Path(places_of(hook)[2]).resolve() == home.resolve() for hook in hooks.values())
    if is_ours and (GUARD_EVENT in hooks) != _has_guards(home):
        register(settings, wanted(home))
        settings.save()


def registered(settings: ClaudeSettings) -> dict[str, Json]:
    """Our hook for each event that has one."""
    return {
        event: hook
        for event, groups in settings.data.get("hooks", {}).items()
        for group in groups
        for hook in group.get("hooks", [])
        if _is_ours(hook)
    }


def _is_ours(hook: Json) -> bool:
    args = hook.get("args")
    return isinstance(args, list) and len(args) >= 4 and ENTRY_POINT in str(args[-4])


def places_of(hook: Json) -> tuple[str, str, str]:
    """The interpreter, the folder that holds the package, and the home that a hook of ours names."""
    return str(hook.get("command")), str(hook["args"][-3]), str(hook["args"][-2])


def are_current(hooks: dict[str, Json], home: Path) -> bool:
    """Whether the registered hooks are the ones that this install would register."""
    ours = {event: group["hooks"][0]["args"] for event, group in wanted(home).items()}
    return all(ours.get(event) == hook["args"] for event, hook in hooks.items() if event != GUARD_EVENT)


def tools_left_out(settings: ClaudeSettings) -> list[str]:
    """Such as "PostToolUse on Bash", for each tool that an earlier version did not register a hook for."""
    missing = []
    for name, event in EVENTS.items():
        for group in settings.data.get("hooks", {}).get(name, []):
            matcher = str(group.get("matcher") or "*")
            if matcher != "*" and event.matcher and any(map(_is_ours, group.get("hooks", []))):
                tools = [tool for tool in event.matcher.split("|") if tool not in matcher.split("|")]
                missing += [f"{name} on {tool}" for tool in tools]
    return missing


def trial_call(
    event: str, hook: Json, root: Path, command: str = "", file: str = "README.md", text: str = ""
) -> tuple[list[str], str, dict[str, str]]:
    """The command, input and variables with which Claude Code might run the hook.

    The tool runs `command`, or else writes `text` to `file`.
    """
    payload: Json = {"hook_event_name": event, "session_id": TRIAL_SESSION, "cwd": str(root)}
    payload |= {"source": "startup", "transcript_path": "", "prompt": "Hello.", "error": "Exit code 1"}
    payload["tool_input"] = {"command": command or "make", "file_path": str(root / file)}
    if command:
        payload["tool_name"] = "Bash"
    elif text:
        payload["tool_name"] = "Edit"
        payload["tool_input"] |= {"old_string": "", "new_string": text}
    return [hook["command"], *hook["args"]], json.dumps(payload), {FOLDER_VARIABLE: str(root)}


def register(settings: ClaudeSettings, groups: dict[str, Json]) -> None:
    """Make these our only entries. One that is already right keeps its place."""
    for event in dict.fromkeys([*groups, *settings.data.get("hooks", {})]):
        kept = []
        missing = [groups[event]] if event in groups else []
        for group in settings.data.get("hooks", {}).get(event, []):
            others = [hook for hook in group.get("hooks", []) if not _is_ours(hook)]
            if group in missing:
                kept.append(missing.pop())
            elif others == group.get("hooks", []):
                kept.append(group)
            elif others:
                kept.append({**group, "hooks": others})
        settings.replace_list("hooks", event, kept + missing)


def cache_bytecode() -> None:
    """Some installers compile nothing, and the first hook should be as quick as the rest."""
    import compileall  # Late: only `init` needs it.

    compileall.compile_file(PACKAGE / "__init__.py", quiet=2)
    compileall.compile_dir(PACKAGE / "hook", quiet=2)


def problem(home: Path, *, with_guards: bool = False) -> str:
    """Why the hooks cannot work, as far as shows without running them, or ""."""
    try:
        settings = ClaudeSettings()
    except CompileWikiError as error:
        return str(error)
    hooks = registered(settings)
    needed = EVENTS | GUARD_EVENTS if with_guards else EVENTS
    if missing := [event for event in needed if event not in hooks]:
        return f"{settings.path} lacks our hooks for {', '.join(missing)}. {RUN_INIT}"
    for python, packages, their_home in dict.fromkeys(map(places_of, hooks.values())):
        for path in (python, os.path.join(packages, PACKAGE.name)):
            if not os.path.exists(path):
                return f"The hooks point at {path}, which has moved or is gone. {RUN_INIT}"
        if Path(their_home).resolve() != home.resolve():
            return f"The hooks keep their data in {their_home}, not in {home}. {RUN_INIT}"
    return ""
