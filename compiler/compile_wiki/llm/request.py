"""What the stages ask of a model, and the check of its reply."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import inf
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

if TYPE_CHECKING:  # Here and below, pydantic is imported late: a run that sends nothing does not need it.
    from concurrent.futures import Future

    from pydantic import BaseModel

Reply = TypeVar("Reply", bound="BaseModel")
Item = TypeVar("Item")


@dataclass(frozen=True)
class Request(Generic[Reply]):
    stage: str  # The prompt's name, such as "extract".
    system: str
    text: str
    schema: type[Reply]


class Model(Protocol):
    """A provider's model, or recorded replies that stand in for one."""

    name: str  # "provider/model"
    request_tokens: int  # The most that system, text and schema may take together.
    parallel_calls: int

    def ask(self, request: Request[Reply]) -> Reply:
        """Safe to call from several threads. Raises ProviderError or BadReply, or a subclass."""


def estimate_tokens(text: str) -> int:
    """On the high side for English, code and other scripts alike, since limits and budgets rest on it."""
    return len(text.encode(errors="replace")) // 3 + 1


@cache
def schema_json(schema: "type[BaseModel]") -> str:
    """The schema as providers get it."""
    from pydantic.json_schema import GenerateJsonSchema

    class AllRequired(GenerateJsonSchema):
        """Groq's strict mode forbids optional fields, and Anthropic's caps their number."""

        def field_is_required(self, field: Any, total: bool) -> bool:
            return True

        def field_title_should_be_set(self, schema: Any) -> bool:
            return False

        def default_schema(self, schema: Any) -> dict[str, Any]:
            return self.generate_inner(schema["schema"])

    return json.dumps(schema.model_json_schema(schema_generator=AllRequired), separators=(",", ":"))


def room_for_text(request_tokens: int, system: str, schema: "type[BaseModel]") -> int:
    """The tokens that a request has left for its text."""
    return request_tokens - estimate_tokens(system + schema_json(schema))


def parse_reply(schema: type[Reply], text: str) -> Reply | None:
    try:
        reply = schema.model_validate_json(text)
    except (ValueError, TypeError, AttributeError):  # The last two from validators that meet odd JSON.
        return None
    # Where every field has a default, an object of some other shape would pass as "nothing found".
    return reply if reply.model_fields_set or not json.loads(text) else None


def ask_all(model: Model, requests: list[Request[Reply]]) -> "list[Future[Reply]]":
    """Make the calls side by side, and wait for them all. Each result is a reply, or raises its error."""
    from concurrent.futures import ThreadPoolExecutor, wait  # Late: `status` makes no call.

    pool = ThreadPoolExecutor(model.parallel_calls)
    try:
        calls = [pool.submit(model.ask, request) for request in requests]
        wait(calls)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return calls


def batches(items: list[Item], fits: Callable[[list[Item]], bool], most: float = inf) -> list[list[Item]]:
    """Fill each request with up to `most` items, while they fit. One that never fits stands alone."""
    found: list[list[Item]] = []
    for item in items:
        if not found or len(found[-1]) == most or not fits([*found[-1], item]):
            found.append([])
        found[-1].append(item)
    return found
