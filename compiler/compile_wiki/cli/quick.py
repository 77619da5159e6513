"""What makes the everyday commands start quickly."""

import atexit
import gc
import os
from pathlib import Path
from typing import Any

COLLECT_AFTER = 200_000  # New objects. With Python's own 700, it would collect all through the imports.
# For each command, its options and the parameters that they set.
COMMON = {"--json": "as_json", "--project": "folder"}
OPTIONS = {
    "run": COMMON,
    "status": COMMON,
    "remember": COMMON | {"--global": "everywhere", "--kind": "kind", "--topic": "topic"},
    "search": COMMON
    | {"-k": "limit", "--keyword": "keyword", "--all-projects": "all_projects"}
    | {"--kind": "kind", "--topic": "topic", "--file": "file"},
}
WITHOUT_TYPER = {"remember": "remember:remember"}  # The same command, in a module that imports less.
FLAGS = ("--json", "--global", "--keyword", "--all-projects")
WORDS = {"remember": "words", "search": "query"}  # The parameter that takes all other arguments.


def tune_process() -> None:
    """Spare the work that a short-lived process gains nothing from."""
    gc.set_threshold(COLLECT_AFTER)
    atexit.register(gc.freeze)  # Python would search all objects for cycles on its way out.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start a thread for each core.


def options(args: list[str]) -> dict[str, Any] | None:
    """The command's parameters, read without Typer's parser, which loads pydantic.

    None if the arguments are unusual or wrong. Typer then reads them.
    """
    command, rest = args[0], iter(args[1:])
    if command not in OPTIONS:
        return None
    found: dict[str, Any] = {}
    words: list[str] = []
    for arg in rest:
        if arg == "--":
            words += rest
        elif not arg.startswith("-"):
            words.append(arg)
        elif arg not in OPTIONS[command]:
            return None
        else:
            value = True if arg in FLAGS else _value(arg, next(rest, ""))
            if not value:
                return None
            found[OPTIONS[command][arg]] = value
    if bool(words) != (command in WORDS):
        return None  # Words are missing, or the command takes none.
    if words:
        found[WORDS[command]] = words
    return found


def _value(option: str, text: str) -> Path | int | str | None:
    if option == "--project":
        return Path(text) if text else None
    if option == "-k":
        return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None
    return text
