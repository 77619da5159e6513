"""Remove the blocks that a program wrapped in tags and added to a message."""

import re

OUR_TAG = "compiled-memory"
_OURS = re.compile(rf"<({OUR_TAG})(?:\s[^<>]{{0,500}})?>")
_MAX_MENTIONS = 20  # Each costs a search of the whole text for its closing tag.


def without_ours(text: str) -> str:
    """Text without the context that we injected, which must never be learned again."""
    return without_blocks(_OURS, text) if OUR_TAG in text else text


def without_blocks(opening: re.Pattern[str], text: str) -> str:
    """A tag that is never closed hides all the rest if it starts a line. Elsewhere it is only a mention."""
    unclosed: set[str] = set()
    kept, position = [], 0
    while found := opening.search(text, position):
        closing = f"</{found[1]}>"
        end = -1 if closing in unclosed else text.find(closing, found.end())
        if end >= 0:
            kept.append(text[position : found.start()] + "\n")
            position = end + len(closing)
        elif found.start() == 0 or text[found.start() - 1] == "\n" or len(unclosed) > _MAX_MENTIONS:
            return "".join(kept) + text[position : found.start()]
        else:
            unclosed.add(closing)
            kept.append(text[position : found.end()])
            position = found.end()
    return "".join(kept) + text[position:]
