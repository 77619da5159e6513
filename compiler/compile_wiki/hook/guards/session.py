"""What guards remember of a session, in the files that also record its deliveries."""

import os

from compile_wiki.hook.shared.deliveries import FIRED, Deliveries


class GuardedSession:
    """Each subagent gets its own reminders, and its changes count for the whole session."""

    def __init__(self, project_folder: str, session: str, agent: str = "") -> None:
        self._firings = Deliveries(project_folder, session, agent)
        self.changes = Deliveries(project_folder, session, "changes")

    def fired(self) -> set[str]:
        return {id.removeprefix(FIRED) for _, id in self._firings.all() if id.startswith(FIRED)}

    def note_fired(self, guard_ids: list[str]) -> None:
        self._firings.add([FIRED + id for id in guard_ids])

    def unchecked_files(self) -> dict[str, str]:
        """For each `before` guard, a file that has changed since its command passed, or ""."""
        rows = (row.partition("=") for _, row in self.changes.all())
        return {id: os.fsdecode(bytes.fromhex(path)) for id, _, path in rows}

    def note_unchecked(self, files: dict[str, str]) -> None:
        if files:  # In hexadecimal, since a row can hold only ASCII and no space.
            self.changes.add([f"{id}={os.fsencode(path).hex()}" for id, path in files.items()])
