"""Claude Code as an `Agent`. `agents/agent.py` says what each method does."""

from pathlib import Path

from compile_wiki.agents.agent import Agent
from compile_wiki.agents.claude_code import mcp, memory, plugin, quirks
from compile_wiki.agents.claude_code.settings import ClaudeSettings
from compile_wiki.agents.settings import Json
from compile_wiki.core.project import Project
from compile_wiki.hook import EVENTS, GUARD_EVENTS
from compile_wiki.hook.claude_code.folders import claude_config_dir

SHELLS, EDITORS = "Bash|PowerShell", "Edit|MultiEdit|Write|NotebookEdit"
MATCHERS = {
    "PreToolUse": f"{EDITORS}|{SHELLS}",
    "PostToolUse": f"Read|{EDITORS}|{SHELLS}",
    "PostToolUseFailure": SHELLS,
}


class ClaudeCodeAgent(Agent):
    name = "claude-code"
    title = "Claude Code"
    program = "claude"
    marker = "CLAUDECODE"
    events = {event: (event, MATCHERS.get(event, "")) for event in EVENTS | GUARD_EVENTS}  # noqa: RUF012

    def config_dir(self) -> Path:
        return claude_config_dir()

    def hooks_file(self) -> Path:
        return claude_config_dir() / "settings.json"

    def settings(self) -> ClaudeSettings:
        return ClaudeSettings()

    def register_mcp(self, command: list[str]) -> list[str]:
        return mcp.register(command)

    def unregister_mcp(self) -> list[str]:
        return mcp.unregister()

    def trial_tool(self, command: str, file: Path, text: str) -> Json:
        if command:
            return {"tool_name": "Bash", "tool_input": {"command": command}}
        edit = {"file_path": str(file), "old_string": "", "new_string": text}
        return {"tool_name": "Edit", "tool_input": edit}

    def event_argument(self, event: str) -> str:
        return event

    def hook(self, command: list[str], seconds: int, event: str) -> Json:
        """With `args`, the client starts no shell."""
        return {"type": "command", "command": command[0], "args": command[1:], "timeout": seconds}

    def command_of(self, hook: Json) -> list[str]:
        args = hook.get("args")
        return [str(word) for word in (hook.get("command"), *args)] if isinstance(args, list) else []

    def instruction_files(self, project: Project) -> list[Path]:
        return memory.instruction_files(project)

    def memory_folder(self, project: Project) -> Path:
        return project.memory_folder

    def set_readable(self, folder: Path, names: list[str], *, is_allowed: bool) -> bool:
        settings = self.settings()
        if is_allowed:
            settings.allow_reading(folder, names)
        else:
            settings.stop_allowing(folder, names)
        return settings.save()

    def has_plugin(self, project: Project | None = None) -> bool:
        return plugin.is_enabled_in(project.root) if project else plugin.is_installed()

    def hooks_disabled(self, project: Project) -> str:
        return quirks.hooks_disabled(project)

    def warnings(self, project: Project) -> list[str]:
        return [message for message in (quirks.too_old(project), quirks.memory_moved(project)) if message]
