"""For history.py: the sessions of a history, and the hook calls that the client would have made in them."""

import json
import re
import tarfile
from contextlib import suppress
from dataclasses import dataclass, field

RECORDED_HOME = "/home/dev"
NOT_TYPED = ("<local-command", "<command-name", "<bash-", "<task-notification", "[Request interrupted")
NEVER_RAN = ("<tool_use_error>", "The user doesn't want to", "[Request interrupted")


@dataclass
class Event:
    at: str
    session: "Session"
    name: str
    fields: dict


@dataclass
class Session:
    id: str
    start: str
    commit: str
    lines: list = field(default_factory=list)  # Each line of the transcript, after its time.
    records: list = field(default_factory=list)  # The same for those that are valid JSON.

    def read(self, text):
        """A line's time is the latest so far, since some have none and some are out of order."""
        at = self.start
        for line in text.removesuffix("\n").split("\n"):
            with suppress(ValueError):
                record = json.loads(line)
                at = max(at, record.get("timestamp", ""))
                self.records.append((at, record))
            self.lines.append((at, line))

    def times(self):
        """When each message was sent and each tool call ended, by the ids that labels use."""
        times = {}
        for at, record in self.records:
            times[record.get("uuid")] = at
            for result in blocks(record, "tool_result"):
                times[result["tool_use_id"]] = at
        return times

    def events(self):
        yield Event(self.start, self, "SessionStart", {"source": "startup"})
        calls = {}
        prompts = {typed(record) for _, record in self.records}
        for at, record in self.records:
            if record.get("subtype") == "compact_boundary":
                yield Event(at, self, "SessionStart", {"source": "compact"})
            if prompt := typed(record):
                yield Event(at, self, "UserPromptSubmit", {"prompt": prompt})
            if record.get("operation") == "enqueue":  # Typed in the middle of a turn.
                prompt = text_of(record.get("content"))
                if prompt and prompt not in prompts and not prompt.startswith(NOT_TYPED):
                    yield Event(at, self, "UserPromptSubmit", {"prompt": prompt})
            calls |= {call["id"]: call for call in blocks(record, "tool_use")}
            for result in blocks(record, "tool_result"):
                call = calls.get(result["tool_use_id"])
                if call and not text_of(result.get("content")).startswith(NEVER_RAN):
                    yield Event(at, self, *after_tool(call, result, record))


def read_sessions(data, home):
    """The sessions, oldest first, with their paths moved to `home`."""
    rows = [line.split("\t") for line in (data / "sessions.tsv").read_text().splitlines()]
    sessions = {f"sessions/{row[0]}.jsonl": Session(*row) for row in rows}
    with tarfile.open(data / "sessions.tar.xz") as archive:
        for member in archive:
            if member.name in sessions:
                text = archive.extractfile(member).read().decode()
                sessions[member.name].read(text.replace(RECORDED_HOME, str(home)))
    return sorted(sessions.values(), key=lambda session: session.start)


def blocks(record, kind):
    content = record.get("message", {}).get("content")
    return [block for block in content if block["type"] == kind] if isinstance(content, list) else []


def text_of(content):
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if block["type"] == "text")
    return content or ""


def typed(record):
    """What the person typed, or "" if the record is anything else."""
    if record.get("type") != "user" or record.get("isMeta") or record.get("isCompactSummary"):
        return ""
    text = text_of(record["message"]["content"])
    if text.startswith("<command-message>"):
        return " ".join(re.findall(r"<command-(?:name|args)>(.*?)</command-", text, re.DOTALL))
    return "" if text.startswith(NOT_TYPED) else text


def after_tool(call, result, record):
    """The event that follows a tool call, and its fields."""
    fields = {"tool_name": call["name"], "tool_input": call["input"], "tool_use_id": call["id"]}
    fields["cwd"] = record["cwd"]
    output = text_of(result.get("content"))
    if result.get("is_error"):
        return "PostToolUseFailure", fields | {"error": output, "is_interrupt": False}
    response = record.get("toolUseResult") or {"stdout": output, "stderr": "", "interrupted": False}
    return "PostToolUse", fields | {"tool_response": response}
