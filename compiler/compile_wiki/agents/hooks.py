"""Our entries among an agent's hooks. All clients nest them alike: events, groups, hooks."""

import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

from compile_wiki.agents import AGENTS, by_agent
from compile_wiki.agents.agent import Agent
from compile_wiki.agents.settings import Json, SettingsFile
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import PACKAGE, asset, read_text
from compile_wiki.core.project import Project
from compile_wiki.hook import EVENTS, GUARD_EVENT, GUARD_EVENTS, GUARDS_FILE

ENTRY_POINT = "compile_wiki.hook.main"  # Every version's launcher names it.
TRIAL_SESSION = "doctor"


class Hook(NamedTuple):
    """One of ours, as it is registered."""

    command: list[str]
    matcher: str

    @property
    def python(self) -> str:
        return self.command[0]

    @property
    def packages(self) -> str:
        """The folder that holds `compile_wiki`."""
        return self.command[-3]

    @property
    def home(self) -> Path:
        return Path(self.command[-2]).resolve()


def launcher(home: Path) -> list[str]:
    """Every hook's command, but for its last argument, which names the event."""
    code = read_text(asset("hooks/launcher.py"))
    return [sys.executable, "-I", "-S", "-c", code, str(PACKAGE.parent), str(home)]


def _command(agent: Agent, home: Path, event: str) -> list[str]:
    return [*launcher(home), agent.event_argument(event)]


def _is_ours(command: list[str]) -> bool:
    return len(command) >= 5 and ENTRY_POINT in command[-4]


def wanted(agent: Agent, home: Path) -> dict[str, Json]:
    """The group of hooks that this install would register, by the client's name for each event."""
    groups: dict[str, Json] = {}
    for name, event in (EVENTS | GUARD_EVENTS if _has_guards(home) else EVENTS).items():
        if name in agent.events:
            their_name, matcher = agent.events[name]
            groups[their_name] = {"matcher": matcher} if matcher else {}
            groups[their_name]["hooks"] = [agent.hook(_command(agent, home, name), event.timeout, name)]
    return groups


def registered(agent: Agent) -> dict[str, Hook]:
    """Our hook for each event that has one, by our name for the event."""
    our_names = {their_name: name for name, (their_name, _) in agent.events.items()}
    return {
        our_names.get(event, event): Hook(command, str(group.get("matcher") or "*"))
        for event, groups in agent.settings().hooks().items()
        for group in groups
        for command in map(agent.command_of, group.get("hooks", []))
        if _is_ours(command)
    }


def installed() -> list[Agent]:
    """The agents that have hooks of ours. No file is parsed, so a broken one of the rest stops nothing."""
    files = {agent: agent.hooks_file() for agent in AGENTS}
    return [agent for agent, file in files.items() if os.path.isfile(file) and ENTRY_POINT in read_text(file)]


def by_plugin(agent: Agent) -> bool:
    """Whether the agent gets our hooks from the plugin, which gives way to those that `init` registers."""
    return agent.has_plugin() and agent not in installed()


def connected() -> list[Agent]:
    """The agents that run our hooks, from `init` or from the plugin."""
    with_hooks = installed()
    return [agent for agent in AGENTS if agent in with_hooks or agent.has_plugin()]


def in_use() -> list[Agent]:
    """Those that run our hooks, or else the first."""
    return connected() or AGENTS[:1]


def loaded_by_all(project: Project) -> list[Path]:
    """The instruction files that every agent in use loads by itself. What they say need not be told."""
    first, *others = [agent.instruction_files(project) for agent in in_use()]
    return [path for path in first if all(path in files for files in others)]


def loaded_by_any(project: Project) -> list[Path]:
    return list(dict.fromkeys(path for agent in in_use() for path in agent.instruction_files(project)))


def register(agent: Agent, settings: SettingsFile, groups: dict[str, Json]) -> None:
    """Make these our only entries. One that is already right keeps its place."""
    for event in dict.fromkeys([*groups, *settings.hooks()]):
        kept = []
        missing = [groups[event]] if event in groups else []
        for group in settings.hooks().get(event, []):
            others = [hook for hook in group.get("hooks", []) if not _is_ours(agent.command_of(hook))]
            if group in missing:
                kept.append(missing.pop())
            elif others == group.get("hooks", []):
                kept.append(group)
            elif others:
                kept.append({**group, "hooks": others})
        settings.replace_list("hooks", event, kept + missing)


