"""Run git, without the user's hooks, signing or settings."""

import os
import signal
import subprocess
import sys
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
# A remote needs the user's credential helper and SSH settings. Nothing may ask for a password.
REMOTE_OPTIONS = ("protocol.ext.allow=never", "credential.interactive=false", "push.gpgSign=false")
REMOTE_VARIABLES = ("GIT_SSH", "GIT_SSL_", "GIT_CONFIG_GLOBAL")
NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


class GitFailed(CompileWikiError):
    def __init__(self, folder: Path, stderr: bytes) -> None:
        self.reason = stderr.decode(errors="replace").strip().split("\n")[0]
        super().__init__(f"git failed in {folder}: {self.reason}. Mend that and run `compile-wiki` again.")


def run_git(
    folder: Path,
    *args: str,
    input: bytes = b"",
    check: bool = True,
    ours: bool = True,
    remote_seconds: int = 0,
) -> bytes:
    """Return git's output. A failure raises GitFailed, or with `check=False` returns nothing.

    Pass `ours=False` to read the user's repository, and a time limit in `remote_seconds` to reach a remote.
    """
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    options: tuple[str, ...] = OPTIONS if ours else OPTIONS + READING_OPTIONS
    if remote_seconds:
        environment |= {
            name: value for name, value in os.environ.items() if name.startswith(REMOTE_VARIABLES)
        }
        environment |= NO_PROMPTS
        options += REMOTE_OPTIONS
    else:
        environment |= {"GIT_CONFIG_GLOBAL": NOWHERE, "GIT_CONFIG_NOSYSTEM": "1", "GIT_OPTIONAL_LOCKS": "0"}
    environment["GIT_NO_LAZY_FETCH"] = "1"  # Reading a partial clone would fetch into it.
    command = ["git", *(part for option in options for part in ("-c", option)), *args]
    try:
        if remote_seconds:
            done = _run_detached(command, folder, environment, remote_seconds)
        else:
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


def _run_detached(
    command: list[str], folder: Path, environment: dict[str, str], seconds: int
) -> subprocess.CompletedProcess[bytes]:
    """In a session of its own, ssh has no terminal to ask on, and can be ended along with git."""
    process = subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    try:
        out, err = process.communicate(timeout=seconds)
    except subprocess.TimeoutExpired:
        out, err = b"", f"no answer in {seconds} seconds".encode()
    finally:
        if process.returncode is None:
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
    return subprocess.CompletedProcess(command, process.wait(), out, err)
