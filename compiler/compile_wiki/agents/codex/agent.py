"""Codex as an `Agent`. `agents/agent.py` says what each method does."""

from collections.abc import Iterator
from pathlib import Path

from compile_wiki.agents.agent import MCP_NAME, Agent
from compile_wiki.agents.codex import config
from compile_wiki.agents.codex.folders import codex_home
from compile_wiki.agents.settings import Json
from compile_wiki.core.project import Project
from compile_wiki.hook import EVENTS, GUARD_EVENTS

MATCHERS = dict.fromkeys(("PreToolUse", "PostToolUse"), "Bash|apply_patch")
# A failed command comes as PostToolUse.
OUR_EVENTS = [event for event in EVENTS | GUARD_EVENTS if event != "PostToolUseFailure"]
SESSION_END_SECONDS = 3  # The client allows no more.
LOADED_BYTES = 32 * 1024  # A longer instruction file is cut.


class CodexAgent(Agent):
    name = "codex"
    title = "Codex"
    program = "codex"
    marker = "CODEX_THREAD_ID"
    events = {event: (event, MATCHERS.get(event, "")) for event in OUR_EVENTS}  # noqa: RUF012

    def config_dir(self) -> Path:
        return codex_home()

    def hooks_file(self) -> Path:
        return codex_home() / "hooks.json"

    def register_mcp(self, command: list[str]) -> list[str]:
        return [f"Added the MCP server {MCP_NAME} to {config.path()}."] if config.set_server(command) else []

    def unregister_mcp(self) -> list[str]:
        return [f"Removed the MCP server {MCP_NAME} from {config.path()}."] if config.set_server(None) else []

    def trial_tool(self, command: str, file: Path, text: str) -> Json:
        if command:
            return {"tool_name": "Bash", "tool_input": {"command": command}}
        added = "".join(f"+{line}\n" for line in text.split("\n"))
        patch = f"*** Begin Patch\n*** Add File: {file}\n{added}*** End Patch"
        return {"tool_name": "apply_patch", "tool_input": {"command": patch}}

    def hook(self, command: list[str], seconds: int, event: str) -> Json:
        return super().hook(command, SESSION_END_SECONDS if event == "SessionEnd" else seconds, event)

    def instruction_files(self, project: Project) -> list[Path]:
        files = []
        for folder in (codex_home(), project.root):
            override = folder / "AGENTS.override.md"
            files += [override] if override.is_file() else [override, folder / "AGENTS.md"]
        return [file for file in files if not file.is_file() or file.stat().st_size <= LOADED_BYTES]

    def awaited_approval(self, project: Project) -> str:
        waiting = [event for event, state, hash in self._states() if state.get("trusted_hash") != hash]
        if not waiting:
            return ""
        return (
            f"Codex skips our hooks for {', '.join(waiting)} until you trust them. "
            "Start `codex` and approve them when it asks, or in `/hooks`."
        )

    def hooks_disabled(self, project: Project) -> str:
        features = config.table("features")
        if features.get("hooks", features.get("codex_hooks")) is False:
            return f"Codex runs no hooks, since `features` in {config.path()} turns them off."
        if off := [event for event, state, _ in self._states() if state.get("enabled") is False]:
            return f"Our hooks for {', '.join(off)} are switched off in Codex. Switch them on in `/hooks`."
        return ""

    def _states(self) -> Iterator[tuple[str, Json, str]]:
        """For each hook of ours: its event, what the user decided, and its hash as it stands."""
        for event, groups in self.settings().hooks().items():
            for number, group in enumerate(groups):
                for place, hook in enumerate(group.get("hooks", [])):
                    if self.command_of(hook)[-1:] == [self.event_argument(event)]:
                        state = config.state_of(self.hooks_file(), event, number, place)
                        yield event, state, config.hash_of(event, group.get("matcher", ""), hook)
