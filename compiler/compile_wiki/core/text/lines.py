"""Text on one line: cleaned, clipped, or reduced to its wording."""

import re
import unicodedata

GAP = " […] "
_UNSEEN = re.compile(
    r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\U000e0000-\U000e007f]"
)


def one_line(text: str) -> str:
    """Text with no line breaks, terminal controls or characters that hide from a reviewer."""
    return " ".join(_UNSEEN.sub("", text).split())


def wording(statement: str) -> str:
    """Two statements with the same wording differ only in case, spacing, quoting or the last stop."""
    text = unicodedata.normalize("NFKC", statement).casefold()
    return " ".join(re.sub("[`\"'‘’“”]", "", text).split()).rstrip(".!。 ")


def clip(text: str, limit: int) -> str:
    """One line with both ends of the text: the start says what it is, and the end how it came out."""
    if len(text) > 8 * limit:
        text = text[: 4 * limit] + GAP + text[-4 * limit :]
    text = one_line(text)
    if len(text) <= limit:
        return text
    head = (limit - len(GAP)) * 3 // 5
    return text[:head].rstrip() + GAP + text[head + len(GAP) - limit :].lstrip()
