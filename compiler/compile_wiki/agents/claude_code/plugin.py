"""What Claude Code shows of our plugin: whether it is installed, and who gave one of its commands."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from compile_wiki.hook.claude_code.folders import claude_config_dir, read_setting, settings_files

NAME = "compile-wiki@compile-wiki"


def is_installed() -> bool:
    """For the user, or for some project."""
    is_enabled = _switch_in(claude_config_dir() / "settings.json")
    if is_enabled is not None:
        return is_enabled
    with suppress(LookupError, TypeError):
        return bool(read_setting(claude_config_dir() / "plugins/installed_plugins.json", "plugins")[NAME])
    return False


def is_enabled_in(root: Path) -> bool:
    switches = [_switch_in(path) for path in settings_files(root)]
    return next((switch for switch in switches if switch is not None), False)


def _switch_in(settings: Path) -> bool | None:
    with suppress(LookupError, TypeError):
        return bool(read_setting(settings, "enabledPlugins")[NAME])
    return None


def is_run_for_a_person(markers: list[str]) -> bool:
    """Whether this process is the plugin's hook, in a client that no agent has started.

    The client sets its marker for hooks too, so our own environment cannot tell. Our parent's can: it has
    a marker if it is the agent's shell, or a client that was started from that shell.
    """
    if "CLAUDE_PLUGIN_ROOT" not in os.environ or os.environ.get("AI_AGENT", "").endswith("_agent"):
        return False
    return not _parents_variables() & {*markers, "CLAUDE_CODE_CHILD_SESSION"}


def _parents_variables() -> set[str]:
    """The names of those that are not empty. Windows does not show them, and a process can hide them."""
    entries: list[bytes] = []
    if sys.platform == "linux":
        with suppress(OSError):
            entries = Path(f"/proc/{os.getppid()}/environ").read_bytes().split(b"\0")
    elif sys.platform != "win32":
        command = ["/bin/ps", "eww", "-o", "command=", "-p", str(os.getppid())]
        entries = subprocess.run(command, capture_output=True, check=False).stdout.split()
    pairs = (entry.partition(b"=") for entry in entries)
    return {os.fsdecode(name) for name, _, value in pairs if value}
