"""Drive the real Codex CLI against a scripted mock of the Responses API.

    result = run("fix the tests", [shell("make test"), "Done."],
                 project=project_dir, home=scratch_home, codex=codex_bin)
    assert result.reached_model("text that a hook injected")

A script is a list of model turns. A turn is a string, one output item, a list of
those, or {"content": ..., "when": str, "delay": seconds, "tokens": int}. Each
request takes the first unused turn whose "when" occurs in the request's newest
input, which at first includes the client's own instructions. Anything else is answered
"OK". "tokens" is the context size that the mock reports; 255000 makes the client
compact before its next request. Compaction and subagents use script turns too.

Each prompt is one `codex exec` process; later prompts resume the conversation.
Codex skips hooks that the user has not trusted, and so does a run here: call
trust_hooks() after writing them, in place of the user's review in /hooks.

The client gets a clean environment, a scratch home and a dummy key. Its own command
sandbox is off, so scripted commands run as you.
"""

import json
import os
import signal
import subprocess
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.drive_claude import text_of
from support.driving import Handler, Json, ScriptedApi, execute

TIMEOUT = 120


def tool(name: str, /, **arguments: Any) -> Json:
    """Build a function call for a script. Write "namespace.name" for a tool in a namespace."""
    namespace, _, name = name.rpartition(".")
    call = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
    return {**call, "namespace": namespace} if namespace else call


def freeform(name: str, text: str) -> Json:
    """Build a call to a tool that takes raw text: apply_patch, or exec with JavaScript."""
    return {"type": "custom_tool_call", "name": name, "input": text}


def nested(name: str, argument: Json | str) -> Json:
    """Call a tool from JavaScript, as current models must for the shell, patches and MCP."""
    return freeform("exec", f"text(await tools.{name}({json.dumps(argument)}));")


def shell(command: str) -> Json:
    """Build a shell call. Older models send tool("exec_command", cmd=command) instead."""
    return nested("exec_command", {"cmd": command})


def _events(turn: Json) -> Iterator[Json]:
    """Yield the server-sent events of one response."""
    items = turn["content"] if isinstance(turn["content"], list) else [turn["content"]]
    response_id, tokens = f"resp_{uuid.uuid4().hex[:24]}", turn.get("tokens", 100)
    yield {"type": "response.created", "response": {"id": response_id}}
    for index, item in enumerate(items):
        if isinstance(item, str):
            item = {
                "type": "message",
                "role": "assistant",
                "id": f"msg_{uuid.uuid4().hex[:24]}",
                "content": [{"type": "output_text", "text": item}],
            }
        elif item["type"].endswith("_call"):
            item = {"call_id": f"call_{uuid.uuid4().hex[:24]}", **item}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage = {"input_tokens": tokens, "output_tokens": 20, "total_tokens": tokens + 20}
    yield {"type": "response.completed", "response": {"id": response_id, "usage": usage}}


def _from_model(item: Json) -> bool:
    return item.get("role") == "assistant" or item.get("type", "").endswith("_call")


class MockApi(ScriptedApi):
    """A scripted Responses API on 127.0.0.1. Use it as a context manager."""

    def __init__(self, script: Sequence[Any]) -> None:
        super().__init__(script, _Handler)
        self.url += "/v1"

    def take_turn(self, body: Json) -> Json:
        """Record a request and choose its answer."""
        items = body.get("input", [])
        last = max((i for i, item in enumerate(items) if _from_model(item)), default=-1)
        newest = text_of([item for item in items[last + 1 :] if item.get("type") != "additional_tools"])
        return self.next_turn(body, newest)


class _Handler(Handler):
    server: MockApi

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.partition("?")[0] == "/v1/responses":
            turn = self.server.take_turn(json.loads(raw))
            time.sleep(turn.get("delay", 0))
            self._send(
                200,
                "text/event-stream",
                "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _events(turn)),
            )
        else:
            self._send(404, "application/json", "{}")


