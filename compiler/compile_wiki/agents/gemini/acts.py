"""What the agent did in a transcript: its commands, its edits and the ends of its turns."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

from compile_wiki.agents.gemini import calls, speech
from compile_wiki.agents.gemini.log import Log
from compile_wiki.hook.gemini import EDITORS, SHELL, shell_result
from compile_wiki.hook.guards.match import ToolCall
from compile_wiki.sources.fields import Record, mapping, mappings, moment, string
from compile_wiki.sources.source import Act, ClosedTimes, is_closed


def acts_in(transcript: Path, closed: ClosedTimes) -> list[Act]:
    with suppress(OSError), transcript.open("rb") as file:
        log = Log(transcript, file, 0, Counter())
        replies = {string(record.get("id")): record for record in log if record.get("type") == "gemini"}
        acts = [act for id, reply in replies.items() for act in _acts(id, reply, log)]
        closed_times = closed(log.folder, False)
        return [act for act in acts if not is_closed(act.at, closed_times)]
    return []


def _acts(id: str, reply: Record, log: Log) -> list[Act]:
    at, tool_calls = moment(reply.get("timestamp")), mappings(reply.get("toolCalls"))
    if not tool_calls:  # A reply that calls no tool ends the turn.
        ends_turn = speech.reply(reply) and not log.is_subagent
        return [Act(id, at, log.session, log.folder, None)] if ends_turn else []
    acts = []
    for index, call in enumerate(tool_calls):
        given, failed = mapping(call.get("args")), call.get("status") != "success"
        cwd, in_background = log.folder, given.get("is_background") is True
        if call.get("name") == SHELL:
            if folder := calls.folder_of(call):
                cwd = os.path.normpath(os.path.join(cwd, folder))
            tool = ToolCall(string(given.get("command")), cwd)
            failed = failed or (shell_result(calls.result_of(call))[1] != 0 and not in_background)
        elif call.get("name") in EDITORS:
            tool = ToolCall(cwd=cwd, writes=[calls.edit_of(call)])
        else:
            continue
        acts.append(Act(f"{id}.{index}", at, log.session, cwd, tool, in_background, failed))
    return acts
