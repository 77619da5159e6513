"""What a shell command is for."""

import posixpath
import re
from functools import lru_cache

from compile_wiki.hook.shell.steps import Step, steps
from compile_wiki.sources.paths import names_memory
from compile_wiki.sources.source import Redact

MAX_COMMAND = 600
_WRITES = re.compile(r"(?<![2&])>(?!\s*/dev/null)|\s-i\b|\b(tee|mv|cp|rm|python3?|perl|node|ed|patch|dd)\b")
_OURS = re.compile(r"(?:\S*[/\\])?compile[-_]wiki(?:\.exe)?(?: |$)")


@lru_cache(maxsize=64)  # Each open failure is compared with every later command.
def actions(command: str) -> tuple[Step, ...]:
    """The steps that do something, as opposed to looking around."""
    return tuple(step for step in steps(command) if not step.only_looks)


def runs_us(command: str) -> bool:
    return "compile" in command and any(_OURS.match(" ".join(step.words)) for step in steps(command))


def kept_of(command: str, redact: Redact) -> str:
    """The command, redacted and short, or "" if it has to do with our own pages."""
    command = redact(command)[:MAX_COMMAND]
    return "" if runs_us(command) or names_memory(command) else command


def may_write(command: str) -> bool:
    return bool(_WRITES.search(command))


def folder_of(command: str, cwd: str) -> str:
    """Where the command ran. `cwd` may be from before it or after it."""
    if "cd" not in command:
        return cwd
    for step in steps(command):
        if step.is_cd:
            target = posixpath.normpath(step.plain.removeprefix("cd").strip())
            if not cwd.endswith("/" + target.lstrip("./")):
                cwd = posixpath.normpath(posixpath.join(cwd, target))
    return cwd
