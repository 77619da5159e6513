"""PostToolUseFailure: what is known about each cause of the failure."""

from _sqlite3 import Connection

from compile_wiki.hook.events import Call
from compile_wiki.hook.shared.deliveries import deliver
from compile_wiki.hook.shared.recall import recall
from compile_wiki.hook.shared.snapshot import Entries, Entry

HEADING = "Seen in an earlier session. Check that it applies before you use it:"


def handle(call: Call) -> tuple[str, str]:
    return deliver(call, HEADING, recall(call, _by_cause, in_team=_by_words), most=5), ""


def _by_cause(db: Connection, call: Call) -> Entries:
    if call.payload.is_interrupted or not db.execute("SELECT 1 FROM errors").fetchone():
        return []
    from compile_wiki.hook.shared.causes import causes  # Slow, and needless with nothing learned.
    from compile_wiki.hook.shared.signature import signature

    command, output = call.payload.command(), call.payload.error
    # The first release also listed fixes that had no learning, and showed the error's id.
    sql = (
        "SELECT e.id, replace(e.line, e.id, learning) AS line, entries.line AS whole_line, topic, block,"
        " rule, learning FROM errors e JOIN entries ON entries.id = learning WHERE signature = ?"
    )
    found: dict[str, Entry] = {}
    for cause in (signature(command, output), *causes(command, output)):
        for row in db.execute(sql, [cause]):
            found.setdefault(row["learning"], dict(row))
    return list(found.values())


def _by_words(db: Connection, call: Call) -> Entries:
    """The team's files hold no error signatures, so the words of the error must match."""
    from compile_wiki.hook.shared.matching import Matches  # Late: few projects have a team folder.

    return [entry for entry in Matches(db, call.payload.error).strong() if " Fix: " in entry["line"]][:1]
