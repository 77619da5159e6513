"""Look learnings up in the middle of a session, in the databases that publishing leaves for the hooks."""

import os
from _sqlite3 import Connection, Row, connect  # The `sqlite3` package would import `datetime` too.
from collections.abc import Callable

from compile_wiki.hook.events import Call
from compile_wiki.hook.identity import folder_of
from compile_wiki.hook.shared.snapshot import Entries, Snapshot
from compile_wiki.hook.shared.team import current_view

LookUp = Callable[[Connection, Call], Entries]

FILE = "recall.db"
SMALL_BYTES = 6000  # About 150 lines. A larger file is read for many reasons.
ON_READ, ON_CHANGE = "read", "change"  # When a larger file brings a learning, whatever the task.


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


def entries(db: Connection, ids: list[str]) -> Entries:
    return [dict(row) for id in ids for row in db.execute("SELECT * FROM entries WHERE id = ?", [id])]
