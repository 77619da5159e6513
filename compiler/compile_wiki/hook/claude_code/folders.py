"""Where Claude Code keeps its settings, transcripts and memory."""

import os
from pathlib import Path


def claude_config_dir() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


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
