"""Gemini CLI as an `Agent`. `agents/agent.py` says what each method does."""

from pathlib import Path

from compile_wiki.agents.agent import MCP_NAME, Agent
from compile_wiki.agents.gemini.folders import config_dir
from compile_wiki.agents.gemini.settings import GeminiSettings, is_trusted, read_setting
from compile_wiki.agents.settings import Json
from compile_wiki.core.project import Project
from compile_wiki.hook.gemini import EDITORS, READER, SHELL

HOOK_NAME = "compile-wiki"  # The client shows it while the hook runs, and `/hooks disable` takes it.


class GeminiAgent(Agent):
    name = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    marker = "GEMINI_CLI"
    # PreCompress is left out: it comes before every call to the model, and compression keeps the transcript.
    events = {  # noqa: RUF012
        "SessionStart": ("SessionStart", ""),
        "UserPromptSubmit": ("BeforeAgent", ""),
        "PreToolUse": ("BeforeTool", f"^({'|'.join((*EDITORS, SHELL))})$"),
        "PostToolUse": ("AfterTool", f"^({'|'.join((READER, *EDITORS, SHELL))})$"),
        "Stop": ("AfterAgent", ""),
        "SessionEnd": ("SessionEnd", ""),
    }

    def config_dir(self) -> Path:
        return config_dir()

    def hooks_file(self) -> Path:
        return config_dir() / "settings.json"

    def settings(self) -> GeminiSettings:
        return GeminiSettings()

    def register_mcp(self, command: list[str]) -> list[str]:
        settings = self.settings()
        servers = settings.data.setdefault("mcpServers", {})
        kept = servers[MCP_NAME] if isinstance(servers.get(MCP_NAME), dict) else {}  # Such as `trust`.
        servers[MCP_NAME] = kept | {"command": command[0], "args": command[1:]}
        return [f"Registered the MCP server in {settings.path}."] if settings.save() else []

    def unregister_mcp(self) -> list[str]:
        settings = self.settings()
        if settings.data.get("mcpServers", {}).pop(MCP_NAME, None) is None:
            return []
        if not settings.data["mcpServers"]:
            del settings.data["mcpServers"]
        settings.save()
        return [f"Removed the MCP server from {settings.path}."]

    def trial_tool(self, command: str, file: Path, text: str) -> Json:
        if command:
            return {"tool_name": SHELL, "tool_input": {"command": command}}
        edit = {"file_path": str(file), "old_string": "", "new_string": text}
        return {"tool_name": "replace", "tool_input": edit}

    def hook(self, command: list[str], seconds: int, event: str) -> Json:
        return {"name": HOOK_NAME, **super().hook(command, seconds, event), "timeout": seconds * 1000}

    def instruction_files(self, project: Project) -> list[Path]:
        root = project.root
        files = root / ".gemini" / "settings.json", self.hooks_file()
        chosen = next(
            filter(None, (read_setting(file, "context", "fileName") for file in files)), "GEMINI.md"
        )
        names = chosen if isinstance(chosen, list) else [chosen]
        # A repository's settings must not make us read a file outside it.
        names = [name for name in names if isinstance(name, str) and Path(name).name == name]
        folders = [config_dir()] if project.is_profile else [config_dir(), root]
        return [folder / name for folder in folders for name in names]

    def awaited_approval(self, project: Project) -> str:
        folder = project.worktree or project.root
        if is_trusted(folder):
            return ""
        return (
            f"Gemini CLI runs hooks only in a folder that you trust. Start `gemini` in {folder} and trust it."
        )

    def hooks_disabled(self, project: Project) -> str:
        files = (project.worktree or project.root) / ".gemini" / "settings.json", self.hooks_file()
        for file in files:
            disabled = read_setting(file, "hooksConfig", "disabled")
            if isinstance(disabled, list) and HOOK_NAME in disabled:
                return f"`hooksConfig.disabled` in {file} names our hooks. Remove {HOOK_NAME} from it."
        for file in files:  # The first that sets it wins.
            if (enabled := read_setting(file, "hooksConfig", "enabled")) is not None:
                return "" if enabled else f"`hooksConfig.enabled` is false in {file}. Remove it."
        return ""
