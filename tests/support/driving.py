"""What the drivers of the real clients share: a scripted API on loopback, and one run of a client."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self

Json = dict[str, Any]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self._send(404, "application/json", "{}")

    def _send(self, status: int, content_type: str, text: str) -> None:
        with contextlib.suppress(ConnectionError):  # The client hangs up on an interrupt.
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Keep test output quiet."""


class ScriptedApi(ThreadingHTTPServer):
    """Use it as a context manager."""

    def __init__(self, script: Sequence[Any], handler: type[Handler]) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.turns: list[Json] = [turn if _is_turn(turn) else {"content": turn} for turn in script]
        self.requests: list[Json] = []
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exc: object) -> None:
        self.shutdown()
        self.server_close()

    def next_turn(self, body: Json, newest: str, *, is_main: bool = True) -> Json:
        """Record a request and choose its answer. A side request only takes a turn with a "when"."""
        with self._lock:
            self.requests.append(body)
            for index, turn in enumerate(self.turns):
                if (turn["when"] in newest) if "when" in turn else is_main:
                    return self.turns.pop(index)
        return {"content": "OK"}


def _is_turn(step: Any) -> bool:
    return isinstance(step, dict) and "content" in step and "type" not in step


def execute(
    command: list[str], prompt: str, cwd: Path, env: dict[str, str], timeout: float
) -> tuple[int, list[Json], str]:
    """Run the client once, with the prompt on its standard input."""
    # Files, not pipes: a hook's background child cannot hold a file open against us.
    with tempfile.NamedTemporaryFile() as out, tempfile.NamedTemporaryFile() as err:
        client = subprocess.Popen(
            command, cwd=cwd, env=env, stdin=subprocess.PIPE, stdout=out, stderr=err, start_new_session=True
        )
        try:
            client.communicate(prompt.encode(), timeout)
        finally:
            if client.poll() is None:
                os.killpg(client.pid, signal.SIGKILL)
                client.wait()
        lines = Path(out.name).read_bytes().split(b"\n")
        return (
            client.returncode,
            [json.loads(line) for line in lines if line.startswith(b'{"')],
            Path(err.name).read_text(errors="replace"),
        )
