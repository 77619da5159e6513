"""Look learnings up in the middle of a session, in the databases that publishing leaves for the hooks."""

import math
import os
from _sqlite3 import Connection, Row, connect  # The `sqlite3` package would import `datetime` too.
from collections.abc import Callable

from compile_wiki.hook.events import Call
from compile_wiki.hook.identity import folder_of
from compile_wiki.hook.shared.snapshot import Entries, Snapshot
from compile_wiki.hook.shared.team import current_view

LookUp = Callable[[Connection, Call], Entries]

FILE = "recall.db"
PROMPT_TERMS = 80
# A term's weight is 1 if only one learning has it, and falls as more do. A match is strong if its
# terms weigh this much together, and more where both texts are long, since those share some by chance.
STRONG = 1.8
BY_CHANCE = 0.12


def recall(call: Call, look_up: LookUp, in_team: LookUp | None = None) -> Entries:
    """What `look_up` finds for the user, the project and the team. `in_team` replaces it for the team."""
    team = current_view(call)
    found = []
    for folder in (os.path.join(call.home, "user"), folder_of(call.home, call.project)):
        if entries := _search(folder, look_up, call):
            snapshot = Snapshot(folder)
            found += [entry for entry in entries if not entry["topic"] or snapshot.may_tell(entry)]
    if team:
        found += _search(team.folder, in_team or look_up, call)
    return found


def _search(folder: str, look_up: LookUp, call: Call) -> Entries:
    path = os.path.join(folder, FILE)
    if not os.path.exists(path):
        return []
    db = connect(path, timeout=0.05)
    db.row_factory = Row
    try:
        return look_up(db, call)
    finally:
        db.close()


def matching_words(db: Connection, prompt: str) -> Entries:
    """Up to three learnings that share enough rare words with the prompt, best first."""
    from compile_wiki.hook.shared.keywords import terms  # Late: not every event needs it.

    asked = terms(prompt[:4000])[:PROMPT_TERMS]
    size = db.execute("SELECT entries FROM state").fetchone()[0]
    common = 10 + size // 100
    weights: dict[str, float] = {}
    for term in asked:
        ids = db.execute("SELECT id FROM terms WHERE term = ? LIMIT ?", [term, common + 1]).fetchall()
        if len(ids) > common:
            continue
        for (id,) in ids:
            weights[id] = weights.get(id, 0) + 1 - math.log(len(ids)) / math.log(size + 100)
    best = sorted((id for id in weights if weights[id] >= STRONG), key=lambda id: -weights[id])[:20]
    found = [dict(db.execute("SELECT * FROM entries WHERE id = ?", [id]).fetchone()) for id in best]
    strong = [one for one in found if weights[one["id"]] >= BY_CHANCE * math.sqrt(len(asked) * one["terms"])]
    return strong[:3]
