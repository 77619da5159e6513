"""What happened in a session, from either of Codex's formats.

Newer versions record each thing as an `item_completed` event. Older ones have an event for each kind of
thing, and some leave a command's result only in what the model was shown. The messages that the model was
shown are never read: their `user` role also carries instruction files and the environment.
"""

import re
import shlex
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from compile_wiki.agents.codex.header import Header
from compile_wiki.sources.fields import Record, mapping, mappings, moment, parsed, string, text_of
from compile_wiki.sources.hunks import Hunk, hunks_of
from compile_wiki.sources.records import keep_waiting
from compile_wiki.sources.source import ClosedTimes, is_closed

_RESULT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d{1,20})$", re.MULTILINE)
_SHELL = re.compile(r"(?:sh|shell|cmd)(?:\.exe)?$")
_SHELL_FLAGS = ("-c", "-lc", "-Command", "/c")


class Prompt(NamedTuple):
    text: str


class Reply(NamedTuple):
    text: str


class Plan(NamedTuple):
    text: str


class Answers(NamedTuple):
    pairs: list[tuple[str, str]]  # Each of the agent's questions, with the person's answer.


class Command(NamedTuple):
    id: str
    text: str
    cwd: str
    exit_code: int | None  # None if it was refused.
    output: str
    by_person: bool = False


class Patch(NamedTuple):
    id: str
    files: dict[str, list[Hunk]]
    passed: bool


class TurnEnd(NamedTuple):
    reply: str


class Rewind(NamedTuple):
    turns: int


Event = Prompt | Reply | Plan | Answers | Command | Patch | TurnEnd | Rewind


@dataclass
class Position:
    """What one record leaves for the next."""

    at: str = ""
    folder: str = ""
    in_copy: bool = False  # Of the turns before a fork, which the parent's file holds with their true times.
    commands: dict[str, list[str]] = field(default_factory=dict)  # Without a result: the text and the folder.
    processes: dict[str, str] = field(default_factory=dict)  # Calls and processes that stand for a command.
    questions: dict[str, dict[str, str]] = field(default_factory=dict)
    ended: dict[str, None] = field(default_factory=dict)  # A result may be recorded in two ways.


