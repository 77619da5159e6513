"""PostToolUseFailure: the fix that worked when a command failed in the same way before."""

from _sqlite3 import Connection

from compile_wiki.hook.events import Call
from compile_wiki.hook.shared.deliveries import deliver
from compile_wiki.hook.shared.recall import recall
from compile_wiki.hook.shared.snapshot import Entries

HEADING = "Seen in an earlier session. Check that it applies before you use it:"


def handle(call: Call) -> tuple[str, str]:
    return deliver(call, HEADING, recall(call, _by_signature, in_team=_by_words), most=1), ""


def _by_signature(db: Connection, call: Call) -> Entries:
    from compile_wiki.hook.shared.signature import signature  # Slow, and needless with nothing learned.

    if call.payload.is_interrupted:
        return []
    known = signature(call.payload.command(), call.payload.error)
    # The first release also listed fixes that had no learning, and showed the error's id.
    sql = (
        "SELECT e.id, replace(e.line, e.id, learning) AS line, entries.line AS whole_line, topic, block, rule"
        " FROM errors e JOIN entries ON entries.id = learning"
    )
    return [dict(row) for row in db.execute(f"{sql} WHERE signature = ?", [known])]


def _by_words(db: Connection, call: Call) -> Entries:
    """The team's files hold no error signatures, so the words of the error must match."""
    from compile_wiki.hook.shared.matching import Matches  # Late: few projects have a team folder.

    return [entry for entry in Matches(db, call.payload.error).strong() if " Fix: " in entry["line"]]
