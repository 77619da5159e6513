"""What the agent did in a transcript: its commands, its edits and the ends of its turns."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from compile_wiki.agents.claude_code import moves, speech, tools
from compile_wiki.hook.guards.match import ToolCall
from compile_wiki.hook.identity import checkout_of
from compile_wiki.sources.fields import Record, mapping, moment, string, text_of
from compile_wiki.sources.records import Records
from compile_wiki.sources.source import Act, ClosedTimes, is_closed


def acts_in(transcript: str, closed: ClosedTimes) -> list[Act]:
    acts: list[Act] = []
    failed: set[str] = set()
    reply = None  # The agent's words end its turn if nothing follows them but a prompt.
    for at, record in _open_records(transcript, closed):
        session, cwd = string(record.get("sessionId")) or Path(transcript).stem, string(record.get("cwd"))
        content = mapping(record.get("message")).get("content")
        if reply and record.get("type") == "user" and speech.is_prompt(record):
            if not text_of(content).startswith("[Request interrupted"):
                acts.append(reply)
            reply = None
        for block in map(mapping, content if isinstance(content, list) else []):
            if block.get("type") == "tool_use":
                reply = None
                if call := _call(block, cwd, string(record.get("gitBranch"))):
                    id = string(block.get("id")) or f"{session}@{len(acts)}"
                    in_background = mapping(block.get("input")).get("run_in_background") is True
                    acts.append(Act(id, at, session, cwd, call, in_background))
            elif block.get("is_error"):
                failed.add(string(block.get("tool_use_id")))
            elif record.get("type") == "assistant" and record.get("isSidechain") is not True:
                reply = Act(string(record.get("uuid")) or f"{session}@{len(acts)}", at, session, cwd, None)
    if reply:
        acts.append(reply)
    return [act._replace(failed=act.id in failed) for act in acts]


def _open_records(transcript: str, closed: ClosedTimes) -> Iterator[tuple[str, Record]]:
    """Each record that is outside the closed times, with its time."""
    with suppress(OSError), open(transcript, "rb") as file:
        has_moved = bool(moves.folders_if_moved(transcript))
        at, closed_times = "", None
        for record in Records(file, 0, Counter()):
            at = moment(record.get("timestamp")) or at
            if folder := moves.moved_to(record):
                closed_times = closed(folder, True)
            elif closed_times is None and (folder := string(record.get("cwd"))):
                # A subagent's file does not record its session's moves, so its repository decides.
                decides = record.get("isSidechain") is True and os.path.isdir(folder) and checkout_of(folder)
                closed_times = closed(folder, has_moved or bool(decides))
            spans = closed("", has_moved) if closed_times is None else closed_times
            if not is_closed(at, spans):
                yield at, record


def _call(block: Record, cwd: str, branch: str) -> ToolCall | None:
    if block.get("name") not in tools.EDITORS:
        command = tools.command_of(block)
        if not command or block.get("name") not in tools.SHELLS:
            return None
        return ToolCall(command, cwd, branch_of=lambda path: branch)
    given = mapping(block.get("input"))
    file, edits = string(given.get("file_path") or given.get("notebook_path")), given.get("edits")
    writes = []
    for edit in map(mapping, edits if isinstance(edits, list) else [given]):
        new = edit.get("new_string") or edit.get("content") or edit.get("new_source")
        writes.append((file, string(edit.get("old_string")), string(new)))
    return ToolCall(cwd=cwd, writes=writes, branch_of=lambda path: branch)
