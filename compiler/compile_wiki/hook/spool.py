"""The spool, where hooks leave work, and the lock that keeps to one worker.

A spool file is the event, the project and the hook's raw input, with a zero byte between them.
"""

import os
import sys
import time
from io import BufferedWriter

from compile_wiki.hook.switches import CONFIG, is_trial, private

MAX_LOG_BYTES = 2**20
HALTED = "worker.halted"  # Says why the worker could not use the settings.
START_WORKER = (
    "import sys; sys.path.append(sys.argv[1]); from compile_wiki.worker import main; main(sys.argv[2])"
)


def queue(home: str, event: str, project: str, raw: bytes = b"{}") -> None:
    """Write first and try the lock second: a worker that is leaving looks again after it unlocks."""
    folder = os.path.join(home, "spool")
    os.makedirs(folder, 0o700, exist_ok=True)
    path = os.path.join(folder, f"{time.time_ns()}-{os.getpid()}")
    with open(path + ".draft", "wb", opener=private) as file:
        file.write(b"\0".join((event.encode(), os.fsencode(project), raw)))
    if is_trial():
        os.unlink(path + ".draft")
        return
    os.replace(path + ".draft", path + ".job")
    lock = try_worker_lock(home)
    if lock:
        lock.close()
        _start_worker(home)


def waiting(home: str) -> list[str]:
    """The spool files, oldest first."""
    folder = os.path.join(home, "spool")
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in sorted(names) if name.endswith(".job")]


def why_halted(home: str) -> str:
    """Why broken settings stopped the worker, or "" if they did not or have been changed since."""
    path = os.path.join(home, HALTED)
    try:
        if os.path.getmtime(path) < os.path.getmtime(os.path.join(home, CONFIG)):
            return ""
        with open(path, encoding="utf-8") as file:
            return file.read()
    except OSError:
        return ""


def queued_at(path: str) -> float:
    return int(os.path.basename(path).partition("-")[0]) / 1e9


def read(path: str) -> tuple[str, str, bytes]:
    with open(path, "rb") as file:
        event, project, raw = file.read().split(b"\0", 2)
    return event.decode(), os.fsdecode(project), raw


def try_worker_lock(home: str) -> BufferedWriter | None:
    """The lock is held until the file is closed or its process dies."""
    file = open(os.path.join(home, "worker.lock"), "ab", opener=private)  # noqa: SIM115
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        file.close()
        return None
    return file


def open_log(home: str, name: str) -> BufferedWriter:
    path = os.path.join(home, "logs", name)
    if not os.path.isdir(os.path.dirname(path)):
        os.mkdir(os.path.dirname(path), 0o700)  # Not makedirs: a home that was removed stays removed.
    is_full = os.path.exists(path) and os.path.getsize(path) > MAX_LOG_BYTES
    return open(path, "wb" if is_full else "ab", opener=private)


def log_error(home: str, event: str, error: Exception) -> None:
    # An error's message can quote the hook's input, which is not redacted.
    reason = error if isinstance(error, OSError) else type(error).__name__
    if is_trial():
        print(reason, file=sys.stderr)
        return
    with open_log(home, "hooks.log") as log:
        log.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {event}: {reason}\n".encode(errors="replace"))


def worker_command(python: str, packages: str, home: str) -> list[str]:
    return [python, "-I", "-c", START_WORKER, packages, home]


def _start_worker(home: str) -> None:
    """The worker gets none of the hook's pipes, which the client would wait on."""
    packages = __file__.rsplit(os.sep, 3)[0]  # The folder that holds `compile_wiki`.
    command = worker_command(sys.executable, packages, home)
    with open(os.devnull, "rb") as nothing, open_log(home, "crashes.log") as log:
        if sys.platform == "win32":
            import subprocess

            flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
            subprocess.Popen(command, stdin=nothing, stdout=log, stderr=log, creationflags=flags)
        elif os.fork() == 0:
            try:
                os.setsid()
                for descriptor, file in enumerate((nothing, log, log)):
                    os.dup2(file.fileno(), descriptor)
                os.execv(sys.executable, command)
            finally:
                os._exit(1)
