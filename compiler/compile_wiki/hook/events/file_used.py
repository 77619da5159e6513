"""PostToolUse: what was learned about the file that the agent has just read or changed."""

import os
from _sqlite3 import Connection

from compile_wiki.hook.events import Call
from compile_wiki.hook.identity import checkout_of, project_of, real_path
from compile_wiki.hook.shared.deliveries import deliver
from compile_wiki.hook.shared.recall import recall
from compile_wiki.hook.shared.snapshot import Entries

HEADING = "Learned about this file in earlier sessions:"


def handle(call: Call) -> tuple[str, str]:
    return deliver(call, HEADING, recall(call, _look_up), most=5), ""


def _look_up(db: Connection, call: Call) -> Entries:
    path = real_path(call.payload.file())
    checkout = checkout_of(os.path.dirname(path))
    if not checkout or project_of(checkout) != call.project:
        checkout = call.project
    top = os.path.join(checkout, "")
    if not path.startswith(top):
        return []
    parts = path.removeprefix(top).split(os.sep)
    # The file, then its folders. A top folder such as `src` says too little, unless the file is right in it.
    places = ["/".join(parts[:end]) for end in range(len(parts), 0, -1)]
    if len(places) > 2:
        places.pop()
    sql = "SELECT entries.* FROM files JOIN entries USING (id) WHERE path = ? ORDER BY weight DESC LIMIT 20"
    return [dict(row) for place in places for row in db.execute(sql, [place])]
