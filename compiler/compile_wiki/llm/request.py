"""What the stages ask of a model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

if TYPE_CHECKING:  # pydantic is slow to import, and a run that sends nothing does not need it.
    from pydantic import BaseModel

Reply = TypeVar("Reply", bound="BaseModel")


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
