"""Where Claude Code keeps its settings, transcripts and memory."""

import json
import os
from pathlib import Path
from typing import Any

# The variables that tell Claude Code where its own files and its shell are.
CLIENT_VARIABLES = ["CLAUDE_CONFIG_DIR", "CLAUDE_CODE_GIT_BASH_PATH"]


def claude_config_dir() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def has_claude_code() -> bool:
    return bool(os.environ.get("CLAUDE_CONFIG_DIR")) or os.path.isdir(claude_config_dir())


def settings_files(root: Path) -> tuple[Path, Path, Path]:
    """The project's local settings, its shared ones and the user's. The first that sets a value wins."""
    folder = root / ".claude"
    return folder / "settings.local.json", folder / "settings.json", claude_config_dir() / "settings.json"


def read_setting(path: Path, name: str) -> Any:
    """Raises LookupError if the file does not set it, or cannot be read."""
    try:
        return json.loads(path.read_bytes())[name]
    except (OSError, ValueError, TypeError, RecursionError):
        raise LookupError(name) from None


def memory_setting(path: Path) -> Path | None:
    try:
        return Path(read_setting(path, "autoMemoryDirectory")).expanduser()
    except (LookupError, TypeError, RuntimeError):
        return None


def memory_folder_of(root: Path) -> Path:
    """The shared settings are skipped, since a repository must not choose where we write."""
    local, _, user = settings_files(root)
    chosen = memory_setting(local) or memory_setting(user)
    if chosen and chosen.is_absolute():  # The client drops a relative path, and tries no further file.
        return chosen
    return claude_config_dir() / "projects" / client_folder_name(root) / "memory"


def client_folder_name(path: Path | str) -> str:
    """Claude Code's name for a directory's folder. It is lossy, so never key on it."""
    data = str(path).encode("utf-16-le", "surrogatepass")
    units = [int.from_bytes(data[at : at + 2], "little") for at in range(0, len(data), 2)]
    name = "".join(chr(unit) if unit < 128 and chr(unit).isalnum() else "-" for unit in units)
    if len(name) <= 200:
        return name
    number = 0
    for unit in units:
        number = (31 * number + unit) % 2**32
    number, suffix = min(number, 2**32 - number), ""
    while number:
        number, digit = divmod(number, 36)
        suffix = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + suffix
    return f"{name[:200]}-{suffix or 0}"
