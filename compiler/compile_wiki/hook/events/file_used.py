"""PostToolUse: what was learned about the file that the agent has just read or changed."""

import os
from _sqlite3 import Connection

from compile_wiki.hook.events import Call
from compile_wiki.hook.identity import checkout_of, folder_of, project_of, real_path
from compile_wiki.hook.shared.deliveries import Deliveries, deliver
from compile_wiki.hook.shared.recall import ON_CHANGE, ON_READ, SMALL_BYTES, entries, recall
from compile_wiki.hook.shared.snapshot import Entries, text_of

HEADING = "Learned about this file in earlier sessions:"
FEW = 3  # A small file with no more learnings than this brings them all.
FEW_FILES = 10  # A folder with more is read in for many reasons.
IN_CODE = 2.6  # What the words that a learning shares with code must weigh.
LINES_ABOVE = 20  # They tend to hold the name of the function.
MOST_LINES, MOST_BYTES = 150, 500_000


def handle(call: Call) -> tuple[str, str]:
    return deliver(call, HEADING, recall(call, _look_up_each), most=FEW), ""


def _look_up_each(db: Connection, call: Call) -> Entries:
    calls = [Call(call.home, call.project, call.folder, call.settings, one) for one in call.payload.by_file()]
    return [entry for one in calls for entry in _look_up(db, one)]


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
    own = _filed_under(db, places[:1])
    near = list(dict.fromkeys(own + _filed_under(db, places[1:])))
    is_small = not os.path.isfile(path) or os.path.getsize(path) <= SMALL_BYTES
    few = own if is_small and len(own) <= FEW else []
    if is_small and len(own) < len(near) <= FEW and (call.payload.changes() or _has_few_neighbours(path)):
        few = near
    # A statement may give only the file's name, which other files can have too.
    others = [id for id in near + _filed_under(db, parts[-1:]) if id not in few]
    best = _bearing(db, call, path, others) if others or call.payload.changes() else []
    found = entries(db, few + best[:1])
    warnings = _warnings(db, call, own)
    if found:  # Then only a rule is worth a further line.
        warnings = [entry for entry in warnings if entry["rule"]]
    return found + warnings[:1]


def _has_few_neighbours(path: str) -> bool:
    folder = os.path.dirname(path)
    return not os.path.isdir(folder) or len(os.listdir(folder)) <= FEW_FILES


def _filed_under(db: Connection, places: list[str]) -> list[str]:
    sql = "SELECT id FROM files JOIN entries USING (id) WHERE path = ? ORDER BY weight DESC LIMIT 100"
    return [id for place in places for (id,) in db.execute(sql, [place])]


def _bearing(db: Connection, call: Call, path: str, ids: list[str]) -> list[str]:
    """Those that bear on the task, or on the part that was changed, best first."""
    task = Deliveries(folder_of(call.home, call.project), call.payload.session).task()
    if not call.payload.changes():
        ids = [id for id in ids if id in task]
        if len(ids) <= 1:
            return ids
    from compile_wiki.hook.shared.matching import Matches  # Late: most reads have nothing to choose from.

    part = Matches(db, _part(call, path), with_hints=False)
    bearing = [id for id in ids if id in part.named or id in task or part.weights.get(id, 0) >= IN_CODE]
    bearing.sort(key=lambda id: (id not in part.named, id not in task, -part.weights.get(id, 0)))
    if call.payload.changes():
        # What is known of a symbol holds wherever it is used, unless it was said of some other file.
        sql = "SELECT 1 FROM files WHERE id = ?"
        bearing += [id for id in part.likely() if id in part.named and not db.execute(sql, [id]).fetchone()]
    return bearing


def _warnings(db: Connection, call: Call, own: list[str]) -> Entries:
    """Those of the file's learnings that are told whatever the task."""
    occasions = (ON_READ, ON_CHANGE) if call.payload.changes() else (ON_READ,)
    return [entry for entry in entries(db, own) if entry.get("occasion") in occasions]


def _part(call: Call, path: str) -> str:
    """What was changed, with the lines above it, or what was read. A long read is about nothing special."""
    text = ""
    if os.path.isfile(path) and os.path.getsize(path) <= MOST_BYTES:
        text = text_of(path)
    if changes := call.payload.changes():
        above = text[: max(text.find(changes[0][1]), 0)].rsplit("\n", LINES_ABOVE)[-LINES_ABOVE:]
        return "\n".join([*(f"{new}\n{old}" for old, new in changes), *above])
    lines = text.split("\n")[call.payload.lines_read()]
    return "\n".join(lines) if len(lines) <= MOST_LINES else ""
