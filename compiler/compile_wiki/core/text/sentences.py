"""Split a text into sentences, in time that is linear in its length."""

import re

# Only `end` ends a sentence. The last branch skips a run of stops whole, so that it is read only once.
_END = re.compile(
    r"`[^`]*`|\b(?:e\.g|i\.e|etc|vs)\.|^\d+\.|: 1\.|(?P<end>[.!?]++[\"')*]*(?= |$)|[。！？])|[.!?]++"
)
_ANY_STOP = re.compile(r"(?P<end>[.!?])\s")


def sentences(text: str, *, at_every_stop: bool = False) -> list[str]:
    """The sentences as they are written. A stop in `code`, in "e.g." or after a list's "1." ends nothing.

    `at_every_stop` cuts at those too. That is for looking up a known sentence, whatever comes before it.
    """
    pattern = _ANY_STOP if at_every_stop else _END
    ends = [found.end() for found in pattern.finditer(text) if found["end"]]
    spans = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [span for span in spans if span]