class Events:
    def __init__(self, header: Header, position: Position, closed: ClosedTimes, has_moved: bool) -> None:
        self.header, self.position, self.closed, self.has_moved = header, position, closed, has_moved
        self._move(position.folder or header.folder)

    def take(self, record: Record) -> Event | None:
        """What the record shows, unless it is a copy or falls in a closed time."""
        position, kind, payload = self.position, record.get("type"), mapping(record.get("payload"))
        position.at = moment(record.get("timestamp")) or position.at
        if kind == "turn_context" or payload.get("type") == "task_started":
            turn = string(payload.get("turn_id"))
            position.in_copy = self.header.is_fork and "" < turn < self.header.id  # Ids sort by time.
            if (folder := string(payload.get("cwd"))) and folder != position.folder:
                self._move(folder)
        ordinal = record.get("ordinal")
        if position.in_copy or (isinstance(ordinal, int) and ordinal < self.header.own_from):
            return None
        if is_closed(position.at, self.closed_times):
            return None
        if kind == "response_item":
            return self._exchange(payload)
        if kind == "event_msg":
            is_item = payload.get("type") == "item_completed"
            return self._event(mapping(payload.get("item")) if is_item else payload)
        return None

    def _move(self, folder: str) -> None:
        self.position.folder = folder
        self.closed_times = self.closed(folder, self.has_moved)

    def _event(self, item: Record) -> Event | None:
        id = string(item.get("call_id") or item.get("id"))[:100]
        match item.get("type"):
            case "UserMessage" | "user_message":
                return Prompt(text_of(item.get("content") or item.get("message")))
            case "AgentMessage" | "agent_message":
                return Reply(text_of(item.get("content") or item.get("message")))
            case "Plan":
                return Plan(string(item.get("text")))
            case "CommandExecution" | "exec_command_end":
                code = item.get("exit_code")
                if not isinstance(code, int) or item.get("status") == "declined":
                    code = None
                text, cwd = _command_line(item.get("command")), _path(string(item.get("cwd")))
                output, by_person = string(item.get("aggregated_output")), item.get("source") == "user_shell"
                return self._end(Command(id, text, cwd or self.position.folder, code, output, by_person))
            case "FileChange" | "patch_apply_end":
                passed = item.get("status") == "completed" or item.get("success") is True
                return Patch(id, _files(mapping(item.get("changes"))), passed)
            case "task_complete":
                return TurnEnd(string(item.get("last_agent_message")))
            case "thread_rolled_back" if isinstance(item.get("num_turns"), int):
                return Rewind(item["num_turns"])
        return None

    def _exchange(self, item: Record) -> Event | None:
        """A tool call by the model, or the result that it was shown."""
        id, position = string(item.get("call_id"))[:100], self.position
        if item.get("type") == "function_call_output":
            return self._result(id, text_of(item.get("output")))
        if item.get("type") != "function_call":
            return None
        given = parsed(string(item.get("arguments")))
        match item.get("name"):
            case "exec_command" | "shell_command" | "shell":
                text = _command_line(given.get("cmd") or given.get("command"))
                keep_waiting(position.commands, id, [text, string(given.get("workdir")) or position.folder])
            case "write_stdin" if (process := str(given.get("session_id"))) in position.processes:
                keep_waiting(position.processes, id, position.processes[process])
            case "request_user_input":
                questions = mappings(given.get("questions"))
                asked = {string(one.get("id")): string(one.get("question")) for one in questions}
                keep_waiting(position.questions, id, asked)
        return None

    def _result(self, id: str, result: str) -> Event | None:
        position = self.position
        if asked := position.questions.pop(id, None):
            pairs = []
            for name, given in mapping(parsed(result).get("answers")).items():
                answers = mapping(given).get("answers")
                for answer in answers if isinstance(answers, list) else []:
                    pairs.append((asked.get(name, ""), string(answer).removeprefix("user_note: ")))
            return Answers(pairs)
        id = position.processes.pop(id, id)
        if id not in position.commands:
            return None
        status, _, output = result.partition("\nOutput:\n")
        if running := _RUNNING.search(status):
            keep_waiting(position.processes, running[1], id)
            return None
        code: object
        if ended := _RESULT.search(status):
            code = int(ended[1])
        else:
            shown = parsed(result)
            code, output = mapping(shown.get("metadata")).get("exit_code"), string(shown.get("output"))
        text, cwd = position.commands[id]
        return self._end(Command(id, text, cwd, code if isinstance(code, int) else None, output))

    def _end(self, command: Command) -> Command | None:
        self.position.commands.pop(command.id, None)
        if command.id and command.id in self.position.ended:
            return None
        keep_waiting(self.position.ended, command.id, None)
        return command


def _command_line(command: object) -> str:
    """As it was typed, without the shell that the client ran it in."""
    if not isinstance(command, list):
        return string(command)
    words = [string(word) for word in command]
    is_wrapped = len(words) in (3, 4) and words[-2] in _SHELL_FLAGS and _SHELL.search(words[0])
    return words[-1] if is_wrapped else shlex.join(words)


def _path(place: str) -> str:
    if not place.startswith("file:///"):
        return place
    path = unquote(urlsplit(place).path)
    return path[1:] if path[2:3] == ":" else path  # As in /C:/Users.


def _files(changes: Record) -> dict[str, list[Hunk]]:
    files: dict[str, list[Hunk]] = {}
    for path, change in changes.items():
        change = mapping(change)
        if "content" in change:
            sign = "-" if change.get("type") == "delete" else "+"
            files[path] = [Hunk(None, [sign + line for line in string(change["content"]).splitlines()])]
        else:
            files[path] = []  # If it was moved, this is all that is left of it.
            files[string(change.get("move_path")) or path] = hunks_of(string(change.get("unified_diff")))
    return files
