"""What requests to a model would cost, and whether that is enough to ask the user first."""

from typing import TYPE_CHECKING, Any

from compile_wiki.llm.request import Request, estimate_tokens

if TYPE_CHECKING:  # `status`, and `run` with nothing to do, start faster without it.
    from compile_wiki.llm.provider import ProviderModel

LARGE_CALLS, LARGE_DOLLARS = 50, 0.25


class Estimate:
    """The cost of those requests whose replies are not cached. With no model, nothing is sent."""

    def __init__(self, model: "ProviderModel | None", requests: list[Request[Any]]) -> None:
        self.model = "offline"
        self.requests: list[Request[Any]] = []
        self.dollars: float | None = 0  # None if no price is known.
        if model:
            self.model = model.name
            self.requests = [request for request in requests if not model.is_cached(request)]
            costs = [model.likely_cost(request) for request in self.requests]
            self.dollars = None if None in costs else sum(filter(None, costs))
        self.calls = len(self.requests)

    def input_tokens(self) -> int:
        return sum(estimate_tokens(request.system + request.text) for request in self.requests)

    def commits(self) -> int:
        """How many commit messages would be sent. Each is a line under the digest's heading."""
        return sum(request.text.count("\n") for request in self.requests if request.stage == "commits")

    def is_large(self) -> bool:
        return self.calls > LARGE_CALLS or (self.dollars or 0) > LARGE_DOLLARS
