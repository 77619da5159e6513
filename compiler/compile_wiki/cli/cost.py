"""How commands state what a model costs, and ask before they spend much."""

from compile_wiki.actions.cost import Estimate
from compile_wiki.cli.terminal import confirm, count, say
from compile_wiki.llm.spending import Usage


def may_spend(cost: Estimate, description: str, yes: bool, announce: bool = False) -> bool:
    """Ask before a large cost. With `announce`, the user sees the description even if they are not asked."""
    if cost.is_large() and not yes:
        return confirm(f"{description} Go ahead?", yes)
    if announce:
        say(description, err=True)
    return True


def describe_price(cost: Estimate, decimals: int = 4) -> str:
    return "no known price" if cost.dollars is None else f"about ${cost.dollars:.{decimals}f}"


def describe_usage(usage: Usage) -> str:
    text = f"{count(usage.calls, 'call')}, {usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
    if usage.cached:
        text += f"; {usage.cached} answered from the cache"
    return f"${usage.cost:.4f} on {text}" if usage.cost else text