@dataclass
class Result:
    returncode: int  # Of the last process; a failure ends the run.
    stderr: str
    events: list[Json]  # The client's --json output.
    requests: list[Json]  # Every request body sent to the model, in order.
    unused_turns: list[Json]  # Not empty when the client left the script early.
    session_id: str | None

    def reached_model(self, text: str) -> bool:
        """Tell whether any request carried this text in its instructions or input."""
        return any(text in text_of([r.get("instructions"), r.get("input")]) for r in self.requests)


def client_env(home: Path) -> dict[str, str]:
    """Build the client's whole environment. Only PATH is inherited."""
    for name in ("tmp", ".codex"):
        (home / name).mkdir(parents=True, exist_ok=True, mode=0o700)
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        "HTTPS_PROXY": "http://127.0.0.1:9",
        "NO_PROXY": "127.0.0.1",
        "HF_HUB_OFFLINE": "1",
        "HOME": str(home),
        "CODEX_HOME": str(home / ".codex"),
        "MOCK_API_KEY": "dummy-key",
        **dict.fromkeys(("TMPDIR", "XDG_RUNTIME_DIR"), str(home / "tmp")),
    }


def client_options(base_url: str) -> list[str]:
    """Point the client at the mock and turn off its other traffic, leaving config.toml alone."""
    settings = {
        "model_provider": "mock",
        "model_providers.mock.name": "mock",
        "model_providers.mock.base_url": base_url,
        "model_providers.mock.env_key": "MOCK_API_KEY",
        "model_providers.mock.request_max_retries": 0,
        "model_providers.mock.stream_max_retries": 0,
        "check_for_update_on_startup": False,
        "analytics.enabled": False,
        "feedback.enabled": False,
        "otel.metrics_exporter": "none",
        "features.plugins": False,
        "features.apps": False,
        "features.daemon_auto_start": False,
        "features.unbounded_connection_retries": False,
        "mcp_optional_startup_grace_ms": 0,  # Wait for MCP servers, and not just for a second.
        "sandbox_mode": "danger-full-access",
        "approval_policy": "never",
    }
    return [part for key, value in settings.items() for part in ("-c", f"{key}={json.dumps(value)}")]


def trust_hooks(*, project: Path, home: Path, codex: str) -> list[Json]:
    """Approve every hook that the client finds, as the user would. Return them as they were listed before."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with MockApi([]) as api:
        command = [codex, *client_options(api.url), "app-server"]
        with subprocess.Popen(command, cwd=project, env=client_env(home), **pipes) as server:

            def call(method: str, **params: Any) -> Any:
                print(
                    json.dumps({"id": method, "method": method, "params": params}),
                    file=server.stdin,
                    flush=True,
                )
                reply = next((one for one in map(json.loads, server.stdout) if one.get("id") == method), {})
                assert "result" in reply, f"{method} failed: {reply.get('error', 'no reply')}"
                return reply["result"]

            watchdog = threading.Timer(TIMEOUT, os.killpg, (server.pid, signal.SIGKILL))
            watchdog.start()
            try:
                call("initialize", clientInfo={"name": "drive_codex", "version": "1"})
                hooks = call("hooks/list", cwds=[str(project)])["data"][0]["hooks"]
                state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
                call("config/value/write", keyPath="hooks.state", mergeStrategy="upsert", value=state)
                server.communicate()
                return hooks
            finally:
                watchdog.cancel()


def run(
    prompt: str | Sequence[str],
    script: Sequence[Any] = (),
    *,
    project: Path,
    home: Path,
    codex: str,
    args: Sequence[str] = (),
    env: dict[str, str] | None = None,
) -> Result:
    """Run `codex exec` once for each prompt, all in one conversation."""
    session, code, stderr, events = None, 0, "", []
    with MockApi(script) as api:
        base = [codex, "exec", "--json", "--skip-git-repo-check", *client_options(api.url), *args]
        for text in [prompt] if isinstance(prompt, str) else prompt:
            command = [*base, "resume", session, "-"] if session else [*base, "-"]
            code, new, errors = execute(command, text, project, client_env(home) | (env or {}), TIMEOUT)
            events, stderr = events + new, stderr + errors
            session = next((event["thread_id"] for event in new if "thread_id" in event), session)
            if code:
                break
    return Result(code, stderr, events, api.requests, api.turns, session)
