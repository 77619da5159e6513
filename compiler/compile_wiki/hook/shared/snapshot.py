"""What publishing leaves for the hooks to read, so that they never touch the store.

`snapshot.json` holds:

    entries   the start-up context, best first: {id, line, topic, block, rule}, where `block` is
              the entry's text on its page
    pages     each topic's page
    handoffs  the latest, newest first: {id, line, session, branch, at, finished}
    revision  the store's, when it was made
    watched   the stamp of every file that the snapshot was made from
    news      [time, statement, whether it waits for review], for the newest unreviewed learnings
    notices   [time, text], for what happened to the pages and is to be said once
    problems  what needs the user's attention
    fixes_checked  missing if the first release wrote it, which published any fix
    wake_at   when queued work is next worth a try, or null
"""

import os

from compile_wiki.hook import Json
from compile_wiki.hook.identity import folder_of
from compile_wiki.hook.shared.fast_json import parse_object

Entry = Json
Entries = list[Entry]

FORMAT = 1
FILE = "snapshot.json"
NEWER = "this memory was last written by a newer compile-wiki. Upgrade it, or run `compile-wiki`."
OPENING, CLOSING = "<compiled-memory>", "</compiled-memory>"
MAX_CHARS = 9000  # The client cuts a hook's output at 10,000.


def stamp(path: str) -> list[int] | None:
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return [stat.st_mtime_ns, stat.st_size]


def length(text: str) -> int:
    """As the client counts, in UTF-16 units."""
    return len(text.encode("utf-16-le", "replace")) // 2


class Snapshot:
    """A missing or damaged snapshot reads as an empty one."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        try:
            with open(os.path.join(folder, FILE), "rb") as file:
                data = parse_object(file.read())
        except (OSError, ValueError, TypeError):
            data = {}
        self.is_newer = isinstance(data.get("format"), int) and data["format"] > FORMAT
        if self.is_newer:
            data = {"format": FORMAT, "watched": {}, "problems": [NEWER]}
        self.data: Json = data if data.get("format") == FORMAT else {}
        self.is_unchecked = "entries" in self.data and "fixes_checked" not in self.data
        self._edited_pages: dict[str, str | None] = {}

    def is_outdated(self) -> bool:
        if not self.data:
            return os.path.exists(os.path.join(self.folder, "store.db"))
        if self.is_unchecked:
            return True
        return any(stamp(path) != known for path, known in self.data["watched"].items())

    def entries(self) -> Entries:
        return [entry for entry in self.data.get("entries", ()) if self.may_tell(entry)]

    def may_tell(self, entry: Entry) -> bool:
        if self.is_unchecked and not entry["rule"] and " (team)" not in entry["line"]:
            from compile_wiki.hook.harmless.prose import is_doubtful  # Slow, and only for upgrades.

            if is_doubtful(entry.get("whole_line") or entry["line"]):
                return False
        return self.is_unedited(entry)

    def is_unedited(self, entry: Entry) -> bool:
        """False if the user has edited or deleted the entry on its page, and we have yet to read that."""
        page = self.data.get("pages", {}).get(entry["topic"], "")
        if page not in self._edited_pages:
            is_edited = not page or stamp(page) != self.data["watched"].get(page)
            self._edited_pages[page] = text_of(page) if is_edited else None
        text = self._edited_pages[page]
        return text is None or f"\n{entry['block']}\n" in text


def snapshots(home: str, project: str) -> tuple[Snapshot, Snapshot]:
    """The project's snapshot, and that of the user's profile."""
    return Snapshot(folder_of(home, project)), Snapshot(os.path.join(home, "user"))


def text_of(page: str) -> str:
    try:
        with open(page, encoding="utf-8", errors="replace") as file:
            return file.read() + "\n"
    except OSError:
        return ""


def fitting(entries: Entries, room: int) -> Entries:
    """The entries that fit whole, in order."""
    kept = []
    for entry in entries:
        size = length(entry["line"]) + 1
        if size <= room:
            kept.append(entry)
            room -= size
    return kept


def wrap(heading: str, entries: Entries) -> str:
    """The context as the model gets it. The tags keep us from learning our own words from a transcript."""
    return "\n".join((OPENING, heading, *(entry["line"] for entry in entries), CLOSING))
