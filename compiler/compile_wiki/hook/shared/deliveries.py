"""What each session has been told: a file per session or subagent, with a line per delivery."""

import os
import time

from compile_wiki.hook.events import Call
from compile_wiki.hook.identity import folder_of
from compile_wiki.hook.shared.snapshot import Entries, fitting, wrap
from compile_wiki.hook.switches import is_trial, private

FOLDER = "deliveries"
RESET = "-"  # The session's context was emptied, so everything may be said again.
TASK = "?"  # Before the id of a learning that was not delivered, but may bear on a prompt.
FIRED = "!"  # Before the id of a guard that fired.
SIZE = "@"  # Before the size of the transcript at a prompt.
TASK_IDS = 40
RECALL_CHARS = 4000


class Deliveries:
    def __init__(self, project_folder: str, session: str, agent: str = "") -> None:
        name = "".join(c for c in f"{session}@{agent}" if c.isalnum() or c in "-_@")
        self.path = os.path.join(project_folder, FOLDER, name)

    @classmethod
    def of(cls, call: Call) -> "Deliveries":
        return cls(folder_of(call.home, call.project), call.payload.session, call.payload.agent)

    def all(self) -> list[tuple[float, str]]:
        try:
            with open(self.path, encoding="ascii", errors="replace") as file:
                rows = [line.split() for line in file]
        except FileNotFoundError:
            return []
        return [(int(row[0]) / 1000, row[1]) for row in rows if len(row) == 2 and row[0].isdigit()]

    def in_context(self) -> set[str]:
        ids: set[str] = set()
        for _, id in self.all():
            if id == RESET:
                ids.clear()
            elif not id.startswith((TASK, FIRED, SIZE)):
                ids.add(id)
        return ids

    def task(self) -> set[str]:
        """The learnings that may bear on the latest prompts. Ids are kept, since prompts can hold secrets."""
        ids = [id.removeprefix(TASK) for _, id in self.all() if id.startswith(TASK)]
        return set(ids[-TASK_IDS:])

    def add_to_task(self, ids: list[str]) -> None:
        if ids:
            self.add([TASK + id for id in ids])

    def add(self, ids: list[str]) -> None:
        if is_trial():
            return
        os.makedirs(os.path.dirname(self.path), 0o700, exist_ok=True)
        now = time.time_ns() // 10**6
        with open(self.path, "ab", opener=private) as file:
            file.write("".join(f"{now} {id}\n" for id in ids).encode())


def deliver(call: Call, heading: str, found: Entries, *, most: int) -> str:
    """Return as context the entries that the session has not been told yet, and record them as told."""
    deliveries = Deliveries.of(call)
    told = deliveries.in_context() if found else set()
    new = {entry["id"]: entry for entry in found if entry["id"] not in told}
    entries = fitting(list(new.values()), RECALL_CHARS)[:most]
    while len(wrap(heading, entries).encode(errors="replace")) > call.payload.most_bytes:
        entries.pop()
    if not entries:
        return ""
    deliveries.add([entry["id"] for entry in entries])
    return wrap(heading, entries)
