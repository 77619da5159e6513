"""What a hook does only when the plugin has started it."""

import subprocess
import sys

TURNED_ON = (
    "turned on for this project, offline. "
    "`compile-wiki init` offers a model, and `compile-wiki uninstall` turns it off."
)


def turn_on(home: str, folder: str) -> None:
    """Another process does it, since the standard library cannot write the settings."""
    command = [sys.executable, "-I", "-m", "compile_wiki", "plugin", "--turn-on", folder, "--home", home]
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
