"""Search added text for a regular expression, under a time limit.

Importing `re` takes a third of a hook's time, so it waits until the text holds a word that a match needs.
"""

import sys

SECONDS = 0.1  # Of processor time, for one pattern.
WINDOW = 4000  # `re` does not always notice a signal, so it gets this many characters at a time.
_SPECIAL = "\\.^$*+?{[()|"
_MARKS = bytes(chr(code) in _SPECIAL for code in range(256))


class TooSlow(Exception):
    """The search ran out of time."""


def added(pattern: str, old: str, new: str) -> str:
    """The line of a match that the new text has more often than the old, or "". It may raise `TooSlow`."""
    if not _may_match(pattern, new):
        return ""
    import _signal as signal  # type: ignore[import-not-found]
    import re  # Late: see the top of the file.

    try:
        re.compile(pattern, re.MULTILINE)
    except (re.error, OverflowError, RecursionError):
        return ""
    try:
        handler = signal.signal(signal.SIGVTALRM, _give_up)
    except (AttributeError, ValueError):  # On Windows, or in a thread.
        return _added_in_child(pattern, old, new)
    try:
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
            return _added(pattern, old, new)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    finally:
        signal.signal(signal.SIGVTALRM, handler)


def _give_up(*_: object) -> None:
    raise TooSlow


def _added_in_child(pattern: str, old: str, new: str) -> str:
    import json  # Late, both: few systems need them.
    import subprocess

    command = [sys.executable, "-I", "-S", __file__]
    try:
        given = json.dumps([pattern, old, new]).encode()
        done = subprocess.run(command, input=given, capture_output=True, timeout=10 * SECONDS, check=True)
    except (subprocess.SubprocessError, OSError) as error:
        raise TooSlow from error
    return str(json.loads(done.stdout))


def _added(pattern: str, old: str, new: str) -> str:
    had: dict[str, int] = {}
    for text, _ in _matches(pattern, old):
        had[text] = had.get(text, 0) + 1
    found: dict[str, list[int]] = {}
    for text, start in _matches(pattern, new):
        found.setdefault(text, []).append(start)
    for text, starts in found.items():
        # A match over several lines may have been cut in two by a window of the old text.
        if len(starts) > (old.count(text) if "\n" in text else had.get(text, 0)):
            lines = [new[new.rfind("\n", 0, start) + 1 : start + 200].split("\n")[0] for start in starts]
            return next((line for line in lines if line not in old), lines[0]).strip() or repr(text)
    return ""


def _matches(pattern: str, text: str) -> list[tuple[str, int]]:
    """Each match without the space around it, and where it starts."""
    import re  # Late: see the top of the file.

    compiled, found, start = re.compile(pattern, re.MULTILINE), [], 0
    while start < len(text):
        end = start + WINDOW
        if end < len(text):
            end = text.rfind("\n", start, end) + 1 or end
        for match in compiled.finditer(text, start, end):
            if match[0]:
                core = match[0].strip() or match[0]
                found.append((core, match.start() + match[0].index(core)))
        start = end
    return found


def _may_match(pattern: str, text: str) -> bool:
    if pattern.startswith("(?i)") and pattern.isascii():
        pattern, text = pattern[4:], text.casefold()
        return any(word.lower() in text for word in needed(pattern))
    return any(word in text for word in needed(pattern))


def needed(pattern: str) -> list[str]:
    """Words of which every match holds one. It is [""] where that is hard to tell."""
    try:
        words, end = _alternatives(pattern, pattern.encode("ascii", "replace").translate(_MARKS), 0)
    except (ValueError, IndexError, RecursionError):
        return [""]
    return words if end >= len(pattern) else [""]


def _alternatives(pattern: str, marks: bytes, at: int) -> tuple[list[str], int]:
    """The needed words of the group that starts here, and where it ends."""
    words: list[str] = []  # Those of the alternatives that have ended.
    best, shortest = [""], 0  # The current alternative's best choice of words, and its shortest one's length.
    run = ""  # The plain characters since the last special one.
    while True:
        end = marks.find(1, at)
        if end < 0:
            end = len(pattern)
        run += pattern[at:end]
        mark, at = pattern[end : end + 1], end + 1
        if mark == "\\" and not pattern[at].isalnum():
            run, at = run + pattern[at], at + 1
            continue
        if mark in ("*", "?", "{"):  # The character before it may be absent.
            run = run[:-1]
        if len(run) > shortest:
            best, shortest = [run], len(run)
        run = ""
        if mark in ("", ")"):
            return words + best, end
        if mark == "|":
            words, best, shortest = words + best, [""], 0
        elif mark == "\\":
            if pattern[at] not in "bBdDsSwWAZntr":
                raise ValueError("a character's code, or a reference to a group")
            at += 1
        elif mark == "{":
            end = pattern.index("}", at)
            if pattern[at:end].strip("0123456789,"):
                raise ValueError("a plain brace")
            at = end + 1
        elif mark == "[":
            at += pattern.startswith("^", at)
            at += pattern.startswith("]", at)
            while pattern[at] != "]":
                at += 2 if pattern[at] == "\\" else 1
            at += 1
        elif mark == "(":
            looks_around = pattern.startswith(("?=", "?!", "?<=", "?<!"), at)
            if pattern.startswith("?", at):
                if not looks_around and not pattern.startswith(("?:", "?>"), at):
                    raise ValueError("flags, a name or a condition")
                at += 2
            inner, end = _alternatives(pattern, marks, at)
            at = end + 1
            is_needed = not looks_around and not pattern.startswith(("*", "?", "{"), at)
            if is_needed and min(map(len, inner)) > shortest:
                best, shortest = inner, min(map(len, inner))


if __name__ == "__main__":  # As `_added_in_child` runs it.
    import json

    print(json.dumps(_added(*json.load(sys.stdin))))
