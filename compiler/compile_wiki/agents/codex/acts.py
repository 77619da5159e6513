"""What the agent did in a transcript: its commands, its edits and the ends of its turns."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from compile_wiki.agents.codex.events import Command, Events, Patch, Position, TurnEnd
from compile_wiki.agents.codex.header import folders_if_moved, header_of
from compile_wiki.hook.guards.match import ToolCall
from compile_wiki.sources.hunks import Hunk
from compile_wiki.sources.records import Records
from compile_wiki.sources.source import Act, ClosedTimes


def acts_in(transcript: str, closed: ClosedTimes) -> Iterator[Act]:
    """A call is recorded when it ends. One that a hook refused leaves no event."""
    header, position = header_of(transcript), Position()
    events = Events(header, position, closed, has_moved=bool(folders_if_moved(transcript)))
    with suppress(OSError), open(transcript, "rb") as file:
        for number, record in enumerate(Records(file, 0, Counter())):
            event, cwd, id = events.take(record), position.folder, f"{header.id}@{number}"
            if isinstance(event, Command) and not event.by_person:
                call = ToolCall(event.text, os.path.join(cwd, event.cwd))
                yield Act(id, position.at, header.session, cwd, call, failed=event.exit_code != 0)
            elif isinstance(event, Patch):
                writes = [
                    (path, hunk.removed(), hunk.added())
                    for path, hunks in event.files.items()
                    for hunk in hunks or [Hunk(None, [])]
                ]
                call = ToolCall(cwd=cwd, writes=writes)
                yield Act(id, position.at, header.session, cwd, call, failed=not event.passed)
            elif isinstance(event, TurnEnd) and not header.is_subagent:
                yield Act(id, position.at, header.session, cwd, None)
