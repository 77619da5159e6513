"""UserPromptSubmit: rules that are new since the session began, and learnings that match the prompt."""

from _sqlite3 import Connection

from compile_wiki.hook.events import Call
from compile_wiki.hook.shared.deliveries import RESET, SIZE, Deliveries, deliver
from compile_wiki.hook.shared.matching import Matches
from compile_wiki.hook.shared.recall import recall
from compile_wiki.hook.shared.snapshot import Entries

HEADING = "Learned in earlier sessions, and may bear on this:"


def handle(call: Call) -> tuple[str, str]:
    start = "" if call.payload.keeps_start_context else _start_context(call)
    recalled = deliver(call, HEADING, recall(call, _look_up), most=3)
    return f"{start}\n{recalled}".strip(), ""


def _start_context(call: Call) -> str:
    """It is due with a session's first prompt, and with the first after the client has dropped it."""
    deliveries, context = Deliveries.of(call), ""
    sizes = [int(id.removeprefix(SIZE)) for _, id in deliveries.all() if id.startswith(SIZE)]
    is_lost, size = call.payload.lost_context(sizes[-1] if sizes else 0)
    if is_lost or not sizes:
        from compile_wiki.hook.events import session_start  # Late: most prompts do not need it.

        context = session_start.with_prompt(call)
    deliveries.add([f"{SIZE}{size}"])
    return context


def _look_up(db: Connection, call: Call) -> Entries:
    # Our commands never reach the model, and so neither would what is recalled for them.
    if call.payload.is_from_background_task() or call.payload.is_our_command():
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
