"""How many words two texts share."""

from compile_wiki.hook.shared.keywords import content_words, stem


def stems(text: str) -> list[str]:
    return [stem(word) for word in content_words(text)]


def overlap(one: str, other: str) -> float:
    first, second = set(stems(one)), set(stems(other))
    return 2 * len(first & second) / max(len(first) + len(second), 1)
