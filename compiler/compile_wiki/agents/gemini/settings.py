"""Gemini CLI's `settings.json`, which has its hooks and MCP servers, and may have comments."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from compile_wiki.agents.gemini import jsonc
from compile_wiki.agents.gemini.folders import config_dir
from compile_wiki.agents.settings import Json, SettingsFile
from compile_wiki.core.files import read_text


class GeminiSettings(SettingsFile):
    switches = ("enabled", "disabled", "notifications")

    def __init__(self) -> None:
        super().__init__(config_dir() / "settings.json")

    def _parsed(self, text: str) -> Json:
        data = super()._parsed(jsonc.without_comments(text))
        if not isinstance(data.get("mcpServers", {}), dict):
            raise self._refusal("has the wrong shape: `mcpServers` must be an object")
        return data

    def _as_text(self) -> str:
        plain = jsonc.without_comments(self._text)
        if plain == self._text:
            return super()._as_text()
        return jsonc.edited(self._text if plain.strip() else self._text + "\n{}\n", self.data)

    def restore(self) -> bool:
        """Not if that would lose a comment that was written since."""
        former = read_text(self.backup) if self.backup.exists() else ""
        return jsonc.comments(former) == jsonc.comments(self._text) and super().restore()


def read_setting(path: Path, *names: str) -> Any:
    """The value under these names, one inside the other. None if there is none, or the file is not sound."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        value = json.loads(jsonc.without_comments(read_text(path)))
        for name in names:
            value = value[name]
        return value
    return None


def is_trusted(folder: Path) -> bool:
    """As the client decides it: the longest rule that covers the folder counts."""
    if (given := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return given == "true"
    if read_setting(config_dir() / "settings.json", "security", "folderTrust", "enabled") is False:
        return True
    file = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or config_dir() / "trustedFolders.json"
    rules = read_setting(Path(file))
    for path in sorted(rules if isinstance(rules, dict) else (), key=len, reverse=True):
        covered = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        if folder.resolve().is_relative_to(os.path.realpath(covered)):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False
