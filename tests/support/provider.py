"""A scripted provider that speaks the Anthropic, Groq and OpenAI wire formats.

    with FakeProvider(lambda request: {"learnings": []}) as server:
        settings = Settings(provider="groq", base_url=server.url, api_key="dummy")

`answer` gets each request and returns the reply as a dict, or a fault. `url` is a loopback server,
which suits every SDK and any process. `support.groq_mock` gives the same answers through respx.
"""

import json
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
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


@dataclass(frozen=True)
class Response:
    """What an answer becomes on the wire."""

    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    text: str = ""
    delay: float = 0
    hangs_up: bool = False


class FakeProvider:
    def __init__(self, answer: Callable[[Received], Any]) -> None:
        self.answer = answer
        self.requests: list[Received] = []
        self.closed = threading.Event()
        self._cleanup = ExitStack()

    def __enter__(self) -> "FakeProvider":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.closed.set()
        self._cleanup.close()

    @cached_property
    def url(self) -> str:
        """The address of a loopback server, which starts when this is first read."""
        server = self._cleanup.enter_context(_Server(("127.0.0.1", 0), _Handler))
        server.provider = self
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self._cleanup.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    def respond(self, path: str, headers: dict[str, str], raw: bytes) -> Response:
        """Record a request, and return the scripted response to it."""
        headers = {name.lower(): value for name, value in headers.items()}
        request = Received(path, headers, raw, time.monotonic())
        self.requests.append(request)
        return _response(request, self.answer(request))


class _Server(ThreadingHTTPServer):
    request_queue_size = 64
    provider: FakeProvider


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        provider = self.server.provider
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        response = provider.respond(self.path.partition("?")[0], dict(self.headers), raw)
        provider.closed.wait(response.delay)
        if response.hangs_up:
            self.close_connection = True
            return
        body = response.text.encode()
        with suppress(ConnectionError):  # The client has timed out.
            self.send_response(response.status)
            for name, value in {**response.headers, "Content-Length": str(len(body))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep test output quiet."""


def _response(request: Received, answer: Any) -> Response:
    headers = {"Content-Type": "application/json"}
    match answer:
        case Delay():
            return replace(_response(request, answer.then), delay=answer.seconds)
        case WithHeaders():
            response = _response(request, answer.then)
            return replace(response, headers=response.headers | answer.headers)
        case HangUp():
            return Response(hangs_up=True)
        case Raw():
            return Response(200, {"Content-Type": answer.content_type}, answer.text)
        case Status():
            body = {"error": {"type": "invalid_request_error", "message": answer.message, **answer.fields}}
            if request.provider == "anthropic":
                body = {"type": "error", **body}
            return Response(answer.status, headers | answer.headers, json.dumps(body))
        case _:
            return Response(200, headers, json.dumps(_completion(request, answer)))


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
