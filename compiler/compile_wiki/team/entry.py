"""One entry as a file: what `share` writes, and whatever a person may make of it."""

import json
import re
from pathlib import PurePosixPath
from typing import Any

from compile_wiki.core.guard import check_of, make_guard
from compile_wiki.core.learning import KINDS, RULE_KINDS, Guard, Learning, make_id, topic_name
from compile_wiki.core.text.dates import timestamp
from compile_wiki.core.text.lines import one_line
from compile_wiki.core.text.markdown import escape, unescape
from compile_wiki.hook.shared.team import id_in

MAX_CHARS = 2000
MAX_FILES = 8
MAX_GUARDS = 20
_FRONTMATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.S | re.M)
_BULLET = re.compile(r"^(?:[-*+>]|\d{1,3}[.)])\s+")
_LABEL = re.compile(r"(?i)[*_]{0,2}(fix|why)(?:[*_]{0,2}:|:[*_]{1,2})(?:\s+|$)")
_OUTSIDE = re.compile(r"^[/~\\]|^[A-Za-z]:|(?:^|[/\\])\.\.(?:[/\\]|$)")


class BadEntry(Exception):
    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


def id_of(name: str) -> str:
    """`name` is the path within the folder. A file that a person named gets an id from that path."""
    return id_in(PurePosixPath(name).name) or make_id("team", name)


def render(learning: Learning) -> str:
    head = [f"kind: {learning.kind}", f"importance: {learning.importance}"]
    if learning.is_unconfirmed:
        head.append("unconfirmed: true")
    if files := _inside(learning.files):
        head.append(f"files: {json.dumps(sorted(files), ensure_ascii=False)}")
    if learning.guards:
        head.append(f"guards: {json.dumps(list(map(check_of, learning.guards)), ensure_ascii=False)}")
    details = {"Fix": learning.fix, "Why": learning.why}
    body = [
        escape(learning.statement),
        *(f"{name}: {escape(text)}" for name, text in details.items() if text),
    ]
    return "\n".join(["---", *head, "---", "", "\n\n".join(body), ""])


def parse(name: str, text: str) -> Learning:
    """Only the fields read here come from a file, so none can pin itself or pass for the user's words."""
    if conflict := re.search(r"(?ms)^<{7} .*^={7}$", text):
        line = text.count("\n", 0, conflict.start()) + 1
        raise BadEntry("it has a merge conflict. Resolve it.", line)
    head = _FRONTMATTER.match(text)
    if not head and text.lstrip().startswith("---"):
        raise BadEntry("its frontmatter does not end. Add a line `---` after it.")
    fields = _fields(head[1]) if head else {}
    body = _body(text[head.end() :] if head else text)

    def choice(key: str, choices: tuple[str, ...], default: str) -> Any:
        value = str(fields.get(key) or default).strip().lower()
        if value not in choices:
            line = text.count("\n", 0, max(text.lower().find(f"{key}:"), 0)) + 1
            raise BadEntry(f"`{key}` must be one of {', '.join(choices)}.", line)
        return value

    files = fields.get("files") or []
    files = files.split(",") if isinstance(files, str) else [file for file in files if isinstance(file, str)]
    is_unconfirmed = choice("unconfirmed", ("true", "false", "yes", "no"), "no") in ("true", "yes")
    return Learning(
        id_of(name),
        choice("kind", KINDS, "pitfall" if body["fix"] else "convention"),
        body["statement"],
        timestamp(),
        why=body["why"],
        fix=body["fix"],
        topic=topic_name(name.rpartition("/")[0]),
        files=_inside(files),
        importance=int(choice("importance", tuple("12345"), "3")),
        trust="assistant" if is_unconfirmed else "observed",
        origin="team",
        guards=_guards(id_of(name), fields.get("guards") or []),
    )


def _guards(id: str, listed: Any) -> list[Guard]:
    """Whatever a file says, its guards only watch."""
    is_list = isinstance(listed, list) and len(listed) <= MAX_GUARDS
    if not is_list or not all(isinstance(fields, dict) for fields in listed):
        raise BadEntry(f"`guards` must be a list of at most {MAX_GUARDS}, as `share` writes it.", 2)
    try:
        return [make_guard(id, check_of(fields) | {"mode": "watch"}) for fields in listed]
    except ValueError as error:
        raise BadEntry(f"it has a guard that cannot be used: {error}.", 2) from None


def _fields(text: str) -> dict[str, Any]:
    import yaml  # Late, since it is slow to import and most projects have no team folder.

    try:
        fields = yaml.load(text, yaml.BaseLoader) or {}  # Every value stays a string.
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 2 if mark else 1
        raise BadEntry("its frontmatter is not valid YAML. Mend that line.", line) from None
    if not isinstance(fields, dict):
        raise BadEntry("its frontmatter must be lines such as `kind: decision`.", 2)
    # With aliases, a nested value can be far larger than its file.
    fields = {key.lower(): value for key, value in fields.items()}
    return {key: v for key, v in fields.items() if isinstance(v, str) or key in ("files", "guards")}


def _body(text: str) -> dict[str, str]:
    lines = [line.strip() for line in re.sub(r"(?ms)^[ \t]*<!--.*?(-->|\Z)", "", text).split("\n")]
    parts: dict[str, list[str]] = {"statement": [], "fix": [], "why": []}
    part, title = "statement", ""
    for line in filter(None, lines):
        if heading := re.match(r"#{1,6}\s+(.*)", line):
            name = heading[1].lower().rstrip(":")
            if name in parts:
                part = name
            title = title or heading[1]
            continue
        line = _BULLET.sub("", line)
        if (parts["statement"] or title) and (label := _LABEL.match(line)):
            part, line = label[1].lower(), line[label.end() :]
        parts[part].append(line)
    parts["statement"] = parts["statement"] or [title]
    body = {name: one_line(unescape(" ".join(lines))) for name, lines in parts.items()}
    if not body["statement"]:
        raise BadEntry("it has no statement. Write one, or remove the file.")
    if max(map(len, body.values())) > MAX_CHARS:
        raise BadEntry(f"it is over {MAX_CHARS:,} characters. Keep to one lesson in a file.")
    return body


def _inside(files: list[str]) -> list[str]:
    paths = (one_line(file).removeprefix("./").rstrip("/") for file in files)
    return [path for path in paths if path and not _OUTSIDE.search(path)][:MAX_FILES]


def is_rule(entry: Learning) -> bool:
    return entry.kind in RULE_KINDS and not entry.is_unconfirmed
