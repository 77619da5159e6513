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


def git_process(folder: Path, *args: str, input: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": NOWHERE, "GIT_CONFIG_NOSYSTEM": "1", "GIT_OPTIONAL_LOCKS": "0"}
    environment["GIT_NO_LAZY_FETCH"] = "1"  # Reading a partial clone would fetch into it.
    command = ["git", *(part for option in OPTIONS for part in ("-c", option)), *args]
    try:
        return subprocess.run(
            command, cwd=folder, env=environment, input=input, capture_output=True, umask=0o077
        )
    except FileNotFoundError:
        raise CompileWikiError("git was not found. Install it, or put it on your PATH.") from None


def run_git(folder: Path, *args: str, input: bytes = b"", check: bool = True) -> bytes:
    done = git_process(folder, *args, input=input)
    if check and done.returncode:
        reason = done.stderr.decode(errors="replace").strip().split("\n")[0]
        raise CompileWikiError(f"git failed in {folder}: {reason}. Mend that and run `compile-wiki` again.")
    return done.stdout if done.returncode == 0 else b""
