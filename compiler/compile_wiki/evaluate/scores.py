"""What a trial scored, and how far that can be trusted."""

import math
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from compile_wiki.llm.spending import Usage

Z = 1.96  # For 95% confidence.
SIGNIFICANT = 0.05

RATES = {
    "recall": "Recall",
    "precision": "Precision",
    "grounded": "Grounded quotes",
    "pairs": "Pairs judged rightly",
}
COUNTS = {
    "waiting": "Found, but waiting for review",
    "junk": "Junk from empty transcripts",
    "stale": "Stale rules left active",
    "merged_reversals": "Reversals merged as duplicates",
    "failed": "Transcripts with no usable reply",
}


@dataclass
class Rate:
    outcomes: list[bool] = field(default_factory=list)

    @property
    def value(self) -> float | None:
        return sum(self.outcomes) / len(self.outcomes) if self.outcomes else None

    def interval(self) -> tuple[float, float]:
        """The 95% Wilson interval, which stays accurate with only a few dozen labels."""
        size, share = len(self.outcomes), self.value or 0
        centre = share + Z**2 / (2 * size)
        margin = Z * math.sqrt(share * (1 - share) / size + Z**2 / (4 * size**2))
        scale = 1 + Z**2 / size
        return max((centre - margin) / scale, 0), min((centre + margin) / scale, 1)

    def to_json(self) -> dict[str, Any] | None:
        if self.value is None:
            return None
        count, interval = sum(self.outcomes), [round(end, 4) for end in self.interval()]
        return {"value": self.value, "count": count, "of": len(self.outcomes), "interval": interval}


@dataclass(frozen=True)
class Finding:
    type: str  # "miss", "extra", "junk", "stale", "pair" or "failed"
    case: str
    statement: str
    quote: str = ""


@dataclass
class Scores:
    model: str
    prompt_version: str
    rates: dict[str, Rate] = field(default_factory=lambda: {name: Rate() for name in RATES})
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(COUNTS, 0))
    lengths: list[int] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    is_replayed: bool = False

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "prompt_version": self.prompt_version,
            **{name: rate.to_json() for name, rate in self.rates.items()},
            **self.counts,
            "median_words": median(self.lengths) if self.lengths else None,
            "calls": self.usage.calls,
            "cached_calls": self.usage.cached,
            "input_tokens": self.usage.input_tokens,
            "output_tokens": self.usage.output_tokens,
            "tokens_are_estimated": self.is_replayed,
            "cost_usd": None if self.is_replayed else round(self.usage.cost, 6),
            "findings": [vars(finding) for finding in self.findings],
        }


def is_noise(name: str, first: Rate, second: Rate) -> bool:
    """Whether chance could well explain the difference between two trials."""
    if first.value is None or second.value is None or first.value == second.value:
        return True
    if name in ("recall", "pairs"):
        # Both met the same labels, so only those on which they differ say anything (McNemar's exact test).
        differing = [one for one, other in zip(first.outcomes, second.outcomes, strict=True) if one != other]
        fewer = min(sum(differing), len(differing) - sum(differing))
        tail = sum(math.comb(len(differing), wins) for wins in range(fewer + 1))
        return bool(2 * tail / 2 ** len(differing) >= SIGNIFICANT)
    pooled = Rate(first.outcomes + second.outcomes).value or 0
    spread = math.sqrt(pooled * (1 - pooled) * (1 / len(first.outcomes) + 1 / len(second.outcomes)))
    return abs(first.value - second.value) <= Z * spread
