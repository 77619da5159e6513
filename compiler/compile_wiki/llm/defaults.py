"""Each provider's model, limits and prices, and the settings that override them."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from compile_wiki.core.config import Settings


@dataclass(frozen=True)
class KnownModel:
    input_price: float = 0  # Dollars per million tokens.
    output_price: float = 0
    options: dict[str, Any] = field(default_factory=dict)  # Other models reject these.


@dataclass(frozen=True)
class Defaults:
    model: str
    request_tokens: int
    reply_tokens: int
    parallel_calls: int
    base_url: str = ""
    key_variable: str = ""  # Empty where no key is needed.
    first_call_alone: bool = False  # Until its reply has told us the account's rate limits.
    models: dict[str, KnownModel] = field(default_factory=dict)


DEFAULTS = {
    "anthropic": Defaults(
        model="claude-haiku-5-5",
        request_tokens=24_000,
        reply_tokens=8_000,
        parallel_calls=12,
        base_url="https://api.anthropic.com",
        key_variable="ANTHROPIC_API_KEY",
        models={
            "claude-haiku-5-5": KnownModel(0.10, 0.50, {"output_config": {"effort": "low"}}),
            "claude-haiku-4-5": KnownModel(1.00, 5.00),
        },
    ),
    # The free tier takes 8,000 tokens a minute, and counts the output that a request asks for.
    "groq": Defaults(
        model="openai/gpt-oss-20b",
        request_tokens=5_800,
        reply_tokens=2_000,
        parallel_calls=8,
        base_url="https://api.groq.com",
        key_variable="GROQ_API_KEY",
        first_call_alone=True,
        models={
            "openai/gpt-oss-20b": KnownModel(0.075, 0.30, {"reasoning_effort": "low"}),
            "openai/gpt-oss-120b": KnownModel(0.15, 0.60, {"reasoning_effort": "low"}),
        },
    ),
    "claude-cli": Defaults(model="haiku", request_tokens=24_000, reply_tokens=8_000, parallel_calls=3),
    # For a local server with a context of 4,096 tokens. Some cut a longer prompt short without a word.
    "openai": Defaults(model="", request_tokens=3_000, reply_tokens=1_000, parallel_calls=2),
}


def with_defaults(settings: Settings) -> Settings:
    """The settings, with the provider's defaults wherever they are empty."""
    defaults = DEFAULTS[settings.provider]
    settings = replace(
        settings,
        model=settings.model or defaults.model,
        base_url=settings.base_url or defaults.base_url,
        request_tokens=settings.request_tokens or defaults.request_tokens,
        reply_tokens=settings.reply_tokens or defaults.reply_tokens,
        parallel_calls=settings.parallel_calls or defaults.parallel_calls,
    )
    if settings.provider == "claude-cli":  # It runs on the user's login, so only its calls are counted.
        return replace(settings, input_price=0, output_price=0)
    known = known_model(settings)
    return replace(
        settings,
        input_price=settings.input_price or known.input_price,
        output_price=settings.output_price or known.output_price,
    )


def known_model(settings: Settings) -> KnownModel:
    undated = re.sub(r"-\d{8}$", "", settings.model)
    return DEFAULTS[settings.provider].models.get(undated, KnownModel())
