"""Hold calls back until the provider's rate-limit headers say that there is room for them."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime

HEADERS = ("x-ratelimit-{part}-{unit}", "anthropic-ratelimit-{unit}-{part}")
SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}


def seconds_until(value: str) -> float | None:
    """Read `7`, `2m59.56s`, an ISO time or an HTTP date."""
    if re.fullmatch(r"(\d+(\.\d+)?(ms|[smhd]))+|\d+(\.\d+)?", value):
        parts = re.findall(r"([\d.]+)(ms|[smhd]|)", value)
        return sum(float(number) * SECONDS.get(unit, 1) for number, unit in parts)
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError, OSError):
            return max(0.0, parse(value).timestamp() - time.time())
    return None


@dataclass(frozen=True)
class Allowance:
    """A bucket that refills at a steady rate, which is how providers meter."""

    limit: float
    remaining: float
    per_second: float
    seen_at: float

    def seconds_until_room(self, amount: float) -> float:
        if amount > self.limit:
            return math.inf
        return self.seen_at + (amount - self.remaining) / self.per_second - time.monotonic()


class Pace:
    """What is known of the rate limits. It is not thread-safe: `Gate` holds the lock."""

    def __init__(self, first_call_alone: bool) -> None:
        self._alone = first_call_alone
        self._allowances: dict[str, Allowance] = {}
        self._paused_until = 0.0

    def observe(self, headers: Mapping[str, str]) -> None:
        self._alone = False
        for unit in ("requests", "tokens", "input-tokens"):
            for name in HEADERS:
                limit = headers.get(name.format(part="limit", unit=unit), "")
                remaining = headers.get(name.format(part="remaining", unit=unit), "")
                reset = headers.get(name.format(part="reset", unit=unit), "")
                if limit.isdecimal() and remaining.isdecimal() and int(limit):
                    used, seconds = int(limit) - int(remaining), seconds_until(reset)
                    rate = used / seconds if used > 0 and seconds else int(limit) / 60
                    self._allowances[unit] = Allowance(int(limit), int(remaining), rate, time.monotonic())

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def delay(self, calls: list[tuple[int, int]]) -> float:
        """Seconds until there is room for these calls together, each given as input and output tokens."""
        if self._alone and len(calls) > 1:
            return math.inf
        needed = {
            "requests": len(calls),
            "tokens": sum(map(sum, calls)),
            "input-tokens": sum(tokens for tokens, _ in calls),
        }
        delays = [0.0, self._paused_until - time.monotonic()]
        for unit, allowance in self._allowances.items():
            # Our estimate is high, so a single call is sent even if it seems to be over the limit.
            amount = min(needed[unit], allowance.limit) if len(calls) == 1 else needed[unit]
            if amount > allowance.remaining:
                delays.append(allowance.seconds_until_room(amount))
        return max(delays)
