"""Drive the real Claude Code client against a scripted mock of the Messages API.

    result = run("fix the tests", [tool("Bash", command="make test"), "Done."],
                 project=project_dir, home=scratch_home)
    assert result.reached_model("text that a hook injected")

A script is a list of assistant turns. A turn is a string, one content block, a
list of those, or {"content": ..., "when": str, "delay": seconds}. Each request
takes the first unused turn whose "when" occurs in the request's newest input.
Requests that offer no tools (titles, for example) only take turns with a "when",
unless the client was started with --tools. Anything else is answered "OK".

The client gets a clean environment, a scratch home and a dummy key. By default it
also gets a loopback-only network namespace, which needs Linux and root; otherwise
pass isolate=False and wrap the whole test run in a namespace or a container.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.driving import Handler, Json, ScriptedApi

DEFAULT_TOOLS = ("Bash", "Read", "Edit", "Write", "Agent")


def tool(name: str, /, **tool_input: Any) -> Json:
    """Build a tool_use block for a script."""
    return {"type": "tool_use", "name": name, "input": tool_input}


def text_of(value: Any) -> str:
    """Join every string inside a JSON value, without JSON escaping."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_of, value)))
    return value if isinstance(value, str) else ""


def _events(content: Any, model: str) -> Iterator[Json]:
    """Yield the server-sent events of one assistant message."""
    blocks = content if isinstance(content, list) else [content]
    blocks = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    message: Json = {
        "id": f"msg_{uuid.uuid4().hex[:24]}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "stop_reason": None,
        "stop_sequence": None,
        "usage": {"input_tokens": 100, "output_tokens": 1},
    }
    yield {"type": "message_start", "message": message}
    for index, block in enumerate(blocks):
        if block["type"] == "tool_use":
            start = {"id": f"toolu_{uuid.uuid4().hex[:24]}", **block, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        elif block["type"] == "thinking":
            start = {"type": "thinking", "thinking": "", "signature": ""}
            deltas = [
                {"type": "thinking_delta", "thinking": block["thinking"]},
                {"type": "signature_delta", "signature": "bW9jaw=="},
            ]
        else:
            start = {"type": "text", "text": ""}
            deltas = [{"type": "text_delta", "text": block["text"]}]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if any(b["type"] == "tool_use" for b in blocks) else "end_turn"
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": reason, "stop_sequence": None},
        "usage": {"output_tokens": 20},
    }
    yield {"type": "message_stop"}


class MockApi(ScriptedApi):
    """A scripted Messages API on 127.0.0.1. Use it as a context manager."""

    def __init__(self, script: Sequence[Any], *, toolless_is_main: bool = False) -> None:
        super().__init__(script, _Handler)
        self._toolless_is_main = toolless_is_main

    def take_turn(self, body: Json) -> Json:
        """Record a request and choose its answer."""
        messages = body.get("messages", [])
        last = max((i for i, m in enumerate(messages) if m["role"] == "assistant"), default=-1)
        newest = text_of(messages[last + 1 :])
        is_main = bool(body.get("tools")) or self._toolless_is_main
        return self.next_turn(body, newest, is_main=is_main)


class _Handler(Handler):
    server: MockApi

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        if path == "/v1/messages/count_tokens":
            self._send(200, "application/json", json.dumps({"input_tokens": len(raw) // 4}))
        elif path == "/v1/messages":
            body = json.loads(raw)
            turn = self.server.take_turn(body)
            time.sleep(turn.get("delay", 0))
            self._send(
                200,
                "text/event-stream",
                "".join(
                    f"event: {e['type']}\ndata: {json.dumps(e)}\n\n"
                    for e in _events(turn["content"], body["model"])
                ),
            )
        else:
            self._send(404, "application/json", "{}")


@dataclass
class Result:
    returncode: int
    stderr: str
    events: list[Json]  # The client's stream-json output.
    output: Json  # The last "result" event, the object that --output-format json prints.
    requests: list[Json]  # Every request body sent to the model, in order.
    unused_turns: list[Json]  # Not empty when the client left the script early.
    session_id: str | None
    transcript: Path | None
    subagent_transcripts: list[Path]
    seconds: float

    def reached_model(self, text: str) -> bool:
        """Tell whether any request carried this text in its system prompt or messages."""
        return any(text in text_of([r.get("system"), r.get("messages")]) for r in self.requests)


def client_env(home: Path, base_url: str) -> dict[str, str]:
    """Build the client's whole environment. Only PATH is inherited."""
    (home / "tmp").mkdir(parents=True, exist_ok=True, mode=0o700)
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        "HOME": str(home),
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), str(home / "tmp")),
        "ANTHROPIC_API_KEY": "dummy-key",
        "ANTHROPIC_BASE_URL": base_url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
    }


