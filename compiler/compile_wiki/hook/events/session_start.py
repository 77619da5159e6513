"""SessionStart: the context for the model, and one line for the user."""

import os
import time
import zlib

from compile_wiki.hook import spool
from compile_wiki.hook.events import Call
from compile_wiki.hook.identity import branch_of, is_commit
from compile_wiki.hook.shared import team
from compile_wiki.hook.shared.deliveries import RESET, Deliveries
from compile_wiki.hook.shared.snapshot import MAX_CHARS, Entries, Snapshot, fitting, length, snapshots, wrap
from compile_wiki.hook.switches import SYNC_STATUS, is_trial, private

DEFAULT_CHARS = 6000
HEADING = (
    "Learned in earlier sessions. Follow the rules unless the user now says otherwise; "
    "check what is marked unconfirmed before you rely on it."
)
NOTICE_CHARS = 300
RECENT_SECONDS = 4 * 86400  # Long enough to span a weekend.
STUCK_SECONDS = 3600


def handle(call: Call) -> tuple[str, str]:
    home = call.home
    own, profile = snapshots(home, call.project)
    notice = "" if is_trial() else _notice(home, own)[:NOTICE_CHARS]
    context, ids = _context(call, own, profile) if call.payload.keeps_start_context else ("", [])
    try:
        if ids:
            Deliveries(own.folder, call.payload.session).add(ids)
        is_due = (own.data.get("wake_at") or float("inf")) <= time.time()
        is_due = is_due or os.path.exists(os.path.join(home, SYNC_STATUS))  # The worker then syncs.
        if is_due or own.is_outdated() or profile.is_outdated() or spool.waiting(home):
            spool.queue(home, "SessionStart", call.project)
    except OSError as error:
        notice = f"cannot write to {home}: {error.strerror}. Nothing new is learned until it can."
    return context, notice


def with_prompt(call: Call) -> str:
    """The same context, for a client that would not keep it at the start."""
    context, ids = _context(call, *snapshots(call.home, call.project))
    Deliveries.of(call).add(ids)
    return context


def _context(call: Call, own: Snapshot, profile: Snapshot) -> tuple[str, list[str]]:
    """What to tell the model, and the ids to record as delivered."""
    entries = _entries(call, own, profile)
    context = wrap(HEADING, entries) if entries else ""
    told = Deliveries(own.folder, call.payload.session).in_context() if call.payload.is_resumed else set()
    new = [entry for entry in entries if entry["id"] not in told]
    # On a resume a client may drop a context that it already has, but appends a changed one whole.
    checksum = f"#{zlib.crc32(context.encode()):x}"
    if told and not (checksum in told and call.payload.drops_repeated_context):
        context = wrap(HEADING, new) if new else ""
    ids = [entry["id"] for entry in new]
    return context, ids if told else [RESET, checksum, *ids]


def preview(call: Call) -> str:
    """The context that a session would start with. Nothing is recorded as told."""
    entries = _entries(call, *snapshots(call.home, call.project))
    return wrap(HEADING, entries) if entries else ""


def _handoff(call: Call, snapshot: Snapshot) -> Entries:
    """After a compaction, the session's own handoff. Else the latest unfinished one on this branch."""
    handoffs, session = snapshot.data.get("handoffs", []), call.payload.session
    own = [one for one in handoffs if session and one["session"] == session]
    if own and call.payload.is_compacted:
        return own
    recent = [one for one in handoffs if not one["finished"] and time.time() - one["at"] < RECENT_SECONDS]
    branch = branch_of(call.folder) if recent else ""
    # Outside git, and where no branch is checked out, the client records "HEAD".
    branches = [branch] if branch and not is_commit(branch) else ["", "HEAD", branch]
    return [one for one in recent if one["branch"] in branches and one not in own][:1]


def _entries(call: Call, own: Snapshot, profile: Snapshot) -> Entries:
    """Within the user's limit in characters, and the client's in bytes."""
    limit = min(call.settings.get("context_chars", DEFAULT_CHARS), MAX_CHARS - NOTICE_CHARS)
    entries = _entries_within(limit, call, own, profile)
    while (size := len(wrap(HEADING, entries).encode(errors="replace"))) > call.payload.most_bytes:
        limit = limit * call.payload.most_bytes // size
        entries = _entries_within(limit, call, own, profile)
    return entries


def _entries_within(limit: int, call: Call, own: Snapshot, profile: Snapshot) -> Entries:
    """As much as fits of the user's profile, the project's and the team's entries, and a handoff."""
    room = limit - length(wrap(HEADING, []))
    handoff = fitting(_handoff(call, own), room // 3)
    room -= sum(length(one["line"]) + 1 for one in handoff)
    # However long the profile grows, half of the room is the project's.
    mine = fitting(profile.entries(), room // 2)
    said = {entry["line"].partition("] ")[2] for entry in mine}
    ours = [entry for entry in own.entries() if entry["line"].partition("] ")[2] not in said]
    theirs, reworded = team.start_entries(call, mine + ours)
    ours = [entry for entry in ours if entry["id"] not in reworded]
    if theirs:
        # The user's rules come first. The team gets half of the room left, and whatever stays unused.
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
        more = f" and {len(learned) - 1} more" if len(learned) > 1 else ""
        parts.append(f'learned "{learned[0][:160]}"{more}')
    if len(news) > len(learned):
        parts.append(f"{len(news) - len(learned)} waiting for you")
    return "; ".join(parts) + ". See `compile-wiki review`."