def _has_guards(home: Path) -> bool:
    """Whether the user's profile or any project has one."""
    file = GUARDS_FILE.format(GUARD_EVENT)
    return (home / "user" / file).exists() or any(home.glob(f"projects/*/{file}"))


def keep_guards_from_agent(home: Path, action: str) -> None:
    """Call this before what could stop or start all guards at once, such as a pause."""
    if by_agent() and _has_guards(home):
        raise CompileWikiError(
            f"Only a person can {action} while there are guards. Run this in a terminal outside the agent."
        )


def check_writable() -> None:
    for agent in in_use():
        agent.settings().check_writable()


def follow_guards(home: Path) -> None:
    """Add or remove the hook that only guards need, wherever `init` registered the others for this home."""
    for agent in installed():
        hooks = registered(agent)
        is_ours = any(hook.home == home.resolve() for hook in hooks.values())
        if is_ours and (GUARD_EVENT in hooks) != _has_guards(home):
            settings = agent.settings()
            register(agent, settings, wanted(agent, home))
            settings.save()


def run_init(agent: Agent) -> str:
    """Plain `init` renews the hooks of every agent that has some, and else sets up the first."""
    is_implied = agent in in_use()
    return "Run `compile-wiki init`." if is_implied else f"Run `compile-wiki init --agent {agent.name}`."


def problem(home: Path, *, with_guards: bool = False) -> str:
    """Why some agent's hooks cannot work, as far as shows without running them, or ""."""
    problems = (problem_of(agent, home, with_guards=with_guards) for agent in in_use())
    return next(filter(None, problems), "")


def problem_of(agent: Agent, home: Path, *, with_guards: bool = False) -> str:
    if by_plugin(agent):
        return ""
    try:
        hooks = registered(agent)
    except CompileWikiError as error:
        return str(error)
    needed = [event for event in agent.events if with_guards or event != GUARD_EVENT]
    if missing := [agent.events[event][0] for event in needed if event not in hooks]:
        return f"{agent.hooks_file()} lacks our hooks for {', '.join(missing)}. {run_init(agent)}"
    for hook in hooks.values():
        for path in (hook.python, os.path.join(hook.packages, PACKAGE.name)):
            if not os.path.exists(path):
                return f"The hooks point at {path}, which has moved or is gone. {run_init(agent)}"
        if hook.home != home.resolve():
            return f"The hooks keep their data in {hook.home}, not in {home}. {run_init(agent)}"
    return ""


def awaited_approvals(project: Project) -> list[str]:
    """What the user has yet to approve in each client before it runs our hooks."""
    return [approval for agent in installed() if (approval := agent.awaited_approval(project))]


def are_current(agent: Agent, home: Path) -> bool:
    """Whether the registered hooks are the ones that this install would register."""
    return all(
        hook.command[1:] == _command(agent, home, event)[1:]
        for event, hook in registered(agent).items()
        if event != GUARD_EVENT
    )


def tools_left_out(agent: Agent) -> list[str]:
    """Such as "PostToolUse on Bash", for each tool that an earlier version did not register a hook for."""
    missing = []
    for event, hook in registered(agent).items():
        their_name, matcher = agent.events.get(event, (event, ""))
        if matcher and hook.matcher != "*":
            tools = [tool for tool in matcher.split("|") if tool not in hook.matcher.split("|")]
            missing += [f"{their_name} on {tool}" for tool in tools]
    return missing


def trial_input(
    agent: Agent, event: str, root: Path, command: str = "", file: str = "README.md", text: str = ""
) -> str:
    """What the client might give the hook. The tool runs `command`, or else writes `text` to `file`."""
    their_name, _ = agent.events.get(event, (event, ""))
    payload: Json = {"hook_event_name": their_name, "session_id": TRIAL_SESSION, "cwd": str(root)}
    payload |= {"source": "startup", "transcript_path": "", "prompt": "Hello.", "error": "Exit code 1"}
    return json.dumps(payload | agent.trial_tool(command, root / file, text))


def cache_bytecode() -> None:
    """Some installers compile nothing, and the first hook should be as quick as the rest."""
    import compileall  # Late: only `init` needs it.

    compileall.compile_file(PACKAGE / "__init__.py", quiet=2)
    compileall.compile_dir(PACKAGE / "hook", quiet=2)
