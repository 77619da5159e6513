"""Prove that the default branch has changed a value that a learning states.

Differing from the code proves nothing: a commit must have replaced that very value with another.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from compile_wiki.core.git.repository import Repository
from compile_wiki.core.learning import Learning
from compile_wiki.upkeep.words import plain_value, stated_values, values_in

_MAX_LINE = 300  # A longer one is data, or was generated.
_ASSIGNMENT = re.compile(
    r"""(?<![\w-])-{0,2}(?P<name>[A-Za-z_][\w-]*)["']?
    (?: (?::\ ?[\w.&\[\]]+|\ [\w.]+)?\ *[:?]?=(?!=) | :(?!:) )\ *  # Perhaps with a type.
    (?: (?P<quote>["'])(?P<text>[^"']+)(?P=quote)
      | (?P<bare>-?\d[\w.]*|(?i:true|false)\b)
      | (?P<word>[A-Za-z][\w./:@-]*)\s*$ )""",
    re.VERBOSE,
)
# Only here is a word without quotes a value. In a program it is the name of one.
_SETTINGS_FILE = re.compile(r"\.(?:ya?ml|ini|cfg|conf|properties)$|(?:^|/)\.env[\w.]*$")
_COMMENTS = ("#", "//", "/*", "*")


class Change(NamedTuple):
    """The lines are not redacted."""

    name: str
    file: str
    old_line: str
    new_line: str


class _Setting(NamedTuple):
    file: str
    line: str
    value: str


def find(
    repository: Repository, learnings: list[Learning], known_since: Callable[[Learning], int]
) -> dict[str, list[Change]]:
    """The changes by id. History is read only for names that now have none of the stated values."""
    stated = {learning.id: stated_values(learning.text()) for learning in learnings}
    now: dict[str, list[_Setting]] = defaultdict(list)
    for file, line in repository.lines_with({name for values in stated.values() for name in values}):
        for name, value in _assignments(file, line).items():
            now[name].append(_Setting(file, line.strip(), value))
    doubted = [
        (learning, name, setting)
        for learning in learnings
        for name in stated[learning.id]
        for setting in _differing(now[name], values_in(learning.text()))
    ]
    if not doubted:
        return {}
    since = min(known_since(learning) for learning, _, _ in doubted)
    replaced = _replaced(repository, {setting.file for _, _, setting in doubted}, since)
    changes = defaultdict(list)
    for learning, name, setting in doubted:
        for at, old in replaced[setting.file, name]:
            if at >= known_since(learning) and old.value in stated[learning.id][name]:
                changes[learning.id].append(Change(name, setting.file, old.line, setting.line))
                break
    return changes


def _assignments(file: str, line: str) -> dict[str, str]:
    if len(line) > _MAX_LINE or line.lstrip().startswith(_COMMENTS):
        return {}
    values = {}
    # What comes before a name, such as `const`, could pass for a name with a type, so each word is tried.
    for word in re.finditer(r"[\w-]+", line):
        if found := _ASSIGNMENT.match(line, word.start()):
            value = found["text"] or found["bare"] or (_SETTINGS_FILE.search(file) and found["word"])
            if value:
                values[found["name"]] = plain_value(value)
    return values


def _differing(settings: list[_Setting], mentioned: set[str]) -> list[_Setting]:
    """One for each file. A file that gives the name several values does not show which one was meant."""
    if any(setting.value in mentioned for setting in settings):
        return []
    by_file: dict[str, dict[str, _Setting]] = defaultdict(dict)
    for setting in settings:
        by_file[setting.file].setdefault(setting.value, setting)
    return [setting for values in by_file.values() if len(values) == 1 for setting in values.values()]


def _replaced(
    repository: Repository, files: set[str], since: int
) -> dict[tuple[str, str], list[tuple[int, _Setting]]]:
    """For each file and name, the values that gave way to others, each with the time."""
    replaced = defaultdict(list)
    for hunk in repository.hunks(files, since):
        new = {name: value for line in hunk.added for name, value in _assignments(hunk.file, line).items()}
        for line in hunk.removed:
            for name, value in _assignments(hunk.file, line).items():
                if new.get(name, value) != value:
                    replaced[hunk.file, name].append((hunk.at, _Setting(hunk.file, line.strip(), value)))
    return replaced
