"""UserPromptSubmit: rules that are new since the session began, and learnings that match the prompt."""

from _sqlite3 import Connection

from compile_wiki.hook.events import Call
from compile_wiki.hook.shared.deliveries import RESET, Deliveries, deliver
from compile_wiki.hook.shared.matching import Matches
from compile_wiki.hook.shared.recall import recall
from compile_wiki.hook.shared.snapshot import Entries

HEADING = "Learned in earlier sessions, and may bear on this:"


def handle(call: Call) -> tuple[str, str]:
    return deliver(call, HEADING, recall(call, _look_up), most=3), ""


def _look_up(db: Connection, call: Call) -> Entries:
    if call.payload.is_from_background_task():
        return []
    matches = Matches(db, call.payload.prompt)
    Deliveries.of(call).add_to_task(matches.likely())
    return _new_rules(db, call) + matches.strong()


def _new_rules(db: Connection, call: Call) -> Entries:
    """The rules that other sessions have taught since this one was given its context."""
    starts = [at for at, id in Deliveries.of(call).all() if id == RESET]
    if not starts:
        return []
    sql = "SELECT * FROM entries WHERE rule AND since > ? AND session != ? ORDER BY since DESC LIMIT 6"
    return [dict(row) for row in db.execute(sql, [starts[-1], call.payload.session])]
