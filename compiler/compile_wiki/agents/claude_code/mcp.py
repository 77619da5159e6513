"""Our MCP server's entry in Claude Code's `.claude.json`, as `claude mcp add --scope user` writes it."""

import json
import os
from pathlib import Path
from typing import Any

from compile_wiki.agents.agent import MCP_NAME
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import make_private, read_text, write_bytes
from compile_wiki.hook.claude_code.folders import claude_config_dir


def config_path() -> Path:
    if (legacy := claude_config_dir() / ".config.json").exists():  # The client still prefers it.
        return legacy
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~").expanduser().absolute() / ".claude.json"


def register(command: list[str]) -> list[str]:
    if _set({"type": "stdio", "command": command[0], "args": command[1:], "env": {}}):
        return [f"Added the MCP server {MCP_NAME} to {config_path()}."]
    return []


def unregister() -> list[str]:
    return [f"Removed the MCP server {MCP_NAME} from {config_path()}."] if _set(None) else []


def _set(server: dict[str, Any] | None) -> bool:
    """Write our entry, or remove it if `server` is None. Return whether the file changed."""
    path = config_path()
    try:
        data = json.loads(read_text(path)) if path.exists() else {}
        servers = data.setdefault("mcpServers", {})
        if servers.get(MCP_NAME) == server:
            return False
    except (ValueError, AttributeError, RecursionError):
        if not server:
            return False
        raise CompileWikiError(
            f"{path} is not what Claude Code writes, so it was left untouched and the MCP server was not "
            "added. Mend it and run `compile-wiki init` again."
        ) from None
    servers[MCP_NAME] = server
    if not server:
        del servers[MCP_NAME]
    if not servers:
        del data["mcpServers"]
    if data:
        make_private(path.parent)
        write_bytes(path, json.dumps(data, indent=2, ensure_ascii=False).encode(errors="backslashreplace"))
    else:
        path.unlink()
    return True
