"""Name the causes in a command's output that are the same in any file and on any command line.

Plain string methods throughout, because compiling patterns would slow the hook down.
"""

from compile_wiki.hook.shared.programs import given
from compile_wiki.hook.shared.signature import is_location, plain_lines

# The cure for these depends on the name or the type at hand, whichever rule reports them.
_ABOUT_A_NAME = ("not defined", "undefined", "typecheck", "syntax", "parsing error")
_REFUSED = ("unknown ", "unrecognized ", "unrecognised ", "invalid ", "illegal ", "unexpected ", "no such ")
_UNKNOWN_FLAG = (
    *(refused + what for refused in _REFUSED for what in ("flag", "option", "argument", "switch")),
    "flag provided but not defined",
)
_NO_MODULE = (
    "no module named ", "cannot find module ", "cannot find package ", "cannot load such file -- ",
    "no required module provides package ", "can't resolve ",
)  # fmt: skip
_PHRASES = (*_UNKNOWN_FLAG, *_NO_MODULE, ": command not found", ": no matches found: ")
_QUOTES = "\"'`‘’:;,.()"


def causes(command: str, output: str) -> dict[str, str]:
    """Each cause, such as `rule errcheck` or `module yaml`, with the first line that states it."""
    found = {f"rule {rule}": line for rule, line in broken_rules(output).items()}
    lines = plain_lines(output)
    text = "\n".join(lines).lower()
    phrases = [phrase for phrase in _PHRASES if phrase in text]  # Most outputs have none, and are done fast.
    for line in lines:
        may_state_one = "* " in line or any(map(line.lower().__contains__, phrases))
        if may_state_one and (cause := _unknown_flag(command, line) or _missing(line) or _counted_rule(line)):
            found.setdefault(cause, line)
    return found


def _unknown_flag(command: str, line: str) -> str:
    """The flag must be on the command line, where it also shows which program refused it."""
    lower = line.lower()
    phrase = next(filter(lower.__contains__, _UNKNOWN_FLAG), "")
    if not phrase:
        return ""
    named = [word.strip(_QUOTES + "-").partition("=")[0] for word in line[lower.find(phrase) :].split()[2:]]
    for name in filter(None, named):
        if len(words := given(name, command)) > 1:
            return f"flag {words[0]} {words[-1]}"
    return ""


def _counted_rule(line: str) -> str:
    """A report may end with a count such as `* errcheck: 2`, which is left when the rest is cut off."""
    line = _without_task(line)
    name, _, count = line.removeprefix("* ").partition(": ")
    is_count = line.startswith("* ") and name.isalnum() and count.isdigit()
    return f"rule {name}" if is_count and name not in _ABOUT_A_NAME else ""


def _missing(line: str) -> str:
    lower = line.lower()
    for phrase in filter(lower.__contains__, _NO_MODULE):
        name = line[lower.find(phrase) + len(phrase) :].partition(" ")[0].strip("\"'`;,")
        if name and name[0] not in "./":  # What a path means depends on the file that holds it.
            return f"module {name}"
    if ": command not found" in line:
        before, _, after = line.partition(": command not found")
        return f"program {after.strip(': ') or before.rpartition(' ')[2]}"
    return "shell no matches found" if ": no matches found: " in line else ""


def broken_rules(output: str) -> dict[str, str]:
    """Each linter's rule that the output reports, with the first line that does."""
    found: dict[str, str] = {}
    for rule, line, _ in reports(output):
        found.setdefault(rule, line)
    return found


def reports(output: str) -> list[tuple[str, str, str]]:
    """Each line that reports a broken rule: the rule, the line, and the place as `file:line`."""
    found, heading = [], ""
    lines = [_without_task(line) for line in plain_lines(output)]
    for line, after in zip(lines, [*lines[1:], ""], strict=False):
        if after.startswith("--> "):  # Ruff puts the place below the message.
            line = f"{after.removeprefix('--> ')}: {line}"
        if " " not in line:
            heading = line
        elif rule := _rule_of(line):
            place = line.split()[0].rstrip(":")
            if place.replace(":", "").isdigit():
                place = f"{heading}:{place}"
            rest = place.rpartition(":")[0]
            has_column = rest.rpartition(":")[2].isdigit()
            found.append((rule, line, rest if has_column else place))
    return found


def _without_task(line: str) -> str:
    """A task runner may start each line with the task's name, as in `[lint] ` or `web:lint: `."""
    first, _, rest = line.partition(" ")
    is_task = first[0] + first[-1] == "[]" or (first.endswith(":") and first.count(":") == 2)
    return rest.lstrip() if is_task and rest and not is_location(first) else line


def _rule_of(line: str) -> str:
    """The rule in a line such as `a.go:3:1: message (rule)` or `a.py:3:1: E501 message`, or ""."""
    words = line.split()
    if len(words) < 3 or any(map(line.lower().__contains__, _ABOUT_A_NAME)):
        return ""
    place, first, last = words[0], words[1], words[-1]
    if ":" in place and place.replace(":", "").isdigit():  # ESLint, which names the file above.
        return last if first == "error" and _is_eslint_rule(last, line) else ""
    if not is_location(place):
        return ""
    name = last[1:-1]
    is_name = name.replace("-", "").replace("_", "").isalnum() and name[:1].isalpha()
    # A test's log line has no column, and may end with any word in brackets.
    has_column = place.rstrip(":").count(":") > 1
    if last[0] + last[-1] == "()" and is_name and name.islower() and (has_column or "duplicate" in line):
        # One linter may hold many rules, and then starts its message with the rule's name.
        return (
            f"{name} {first[:-1]}" if first.endswith(":") and first[:-1].replace("-", "").isalnum() else name
        )
    if last[0] + last[-1] == "[]" and (name.startswith("-W") or _is_code(name)):
        return name
    if len(first) == 2 and first[1] == ":":  # RuboCop's severity.
        return next((word[:-1] for word in words[2:4] if "/" in word and word.endswith(":")), "")
    return first.rstrip(":") if has_column and _is_code(first.rstrip(":")) else ""


def _is_eslint_rule(word: str, line: str) -> bool:
    """Two spaces stand before it, except in a stored error, where only its own shape is left to go by."""
    return word.islower() and (f"  {word}" in line or word.replace("/", "").strip("@").count("-") > 0)


def _is_code(word: str) -> bool:
    """Whether it is like `E501` or `SC2086`."""
    letters = word.rstrip("0123456789")
    return letters.isalpha() and letters.isupper() and len(word) - len(letters) >= 3
