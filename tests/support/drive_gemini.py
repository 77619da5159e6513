"""Drive the real Gemini CLI against a scripted mock of the Gemini API.

    result = run("fix the tests", [shell("make test"), "Done."],
                 project=project_dir, home=scratch_home)
    assert result.reached_model("text that a hook injected")

A script is a list of model turns. A turn is a string, one part, a list of those, or
{"content": ..., "when": str, "delay": seconds, "tokens": int}. Each request takes
the first unused turn whose "when" occurs in the request's newest input. Side requests,
which are not streamed (compression, for example), only take turns with a "when".
Anything else is answered "OK". "tokens" is the context size that the mock reports.

Each prompt is one headless `gemini` process; later prompts resume the conversation.

The client gets a clean environment, a scratch home and a dummy key; QUIET_SETTINGS
are merged into that home's settings.json. The project is trusted and every tool call
approved, so scripted commands run as you.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.drive_claude import text_of
from support.driving import Handler, Json, ScriptedApi, execute

DEFAULT_MODEL = "gemini-3.1-pro-preview"  # A named model, so that no request picks one first.
QUIET_SETTINGS: Json = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}


def tool(name: str, /, **args: Any) -> Json:
    """Build a function call for a script."""
    return {"functionCall": {"name": name, "args": args}}


def shell(command: str) -> Json:
    """Build a shell call."""
    return tool("run_shell_command", command=command)


def _response(turn: Json) -> Json:
    """Build one whole model response."""
    content = turn["content"] if isinstance(turn["content"], list) else [turn["content"]]
    parts = [{"text": part} if isinstance(part, str) else part for part in content]
    tokens = turn.get("tokens", 100)
    return {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": tokens,
            "candidatesTokenCount": 20,
            "totalTokenCount": tokens + 20,
        },
    }


class MockApi(ScriptedApi):
    """A scripted Gemini API on 127.0.0.1. Use it as a context manager."""

    def __init__(self, script: Sequence[Any]) -> None:
        super().__init__(script, _Handler)

    def take_turn(self, body: Json, *, is_main: bool) -> Json:
        """Record a request and choose its answer."""
        contents = body.get("contents", [])
        last = max((i for i, c in enumerate(contents) if c.get("role") == "model"), default=-1)
        newest = text_of(contents[last + 1 :])
        return self.next_turn(body, newest, is_main=is_main)


class _Handler(Handler):
    server: MockApi

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        model, _, method = self.path.partition("?")[0].rpartition("/")[2].partition(":")
        if method == "countTokens":
            self._send(200, "application/json", json.dumps({"totalTokens": len(raw) // 4}))
        elif method in ("generateContent", "streamGenerateContent"):
            streamed = method == "streamGenerateContent"
            turn = self.server.take_turn({"model": model, **json.loads(raw)}, is_main=streamed)
            time.sleep(turn.get("delay", 0))
            reply = json.dumps(_response(turn))
            if streamed:
                self._send(200, "text/event-stream", f"data: {reply}\n\n")
            else:
                self._send(200, "application/json", reply)
        else:
            self._send(404, "application/json", "{}")


@dataclass
class Result:
    returncode: int  # Of the last process; a failure ends the run.
    stderr: str
    events: list[Json]  # The client's stream-json output.
    output: str | None  # The model's last message.
    requests: list[Json]  # Every request body sent to the model, in order, with "model" added.
    unused_turns: list[Json]  # Not empty when the client left the script early.
    session_id: str | None
    transcript: Path | None
    subagent_transcripts: list[Path]
    seconds: float

    def reached_model(self, text: str) -> bool:
        """Tell whether any request carried this text. Hook context has < and > as &lt; and &gt;."""
        return any(text in text_of([r.get("systemInstruction"), r.get("contents")]) for r in self.requests)


def _merged(base: Json, extra: Json) -> Json:
    """Lay extra over base, at every depth."""
    return {
        **base,
        **{
            key: _merged(base[key], value)
            if isinstance(value, dict) and isinstance(base.get(key), dict)
            else value
            for key, value in extra.items()
        },
    }


def prepare_home(home: Path) -> None:
    """Add QUIET_SETTINGS to the scratch settings.json, which must be JSON without comments."""
    for name in ("tmp", ".gemini"):
        (home / name).mkdir(parents=True, exist_ok=True, mode=0o700)
    path = home / ".gemini" / "settings.json"
    settings = json.loads(path.read_bytes()) if path.exists() else {}
    if (quiet := _merged(settings, QUIET_SETTINGS)) != settings:
        path.write_text(json.dumps(quiet, indent=2) + "\n")


def client_env(home: Path, base_url: str) -> dict[str, str]:
    """Build the client's whole environment. Only PATH is inherited."""
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        "HOME": str(home),
        **dict.fromkeys(("TMPDIR", "XDG_RUNTIME_DIR"), str(home / "tmp")),
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_API_KEY": "dummy-key",
        "GOOGLE_GEMINI_BASE_URL": base_url,
        "GEMINI_MODEL": DEFAULT_MODEL,
    }


def run(
    prompt: str | Sequence[str],
    script: Sequence[Any] = (),
    *,
    project: Path | str,
    home: Path | str,
    args: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    resume: str | None = None,
    approval_mode: str = "yolo",
    gemini: str,
    timeout: float = 120,
) -> Result:
    """Run `gemini` once per prompt, all in one conversation; `resume` names an earlier one.

    Raises subprocess.TimeoutExpired, after ending the client, when a process runs too long.
    """
    scratch = Path(home).resolve()
    prepare_home(scratch)
    base = [gemini, "--output-format", "stream-json", "--approval-mode", approval_mode, *args]

    started, session, code, stderr = time.monotonic(), resume, 0, ""
    events: list[Json] = []
    with MockApi(script) as api:
        full_env = {**client_env(scratch, api.url), **(env or {})}
        for text in [prompt] if isinstance(prompt, str) else prompt:
            command = [*base, "--resume", session] if session else base
            code, new, errors = execute(command, text, Path(project), full_env, timeout)
            events, stderr = events + new, stderr + errors
            session = next((e["session_id"] for e in new if "session_id" in e), session)
            if code:
                break
    said = [e["content"] for e in events if e.get("role") == "assistant"]
    root = scratch / ".gemini" / "tmp"
    files = root.glob(f"*/chats/session-*-{session[:8]}.jsonl") if session else ()
    return Result(
        code,
        stderr,
        events,
        said[-1] if said else None,
        api.requests,
        api.turns,
        session,
        max(files, key=lambda file: file.stat().st_size, default=None),
        sorted(root.glob(f"*/chats/{session}/*.jsonl")),
        time.monotonic() - started,
    )
