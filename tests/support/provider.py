"""A loopback server that speaks the Anthropic, Groq and OpenAI wire formats.

    with FakeProvider(lambda request: {"learnings": []}) as server:
        settings = Settings(provider="groq", base_url=server.url, api_key="dummy")

`answer` gets each request and returns the reply as a dict, or a fault. `url` suits every provider.
"""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass(frozen=True)
class Status:
    """An HTTP error in the provider's own shape. `fields` go into its error object."""

    status: int
    message: str = "Something went wrong."
    headers: dict[str, str] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Prose:
    text: str = "Sure! Here is what I found."


@dataclass(frozen=True)
class Refusal:
    text: str = "I cannot help with that."


@dataclass(frozen=True)
class CutOff:
    text: str = '{"learnings": [{"quote": "We alw'


@dataclass(frozen=True)
class Raw:
    """Status 200 with a body that is no completion."""

    text: str
    content_type: str = "text/html"


@dataclass(frozen=True)
class HangUp:
    """Close the connection without a reply."""


@dataclass(frozen=True)
class Delay:
    seconds: float
    then: Any = field(default_factory=dict)


@dataclass(frozen=True)
class WithHeaders:
    headers: dict[str, str]
    then: Any = field(default_factory=dict)


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict[str, str]  # With names in lower case.
    raw: bytes
    at: float  # By time.monotonic().

    @property
    def size(self) -> int:
        return len(self.raw)

    @property
    def body(self) -> dict[str, Any]:
        return json.loads(self.raw)

    @property
    def reply_limit(self) -> int:
        return self.body["max_completion_tokens" if self.provider == "groq" else "max_tokens"]

    @property
    def provider(self) -> str:
        if self.path.endswith("/messages"):
            return "anthropic"
        return "groq" if self.path.startswith("/openai/") else "openai"

    @property
    def system(self) -> str:
        return _text_of(self.body.get("system", "")) + self._said_by("system")

    @property
    def text(self) -> str:
        return self._said_by("user")

    @property
    def schema(self) -> dict[str, Any]:
        if self.provider == "anthropic":
            return self.body["output_config"]["format"]["schema"]
        return self.body["response_format"]["json_schema"]["schema"]

    def _said_by(self, role: str) -> str:
        return "\n".join(_text_of(turn["content"]) for turn in self.body["messages"] if turn["role"] == role)


def in_turn(*answers: Any) -> Callable[[Received], Any]:
    """Give these answers in order, and the last one from then on."""
    waiting = iter(answers)
    return lambda request: next(waiting, answers[-1])


class FakeProvider(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, answer: Callable[[Received], Any]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answer = answer
        self.requests: list[Received] = []
        self.closing = threading.Event()

    def __enter__(self) -> "FakeProvider":
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: FakeProvider

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Received(self.path.partition("?")[0], headers, raw, time.monotonic())
        self.server.requests.append(request)
        self._answer(request, self.server.answer(request), {"Content-Type": "application/json"})

    def _answer(self, request: Received, answer: Any, headers: dict[str, str]) -> None:
        match answer:
            case Delay():
                self.server.closing.wait(answer.seconds)
                self._answer(request, answer.then, headers)
            case WithHeaders():
                self._answer(request, answer.then, headers | answer.headers)
            case HangUp():
                self.close_connection = True
            case Raw():
                self._send(200, headers | {"Content-Type": answer.content_type}, answer.text)
            case Status():
                error = {"type": "invalid_request_error", "message": answer.message, **answer.fields}
                body = (
                    {"type": "error", "error": error} if request.provider == "anthropic" else {"error": error}
                )
                self._send(answer.status, headers | answer.headers, json.dumps(body))
            case _:
                self._send(200, headers, json.dumps(_completion(request, answer)))

    def _send(self, status: int, headers: dict[str, str], text: str) -> None:
        with suppress(ConnectionError):  # The client has timed out.
            self.send_response(status)
            for name, value in {**headers, "Content-Length": str(len(text.encode()))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Keep test output quiet."""


def _completion(request: Received, answer: Any) -> dict[str, Any]:
    """Usage is one token for every four bytes."""
    text = answer.text if isinstance(answer, Prose | Refusal | CutOff) else json.dumps(answer)
    read, written = request.size // 4, len(text.encode()) // 4
    common = {"id": "reply_1", "model": request.body["model"]}
    if request.provider == "anthropic":
        return common | {
            "type": "message",
            "role": "assistant",
            "content": [] if isinstance(answer, Refusal) else [{"type": "text", "text": text}],
            "stop_reason": {Refusal: "refusal", CutOff: "max_tokens"}.get(type(answer), "end_turn"),
            "stop_sequence": None,
            "usage": {"input_tokens": read, "output_tokens": written},
        }
    said = {"content": None, "refusal": text} if isinstance(answer, Refusal) else {"content": text}
    reason = "length" if isinstance(answer, CutOff) else "stop"
    return common | {
        "object": "chat.completion",
        "created": 0,
        "choices": [{"index": 0, "message": {"role": "assistant", **said}, "finish_reason": reason}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


def _text_of(content: str | list[dict[str, Any]]) -> str:
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)
