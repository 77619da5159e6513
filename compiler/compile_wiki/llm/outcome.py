"""How one attempt ended, in the same terms for every provider."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Kind(StrEnum):
    OK = "ok"
    INVALID = "invalid"
    REFUSED = "refused"
    CUT_OFF = "cut off"
    ONLY_THOUGHT = "cut off while thinking"
    TIMEOUT = "timeout"
    DROPPED = "dropped"
    UNREACHABLE = "unreachable"
    UNAVAILABLE = "unavailable"
    RATE_LIMITED = "rate limited"
    TOO_LARGE = "too large"
    UNAUTHORIZED = "unauthorized"
    FORBIDDEN = "forbidden"
    NO_CREDIT = "no credit"
    NOT_FOUND = "not found"
    REJECTED = "rejected"
    CRASHED = "crashed"


BAD_REPLIES = {Kind.INVALID, Kind.REFUSED}
OUTAGES = {Kind.TIMEOUT, Kind.DROPPED, Kind.UNREACHABLE, Kind.UNAVAILABLE}
FATAL = {
    Kind.UNAUTHORIZED,
    Kind.FORBIDDEN,
    Kind.NO_CREDIT,
    Kind.NOT_FOUND,
    Kind.REJECTED,
    Kind.CRASHED,
    Kind.ONLY_THOUGHT,
}
ANSWERED = {Kind.OK, *BAD_REPLIES, Kind.CUT_OFF, Kind.ONLY_THOUGHT}
MAY_BE_BILLED = {*ANSWERED, Kind.TIMEOUT, Kind.DROPPED}


@dataclass(frozen=True)
class Outcome:
    kind: Kind
    reply: str = field(default="", repr=False)  # JSON that is not yet checked against the schema.
    tokens: tuple[int, int] | None = None  # Input and output, if the provider told.
    status: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    def may_be_due_to_text(self) -> bool:
        """Whether this error can come from one request's text, as well as from the setup.

        Firewalls and moderation answer 403, and local servers answer 500 to text that they cannot handle.
        """
        is_unexplained = self.kind in (Kind.REJECTED, Kind.FORBIDDEN, Kind.UNAVAILABLE)
        return is_unexplained and self.status in (400, 403, 422, 500)


# Providers share one status among several causes, which only their wording tells apart.
WORDINGS = (
    (Kind.CUT_OFF, r"max completion tokens reached|output token maximum"),
    (Kind.INVALID, r"json_validate_failed|output_parse_failed|tool_use_failed"),
    (Kind.UNAUTHORIZED, r"authentication_error|(valid|incorrect).api.key|api key not valid"),
    (Kind.NO_CREDIT, r"(spend|usage)_limit_(reached|exceeded)"),
    (Kind.NO_CREDIT, r"credit.balance|insufficient_quota|billing_error|blocked_api_access|API usage limits"),
    (
        Kind.TOO_LARGE,
        r"context.(length|window|size|limit)|(prompt|input|request).{0,9} too (long|large)|reduce the length",
    ),
    (Kind.NOT_FOUND, r"model_not_found|model_decommissioned"),
    (Kind.REFUSED, r"content.(filter|policy)|usage policy"),
)
STATUSES = {
    401: Kind.UNAUTHORIZED,
    402: Kind.NO_CREDIT,
    404: Kind.NOT_FOUND,
    408: Kind.TIMEOUT,
    413: Kind.TOO_LARGE,
    504: Kind.TIMEOUT,
}


def kind_of_error(status: int | None, wording: str) -> Kind:
    if status in STATUSES:
        return STATUSES[status]
    for kind, pattern in WORDINGS:
        if re.search(pattern, wording, re.IGNORECASE):
            return kind
    if status == 403:
        return Kind.FORBIDDEN
    if status in (409, 424):  # A lock timed out, or something behind the provider failed.
        return Kind.UNAVAILABLE
    if status == 429:
        return Kind.RATE_LIMITED
    if status and status >= 498:  # Groq's 498 means that it is out of capacity.
        return Kind.UNAVAILABLE
    return Kind.REJECTED
