"""Write transcripts as Codex does."""

import json
from pathlib import Path

from support import REPOSITORY

SESSION = "01a2ae33-1000-7000-8000-000000000000"
# From the real client: an interrupted session, a fix and a correction, a parent and its subagent.
INTERRUPTED, CORRECTED, PARENT, SUBAGENT = sorted((REPOSITORY / "fixtures/codex/transcripts").iterdir())


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def item(kind, **fields):
    return event("item_completed", item={"type": kind, **fields})


def user(text):
    return item("UserMessage", content=[{"type": "text", "text": text}])


def turn(cwd, id="01a2ae33-2000"):
    return {"type": "turn_context", "payload": {"cwd": str(cwd), "turn_id": id}}


def call(id, name, **arguments):
    payload = {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(arguments)}
    return {"type": "response_item", "payload": payload}


def result(id, output):
    return {
        "type": "response_item",
        "payload": {"type": "function_call_output", "call_id": id, "output": output},
    }


def ran(id, command, code, output):
    return item(
        "CommandExecution", id=id, command=["bash", "-lc", command], exit_code=code, aggregated_output=output
    )


def write(*records, cwd="/home/dev/shop", id=SESSION, **meta):
    """Record N is dated N minutes after ten."""
    path = Path.home() / f".codex/sessions/2026/03/01/rollout-2026-03-01T10-00-00-{id}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    first = {"type": "session_meta", "payload": {"id": id, "cwd": str(cwd), "source": "cli", **meta}}
    with path.open("w", encoding="utf-8") as file:
        for minute, record in enumerate([first, *records]):
            line = {"timestamp": f"2026-03-01T10:{minute:02}:00.000Z", **record}
            print(json.dumps(line, separators=(",", ":")), file=file)
    return path
