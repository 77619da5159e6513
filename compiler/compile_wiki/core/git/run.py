"""Run git, without the user's hooks, signing or settings."""

import os
import subprocess
from pathlib import Path

from compile_wiki.core.errors import CompileWikiError

AUTHOR = "compile-wiki"
NOWHERE = "/dev/null"  # Git documents this name for every system, and not Windows' own.
OPTIONS = (
    *(f"core.hooksPath={NOWHERE}", "commit.gpgSign=false", "core.autocrlf=false", "core.fsmonitor=false"),
    *("core.longpaths=true", "core.quotePath=false", "gc.autoDetach=false", "maintenance.autoDetach=false"),
    *(f"user.name={AUTHOR}", "user.email=compile-wiki@localhost"),
)
# The user's repository may belong to another account. Reading it fetches nothing, and diffs no large file.
READING_OPTIONS = ("safe.directory=*", "protocol.allow=never", "core.bigFileThreshold=1m")


class GitFailed(CompileWikiError):
    def __init__(self, folder: Path, stderr: bytes) -> None:
        self.reason = stderr.decode(errors="replace").strip().split("\n")[0]
        super().__init__(f"git failed in {folder}: {self.reason}. Mend that and run `compile-wiki` again.")


def run_git(folder: Path, *args: str, input: bytes = b"", check: bool = True, ours: bool = True) -> bytes:
    """Return git's output. A failure raises GitFailed, or with `check=False` returns nothing.

    Pass `ours=False` to read the user's repository.
    """
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": NOWHERE, "GIT_CONFIG_NOSYSTEM": "1", "GIT_OPTIONAL_LOCKS": "0"}
    environment["GIT_NO_LAZY_FETCH"] = "1"  # Reading a partial clone would fetch into it.
    options = OPTIONS if ours else OPTIONS + READING_OPTIONS
    command = ["git", *(part for option in options for part in ("-c", option)), *args]
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, input=input, capture_output=True, umask=0o077
        )
    except FileNotFoundError:
        raise CompileWikiError("git was not found. Install it, or put it on your PATH.") from None
    # grep's status is 1 for no match, and also when it could not read a file.
    found_no_match = args[0] == "grep" and done.returncode == 1 and not done.stderr
    if done.returncode == 0 or found_no_match:
        return done.stdout
    if check:
        raise GitFailed(folder, done.stderr)
    return b""
