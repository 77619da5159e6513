"""Recall at the moment of need: a known error, a file, a prompt, a subagent. Otherwise, silence."""

import math
import os
import sqlite3

from compile_wiki.hook.shared.deliveries import RESET, Deliveries
from compile_wiki.hook.shared.identity import checkout_of, folder_of, project_of, real_path
from compile_wiki.hook.shared.snapshot import Snapshot, fitting, wrap
from compile_wiki.hook.shared.switches import is_trial
from compile_wiki.hook.shared.team import current_view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Entry = dict[str, Any]

FILE = "recall.db"
HEADINGS = {
    "PostToolUseFailure": "Seen in an earlier session. Check that it applies before you use it:",
    "PostToolUse": "Learned about this file in earlier sessions:",
    "UserPromptSubmit": "Learned in earlier sessions, and may bear on this:",
    "SubagentStart": "The user's rules for this project:",
}
MOST = {"PostToolUseFailure": 1, "PostToolUse": 5, "UserPromptSubmit": 3, "SubagentStart": 99}
ROOM = 4000

PROMPT_TERMS = 80
# A term's weight is 1 if only one learning has it, and falls as more do. A match is strong if its
# terms weigh this much together, and more where both texts are long, since those share some by chance.
STRONG = 1.8
BY_CHANCE = 0.12


def recall(home: str, project: str, launched_in: str, event: str, payload: "dict[str, Any]") -> str:
    team = current_view(home, project, launched_in)
    folder = folder_of(home, project)
    deliveries = Deliveries(folder, payload.get("session_id", ""), payload.get("agent_id", ""))
    found: list[Entry] = []
    for own in (os.path.join(home, "user"), folder):
        if event == "SubagentStart":
            found += [entry for entry in Snapshot(own).entries() if entry["rule"]]
        elif os.path.exists(os.path.join(own, FILE)):
            found += _look_up(own, project, event, payload, deliveries)
    if team and event == "SubagentStart":
        found += [entry for entry in team.data["entries"] if entry["rule"]]
    elif team and os.path.exists(os.path.join(team.folder, FILE)):
        found += _look_up(team.folder, project, event, payload, deliveries, is_team=True)
    told = deliveries.in_context() if found else set()
    entries = list({entry["id"]: entry for entry in found if entry["id"] not in told}.values())
    if not (entries := fitting(entries, ROOM)[: MOST[event]]):
        return ""
    if not is_trial():
        deliveries.add([entry["id"] for entry in entries])
    return wrap(HEADINGS[event], entries)


def _look_up(
    folder: str,
    project: str,
    event: str,
    payload: "dict[str, Any]",
    deliveries: Deliveries,
    *,
    is_team: bool = False,
) -> "list[Entry]":
    db = sqlite3.connect(os.path.join(folder, FILE), timeout=0.05)
    db.row_factory = sqlite3.Row
    try:
        if event == "PostToolUseFailure" and is_team:  # A file has no signature, so its words must match.
            found = [entry for entry in for_prompt(db, payload.get("error", "")) if " Fix: " in entry["line"]]
        elif event == "PostToolUseFailure":
            found = _for_error(db, payload)
        elif event == "PostToolUse":
            found = _for_file(db, project, payload.get("tool_input", {}))
        elif payload.get("prompt", "").lstrip().startswith("<task-notification>"):
            found = []
        else:
            found = _new_rules(db, payload, deliveries) + for_prompt(db, payload.get("prompt", ""))
    finally:
        db.close()
    if not found or is_team:
        return found
    snapshot = Snapshot(folder)
    return [entry for entry in found if not entry["topic"] or snapshot.still_stands(entry)]


def _for_error(db: sqlite3.Connection, payload: "dict[str, Any]") -> "list[Entry]":
    from compile_wiki.hook.shared.signature import signature

    if payload.get("is_interrupt"):
        return []
    known = signature(payload.get("tool_input", {}).get("command", ""), payload.get("error", ""))
    sql = "SELECT e.id, e.line, topic, block FROM errors e LEFT JOIN entries ON entries.id = learning"
    return [dict(row) for row in db.execute(f"{sql} WHERE signature = ?", [known])]


def _for_file(db: sqlite3.Connection, project: str, tool_input: "dict[str, Any]") -> "list[Entry]":
    path = real_path(tool_input.get("file_path") or tool_input.get("notebook_path", os.sep))
    checkout = checkout_of(os.path.dirname(path))
    top = os.path.join(checkout if checkout and project_of(checkout) == project else project, "")
    if not path.startswith(top):
        return []
    parts = path.removeprefix(top).split(os.sep)
    # The file, then its folders. A top folder such as `src` says too little, unless the file is right in it.
    places = ["/".join(parts[:end]) for end in range(len(parts), 1 if len(parts) > 2 else 0, -1)]
    sql = "SELECT entries.* FROM files JOIN entries USING (id) WHERE path = ? ORDER BY weight DESC LIMIT 20"
    return [dict(row) for place in places for row in db.execute(sql, [place])]


def _new_rules(db: sqlite3.Connection, payload: "dict[str, Any]", deliveries: Deliveries) -> "list[Entry]":
    """Those compiled since this session was given its context, less the ones that it taught."""
    starts = [at for at, id in deliveries.all() if id == RESET]
    if not starts:
        return []
    sql = "SELECT * FROM entries WHERE rule AND since > ? AND session != ? ORDER BY since DESC LIMIT 6"
    return [dict(row) for row in db.execute(sql, [starts[-1], payload.get("session_id", "")])]


def for_prompt(db: sqlite3.Connection, prompt: str) -> "list[Entry]":
    """The learnings that share enough rare words with the prompt, best first."""
    from compile_wiki.hook.shared.keywords import terms

    asked = terms(prompt[:4000])[:PROMPT_TERMS]
    size = db.execute("SELECT entries FROM state").fetchone()[0]
    common = 10 + size // 100
    weights: dict[str, float] = {}
    for term in asked:
        ids = db.execute("SELECT id FROM terms WHERE term = ? LIMIT ?", [term, common + 1]).fetchall()
        for (id,) in ids if len(ids) <= common else ():
            weights[id] = weights.get(id, 0) + 1 - math.log(len(ids)) / math.log(size + 100)
    best = sorted((id for id in weights if weights[id] >= STRONG), key=lambda id: -weights[id])[:20]
    found = [dict(db.execute("SELECT * FROM entries WHERE id = ?", [id]).fetchone()) for id in best]
    return [one for one in found if weights[one["id"]] >= BY_CHANCE * math.sqrt(len(asked) * one["terms"])][
        :3
    ]
