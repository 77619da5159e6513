"""A guard: a check on the agent's tool calls, kept as a JSON object on the learning that it enforces.

Every guard has an `id`, a `kind` and a `mode`. The rest depends on its kind:

    command  `command` as typed, and optionally `without`: flags that must be absent
    path     `paths`: globs from the project's root
    content  `pattern`: a regular expression, and optionally `paths`
    before   `command`, which must have passed `before` a commit, push or stop, and optionally the
             `paths` whose changes count

A command or path guard with a `branch` fires only while that branch is checked out.
"""

import json
from collections.abc import Mapping
from typing import Any

from compile_wiki.core.learning import Guard, looks_like_id, make_id
from compile_wiki.hook.guards.validity import problem

MODES = ("watch", "remind", "ask", "deny")
MOMENTS = {"commit": "a commit", "push": "a push", "stop": "the end of a turn"}
# For each kind, the fields that it needs, and those that it may have.
KINDS = {
    "command": (("command",), ("without", "branch")),
    "path": (("paths",), ("branch",)),
    "content": (("pattern",), ("paths",)),
    "before": (("command", "before"), ("paths",)),
}
LISTS = ("paths", "without")
MAX_CHARS, MAX_ITEMS = 500, 20


def make_guard(learning_id: str, fields: Mapping[str, Any]) -> Guard:
    """Check the fields, leave out the empty ones, and add an id if there is none. Raises ValueError."""
    given = {name: value for name, value in fields.items() if value not in (None, "", [])}
    kind, mode = given.pop("kind", None), given.pop("mode", None)
    if not isinstance(kind, str) or kind not in KINDS:
        raise ValueError(f"its kind must be one of {', '.join(KINDS)}")
    if mode not in MODES:
        raise ValueError(f"its mode must be one of {', '.join(MODES)}")
    id = given.pop("id", "")
    needed, optional = KINDS[kind]
    if missing := [name for name in needed if name not in given]:
        raise ValueError(f"a {kind} guard needs `{missing[0]}`")
    for name, value in given.items():
        if name not in needed + optional:
            raise ValueError(f"a {kind} guard takes no `{name[:40]}`")
        if name in LISTS and not (isinstance(value, list) and len(value) <= MAX_ITEMS):
            raise ValueError(f"`{name}` must be a list of at most {MAX_ITEMS}")
        texts = value if name in LISTS else [value]
        for text in texts:
            _check(name, text)
    check = {"kind": kind, **dict(sorted(given.items()))}
    if reason := problem(check):
        raise ValueError(reason)
    if not (isinstance(id, str) and looks_like_id(id)):
        id = make_id("guard", learning_id, json.dumps(check))
    return {"id": id, "mode": mode, **check}


def _check(name: str, text: Any) -> None:
    if not (isinstance(text, str) and text.strip() and text.isprintable() and len(text) <= MAX_CHARS):
        raise ValueError(f"`{name}` must be one line of 1 to {MAX_CHARS} characters")
    if name == "before" and text not in MOMENTS:
        raise ValueError(f"`before` must be one of {', '.join(MOMENTS)}")
    if name == "branch" and any(mark in text for mark in " *?["):
        raise ValueError("`branch` must be the whole name of one branch, such as main")
    if name == "paths" and text.startswith("/"):
        raise ValueError(f"{text!r} is not a glob from the project's root, such as 'migrations/**'")


def check_of(guard: Guard) -> Guard:
    """What the guard looks for, without its id and mode."""
    return {name: value for name, value in guard.items() if name not in ("id", "mode")}


def describe(guard: Guard) -> str:
    """What it fires on, such as "running `git push --force`"."""
    paths = ", ".join(f"`{path}`" for path in guard.get("paths", ()))
    branch = f" on the branch `{guard['branch']}`" if "branch" in guard else ""
    if guard["kind"] == "command":
        flags = " or ".join(f"`{flag}`" for flag in guard.get("without", ()))
        return f"running `{guard['command']}`" + (f" without {flags}" if flags else "") + branch
    if guard["kind"] == "path":
        return f"changing {paths}{branch}"
    if guard["kind"] == "content":
        return f"adding `{guard['pattern']}`" + (f" to {paths}" if paths else "")
    changes = f" after changes to {paths}" if paths else ""
    return f"{MOMENTS[guard['before']]}{changes} before `{guard['command']}` has passed"
