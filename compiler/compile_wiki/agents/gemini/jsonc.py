"""Read JSON that has comments, and change it so that they stay."""

import json
import re
from typing import Any, NamedTuple

_STRING_OR_COMMENT = re.compile(r'"(?>[^"\\]|\\.)*"|//[^\n]*|/\*.*?\*/', re.DOTALL)
_NEXT_VALUE = re.compile(r"[^\s,:]")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """An object's member or a list's item, and where it stands."""

    key: str | int
    value: Any
    start: int
    value_start: int
    end: int


def without_comments(text: str) -> str:
    """Spaces take their place, so that all else stands where it stood."""
    return _STRING_OR_COMMENT.sub(
        lambda one: one[0] if one[0][0] == '"' else re.sub(r"\S", " ", one[0]), text
    )


def comments(text: str) -> list[str]:
    return [found for found in _STRING_OR_COMMENT.findall(text) if not found.startswith('"')]


def edited(text: str, new: dict[str, Any]) -> str:
    """The text of an object, changed to mean `new`."""
    plain = without_comments(text)
    while (old := json.loads(plain)) != new:
        text = _with_one_change(text, plain, plain.index("{"), old, new)
        plain = without_comments(text)
    return text


def _with_one_change(text: str, plain: str, start: int, old: Any, new: Any) -> str:
    """Mend the first difference between two objects or lists. The old one begins at `start`."""
    members = _members(plain, start)
    wanted = new if isinstance(new, dict) else dict(enumerate(new))
    for member in members:
        is_dropped = isinstance(old, list) and len(old) > len(new) and member.value not in new
        if is_dropped or member.key not in wanted:
            return _without(text, plain, member, is_last=member is members[-1])
        if member.value != (value := wanted[member.key]):
            if isinstance(value, dict | list) and type(value) is type(member.value):
                return _with_one_change(text, plain, member.value_start, member.value, value)
            return text[: member.value_start] + json.dumps(value) + text[member.end :]
    present = {member.key for member in members}
    key = next(key for key in wanted if key not in present)
    added = json.dumps(wanted[key], indent=2)
    added = f"\n{json.dumps(key)}: {added}" if isinstance(new, dict) else f"\n{added}"
    line = plain[plain.rfind("\n", 0, start) + 1 :]
    indent = line[: len(line) - len(line.lstrip(" \t"))] + "  "
    at = members[-1].end if members else start + 1
    return text[:at] + ("," if members else "") + added.replace("\n", f"\n{indent}") + text[at:]


def _without(text: str, plain: str, member: _Member, *, is_last: bool) -> str:
    """The comma before the last member goes with it, and the comma after any other."""
    before, after = text[: member.start], text[member.end :]
    if not is_last:
        comma = plain.index(",", member.end) - member.end
        return before + (after[:comma] + after[comma + 1 :]).lstrip()
    if (kept := plain[: member.start].rstrip()).endswith(","):
        before = before[: len(kept) - 1] + before[len(kept) :]
    has_comment = text[len(kept) : member.start].strip()  # It may need the line break that ends it.
    return (before if has_comment else before.rstrip()) + after


def _members(plain: str, start: int) -> list[_Member]:
    members: list[_Member] = []
    end = start + 1
    while plain[(first := _next_value(plain, end))] not in "]}":
        key, value_start = len(members), first
        if plain[start] == "{":
            key, end = _DECODER.raw_decode(plain, first)
            value_start = _next_value(plain, end)
        value, end = _DECODER.raw_decode(plain, value_start)
        # Of two members with one name the last counts.
        members = [*(one for one in members if one.key != key), _Member(key, value, first, value_start, end)]
    return members


def _next_value(plain: str, position: int) -> int:
    found = _NEXT_VALUE.search(plain, position)
    return found.start() if found else len(plain)
