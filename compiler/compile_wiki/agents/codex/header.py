"""What a transcript says about its session: who started it, and where."""

import io
import mmap
import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from compile_wiki.sources.fields import mapping, string
from compile_wiki.sources.records import Records

_TURN = re.compile(rb'"type": ?"turn_context"[^\n]*')


class Header(NamedTuple):
    """From the first record. A fork's file may go on with a copy of its parent's."""

    id: str = ""
    session: str = ""  # As hooks name it: a subagent's is that of the session that started it.
    folder: str = ""
    branch: str = ""
    is_fork: bool = False
    is_subagent: bool = False
    is_housekeeping: bool = False  # The client's own use of a model, such as to approve a command.
    is_persons: bool = True  # Whether its prompts come from a person, and not from a program or an agent.
    own_from: int = 0  # The ordinal of the first record that is no copy.


def header_of(transcript: str) -> Header:
    with suppress(OSError), open(transcript, "rb") as file:
        record = next(iter(Records(file, 0, Counter())), {})
        if record.get("type") == "session_meta":
            meta = mapping(record.get("payload"))
            source, own_from = meta.get("source"), meta.get("subagent_history_start_ordinal")
            kind = mapping(source).get("subagent")
            spawn = mapping(mapping(kind).get("thread_spawn"))
            parent = string(meta.get("parent_thread_id") or spawn.get("parent_thread_id"))
            is_subagent = bool(parent) or isinstance(source, dict)
            is_driven = source == "mcp" or string(meta.get("originator")).startswith("codex_sdk")
            return Header(
                id=string(meta.get("id")),
                session=string(meta.get("session_id")) or parent or string(meta.get("id")),
                folder=string(meta.get("cwd")),
                branch=string(mapping(meta.get("git")).get("branch")),
                is_fork=bool(meta.get("forked_from_id")),
                is_subagent=is_subagent,
                is_housekeeping=isinstance(source, dict) and not spawn and kind != "review",
                is_persons=not (is_subagent or is_driven) and meta.get("thread_source") in ("user", None),
                own_from=own_from if isinstance(own_from, int) else 0,
            )
    return Header()


def folders_if_moved(transcript: str) -> set[str]:
    """Every folder of a session that was resumed in another one. Only the turns' records are parsed."""
    folders = {header_of(transcript).folder}
    with suppress(OSError, ValueError), open(transcript, "rb") as file:  # An empty file is a ValueError.
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            turns = [
                content[content.rfind(b"\n", 0, one.start()) + 1 : one.end()]
                for one in _TURN.finditer(content)
            ]
        for record in Records(io.BytesIO(b"\n".join(turns)), 0, Counter()):
            folders.add(string(mapping(record.get("payload")).get("cwd")))
    folders.discard("")
    return folders if len(folders) > 1 else set()
