"""Split a text into sentences."""

import re

_END = re.compile(r"`[^`]*`|\b(?:e\.g|i\.e|etc|vs)\.|^\d+\.|: 1\.|(?P<end>[.!?]++[\"')*]*(?= |$)|[。！？])")


def sentences(text: str) -> list[str]:
    """Each is a span of the text. A full stop inside `code` ends nothing."""
    ends = [found.end() for found in _END.finditer(text) if found["end"]]
    spans = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [span for span in spans if span]
