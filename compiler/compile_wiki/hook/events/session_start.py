"""SessionStart: the context for the model, and one line for the user."""

import os
import time
import zlib

from compile_wiki.hook.shared import spool, team
from compile_wiki.hook.shared.deliveries import RESET, Deliveries
from compile_wiki.hook.shared.identity import branch_of, folder_of
from compile_wiki.hook.shared.snapshot import MAX_CHARS, Snapshot, fitting, length, wrap
from compile_wiki.hook.shared.switches import is_trial, private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DEFAULT_CHARS = 6000
HEADING = (
    "Learned in earlier sessions. Follow the rules unless the user now says otherwise; "
    "check what is marked unconfirmed before you rely on it."
)
NOTICE_CHARS = 300
RECENT_SECONDS = 4 * 86400  # Long enough to span a weekend.
STUCK_SECONDS = 3600


def session_start(
    home: str, project: str, folder: str, settings: "dict[str, Any]", payload: "dict[str, Any]"
) -> tuple[str, str]:
    own, profile = snapshots(home, project)
    notice = "" if is_trial() else _notice(home, own)[:NOTICE_CHARS]
    entries = start_entries(home, project, folder, settings, own, profile, payload)
    context = wrap(HEADING, entries) if entries else ""

    deliveries = Deliveries(own.folder, payload.get("session_id", ""))
    is_resumed = payload.get("source") == "resume"
    told = deliveries.in_context() if is_resumed else set()
    # On a resume the client drops a context that it already has, but appends a changed one whole.
    mark = f"#{zlib.crc32(context.encode()):x}"
    if told and mark not in told:
        entries = [entry for entry in entries if entry["id"] not in told]
        context = wrap(HEADING, entries) if entries else ""
    try:
        deliveries.add([RESET, mark] * (not told) + [e["id"] for e in entries if e["id"] not in told])
        is_due = (own.data.get("wake_at") or float("inf")) <= time.time()
        if is_due or own.is_outdated() or profile.is_outdated() or spool.waiting(home):
            spool.queue(home, "SessionStart", project)
    except OSError as error:
        notice = f"cannot write to {home}: {error.strerror}. Nothing new is learned until it can."
    return context, notice


def snapshots(home: str, project: str) -> tuple[Snapshot, Snapshot]:
    return Snapshot(folder_of(home, project)), Snapshot(os.path.join(home, "user"))


def handoff_for(snapshot: Snapshot, folder: str, payload: "dict[str, Any]") -> "list[dict[str, Any]]":
    """After a compaction the session's own, else the latest recent, unfinished one on this branch."""
    handoffs, session = snapshot.data.get("handoffs", []), payload.get("session_id")
    own = [one for one in handoffs if one["session"] == session]
    if own and payload.get("source") == "compact":
        return own
    recent = [one for one in handoffs if not one["finished"] and time.time() - one["at"] < RECENT_SECONDS]
    # Outside git the client records its branch as "HEAD".
    branches = (branch_of(folder) or "HEAD", branch_of(folder)) if recent else ()
    return [one for one in recent if one["branch"] in branches and one not in own][:1]


def start_entries(
    home: str,
    project: str,
    folder: str,
    settings: "dict[str, Any]",
    own: Snapshot,
    profile: Snapshot,
    payload: "dict[str, Any]",
) -> "list[dict[str, Any]]":
    limit = min(settings.get("context_chars", DEFAULT_CHARS), MAX_CHARS - NOTICE_CHARS)
    room = limit - length(wrap(HEADING, []))
    handoff = fitting(handoff_for(own, folder, payload), room // 3)
    room -= sum(length(one["line"]) + 1 for one in handoff)
    # However long the profile grows, half of the room is the project's.
    mine = fitting(profile.entries(), room // 2)
    ours, may_read = own.entries(), settings.get("review") != "required"
    theirs, reworded = team.start_entries(home, project, folder, mine + ours, may_read=may_read)
    ours = [entry for entry in ours if entry["id"] not in reworded]
    if theirs:
        # The user's rules lead. Of the room that they leave, half is the team's, and all that goes unused.
        rules = [entry for entry in ours if entry["rule"]]
        first = fitting(theirs, (room - sum(length(entry["line"]) + 1 for entry in mine + rules)) // 2)
        ours = list({entry["id"]: entry for entry in rules + first + ours + theirs}.values())
    return fitting(mine + ours, room) + handoff


def mark_looked(project_folder: str) -> None:
    with open(os.path.join(project_folder, "looked"), "w", opener=private) as file:
        file.write(str(time.time()))


def _last_looked(project_folder: str) -> float:
    try:
        with open(os.path.join(project_folder, "looked")) as file:
            return float(file.read())
    except (OSError, ValueError):
        return 0.0


def _notice(home: str, snapshot: Snapshot) -> str:
    if reason := spool.why_halted(home):
        return f"nothing is being compiled. {reason}"
    if problems := snapshot.data.get("problems"):
        return str(problems[0])
    spooled = spool.waiting(home)
    if spooled and time.time() - spool.queued_at(spooled[0]) > STUCK_SECONDS:
        return "queued sessions are not being compiled. Run `compile-wiki doctor`."
    looked = _last_looked(snapshot.folder)
    news = [item for item in snapshot.data.get("news", ()) if item[0] > looked]
    notices = [text for at, text in snapshot.data.get("notices", ()) if at > looked]
    if not news and not notices:
        return ""
    try:
        mark_looked(snapshot.folder)
    except OSError:
        return ""
    if notices:
        return str(notices[-1])
    learned = [statement for _, statement, waits in news if not waits]
    parts = []
    if learned:
        parts.append(f'learned "{learned[0][:160]}"' + f" and {len(learned) - 1} more" * (len(learned) > 1))
    if len(news) > len(learned):
        parts.append(f"{len(news) - len(learned)} waiting for you")
    return "; ".join(parts) + ". See `compile-wiki review`."
