"""The user's Claude Code `settings.json`, which has its hooks and permissions."""

import re
from pathlib import Path

from compile_wiki.agents.settings import SettingsFile
from compile_wiki.hook.claude_code.folders import claude_config_dir


class ClaudeSettings(SettingsFile):
    def __init__(self) -> None:
        super().__init__(claude_config_dir() / "settings.json")

    def allow_reading(self, folder: Path, names: list[str]) -> None:
        allowed = self.data.get("permissions", {}).get("allow", [])
        missing = [rule for rule in _read_rules(folder, names) if rule not in allowed]
        self.replace_list("permissions", "allow", allowed + missing)

    def stop_allowing(self, folder: Path, names: list[str]) -> None:
        allowed = self.data.get("permissions", {}).get("allow", [])
        ours = _read_rules(folder, names)
        self.replace_list("permissions", "allow", [rule for rule in allowed if rule not in ours])


def _read_rules(folder: Path, names: list[str]) -> list[str]:
    """Permission rules such as `Read(//c/wiki/MEMORY.md)`, with any glob characters in the folder escaped."""
    path = re.sub(r"^([A-Za-z]):", lambda drive: f"/{drive[1].lower()}", folder.resolve().as_posix())
    path = re.sub(r"[][*?]", r"\\\g<0>", path)
    return [f"Read(/{path}/{name})" for name in names]
