"""What `init`, `doctor` and `uninstall` need to know of a coding agent."""

import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from shutil import which

from compile_wiki.agents.settings import Json, SettingsFile
from compile_wiki.core.project import Project

MCP_NAME = "compile-wiki"
# If our Python is gone the shell exits with 127, which a client may take as a refusal.
NEVER_FAIL = " || true"


class Agent(ABC):
    """The methods that are not abstract suit a client that runs a hook's `command` in a shell."""

    name: str  # As in `init --agent NAME`. With "_" for "-", it names its folders in `agents/` and `hook/`.
    title: str
    program: str
    marker: str  # A variable that the client sets for the commands that its model runs.
    # For each of our events that the client has: its own name for it, and the tools to match or "".
    events: Mapping[str, tuple[str, str]]

    @abstractmethod
    def config_dir(self) -> Path:
        """The folder of the user's own settings."""

    @abstractmethod
    def hooks_file(self) -> Path:
        """The user's JSON file that lists hooks."""

    @abstractmethod
    def register_mcp(self, command: list[str]) -> list[str]:
        """Add our MCP server, and return the changes in words."""

    @abstractmethod
    def unregister_mcp(self) -> list[str]:
        """Remove our MCP server, and return the changes in words."""

    @abstractmethod
    def trial_tool(self, command: str, file: Path, text: str) -> Json:
        """A hook's input about a tool that runs `command`, or else writes `text` to `file`."""

    def settings(self) -> SettingsFile:
        return SettingsFile(self.hooks_file())

    def is_found(self) -> bool:
        """An editor or a desktop app brings its own program, so the folder counts too."""
        return bool(which(self.program)) or os.path.isdir(self.config_dir())

    def event_argument(self, event: str) -> str:
        """What tells `hook/main.py` the event, and whose formats to use."""
        return f"{self.name.replace('-', '_')}:{event}"

    def hook(self, command: list[str], seconds: int, event: str) -> Json:
        """The entry that makes the client run `command` on one of our events."""
        return {"type": "command", "command": shlex.join(command) + NEVER_FAIL, "timeout": seconds}

    def command_of(self, hook: Json) -> list[str]:
        """The reverse of `hook`. It is given other people's entries too."""
        try:
            return shlex.split(str(hook.get("command")).removesuffix(NEVER_FAIL))
        except ValueError:
            return []

    def instruction_files(self, project: Project) -> list[Path]:
        """What every session loads by itself, whether or not it exists yet."""
        return []

    def memory_folder(self, project: Project) -> Path | None:
        """The folder whose MEMORY.md every session loads, if the client has one."""
        return None

    def set_readable(self, folder: Path, names: list[str], *, is_allowed: bool) -> bool:
        """Give or take back the permission to read these files. Return whether the settings changed."""
        return False

    def has_plugin(self, project: Project | None = None) -> bool:
        """Whether our plugin is installed in the client, or enabled for this project. It brings the hooks."""
        return False

    def awaited_approval(self, project: Project) -> str:
        """What the user has yet to approve before our hooks run, and how, or "". We never approve it."""
        return ""

    def hooks_disabled(self, project: Project) -> str:
        """Which setting keeps our hooks from running, or ""."""
        return ""

    def warnings(self, project: Project) -> list[str]:
        """What else about this client may keep it from working with us."""
        return []