def enter_private_network() -> None:
    """Give this thread, and all it starts later, a network with only loopback."""
    clone_newnet, siocsifflags, iff_up = 0x40000000, 0x8914, 0x1
    if sys.platform != "linux" or ctypes.CDLL(None).unshare(clone_newnet) != 0:
        raise OSError("a network namespace needs Linux and root; see isolate=False")
    with socket.socket() as sock:
        fcntl.ioctl(sock, siocsifflags, struct.pack("16sH22x", b"lo", iff_up))


def _converse(
    command: list[str], prompts: Sequence[str], cwd: Path, env: dict[str, str], timeout: float
) -> tuple[int, list[Json], str]:
    """Send each prompt once the one before it has a result, then wait for the exit."""
    deadline = time.monotonic() + timeout
    # Files, not pipes: a hook's background child cannot hold a file open against us.
    with tempfile.NamedTemporaryFile() as out, tempfile.NamedTemporaryFile() as err:

        def events() -> list[Json]:
            lines = Path(out.name).read_bytes().split(b"\n")[:-1]
            return [json.loads(line) for line in lines if line.startswith(b"{")]

        client = subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE,
            bufsize=0,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        assert client.stdin is not None
        try:
            with contextlib.suppress(BrokenPipeError), client.stdin:
                for sent, prompt in enumerate(prompts):
                    while (
                        client.poll() is None
                        and time.monotonic() < deadline
                        and sum(e.get("type") == "result" for e in events()) < sent
                    ):
                        time.sleep(0.05)
                    line = {"type": "user", "message": {"role": "user", "content": prompt}}
                    client.stdin.write(json.dumps(line).encode() + b"\n")
            client.wait(max(0.0, deadline - time.monotonic()))
        finally:
            if client.poll() is None:
                os.killpg(client.pid, signal.SIGKILL)
                client.wait()
        return client.returncode, events(), Path(err.name).read_text(errors="replace")


def run(
    prompt: str | Sequence[str],
    script: Sequence[Any] = (),
    *,
    project: Path | str,
    home: Path | str,
    args: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    allowed_tools: Sequence[str] = DEFAULT_TOOLS,
    claude: str | None = None,
    isolate: bool = True,
    timeout: float = 120,
) -> Result:
    """Run one `claude -p` process. Several prompts become several turns of one session.

    The client is `claude`, else $CLAUDE_BIN, else "claude" on PATH. Raises
    subprocess.TimeoutExpired, after ending the client, when it runs too long.
    """
    binary = shutil.which(claude or os.environ.get("CLAUDE_BIN", "claude"))
    if binary is None:
        raise FileNotFoundError("Claude Code not found: pass claude= or set CLAUDE_BIN")
    scratch = Path(home).resolve()
    if scratch == Path.home().resolve():
        raise ValueError("home must be a scratch directory, not the real home")
    command = [
        os.path.abspath(binary),
        "-p",
        "--verbose",
        "--input-format",
        "stream-json",
        "--output-format",
        "stream-json",
        "--permission-mode",
        "dontAsk",
        "--allowedTools",
        ",".join(allowed_tools),
        *args,
    ]
    prompts = [prompt] if isinstance(prompt, str) else prompt

    def work() -> Result:
        if isolate:
            enter_private_network()
        started = time.monotonic()
        with MockApi(script, toolless_is_main="--tools" in args) as api:
            full_env = {**client_env(scratch, api.url), **(env or {})}
            code, events, stderr = _converse(command, prompts, Path(project), full_env, timeout)
        output = next((e for e in reversed(events) if e.get("type") == "result"), {})
        session = output.get("session_id")
        root = Path(full_env["CLAUDE_CONFIG_DIR"] or scratch / ".claude") / "projects"
        return Result(
            code,
            stderr,
            events,
            output,
            api.requests,
            api.turns,
            session,
            next(root.glob(f"*/{session}.jsonl"), None),
            sorted(root.glob(f"*/{session}/subagents/**/*.jsonl")),
            time.monotonic() - started,
        )

    with ThreadPoolExecutor(1) as pool:  # Its own thread, so the caller keeps its network.
        return pool.submit(work).result()
