"""For `doctor`: a made-up tool call that should make a guard fire. Nothing of it is run or written."""

import re
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from compile_wiki.core.learning import Guard

LETTERS = "a0A _-./(\n"  # Tried in turn for a class of characters.
CLASSES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


def command_for(guard: Guard) -> str:
    if guard["kind"] == "before":
        return {"commit": "git commit -m sample", "push": "git push", "stop": ""}[guard["before"]]
    return str(guard.get("command", ""))


def path_for(guard: Guard) -> str:
    """A file that its first glob covers."""
    glob: str = guard.get("paths", ["sample"])[0]
    glob = re.sub(r"\{([^,}]*)[^}]*\}", r"\1", glob)
    glob = re.sub(r"\[[!^][^]]+\]", "_", glob)
    glob = re.sub(r"\[(.)[^]]*\]", r"\1", glob)
    path = re.sub(r"\*+", "sample", glob).replace("?", "x")
    return f"{path}sample" if path.endswith("/") else path


def text_for(guard: Guard) -> str:
    """A text that its pattern finds, or "" if the pattern is too intricate to make one."""
    pattern = guard.get("pattern", "sample")
    text = _example(_parser.parse(pattern))
    return text if re.search(pattern, text, re.MULTILINE) else ""


def _example(parts: Any) -> str:
    text = ""
    for operator, value in parts:
        match operator.name:
            case "LITERAL":
                text += chr(value)
            case "ANY":
                text += " "
            case "NOT_LITERAL":
                text += LETTERS.replace(chr(value), "")[0]
            case "IN":
                text += _member(value)
            case "BRANCH":
                text += _example(value[1][0])
            case "SUBPATTERN":
                text += _example(value[-1])
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                text += _example(value[2]) * min(value[0], 1000)
    return text


def _member(items: Any) -> str:
    """One character of a class such as [a-z_] or [^"]."""
    operator, value = items[0]
    if operator.name == "NEGATE":
        return next((letter for letter in LETTERS if not any(_has(item, letter) for item in items[1:])), "")
    if operator.name == "CATEGORY":
        return next(letter for letter in LETTERS if _has(items[0], letter))
    return chr(value[0] if operator.name == "RANGE" else value)


def _has(item: Any, letter: str) -> bool:
    operator, value = item
    if operator.name == "CATEGORY":
        return bool(re.match(CLASSES[value.name.rpartition("_")[2]], letter)) != ("_NOT_" in value.name)
    first, last = value if operator.name == "RANGE" else (value, value)
    return bool(first <= ord(letter) <= last)
