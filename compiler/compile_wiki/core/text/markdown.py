"""Keep text as text on a Markdown page, and get it back."""

import re

_CODE_SPAN = re.compile(r"(?<![`\\])(`{1,8})(?!`).{1,600}?(?<!`)\1(?!`)")
# HTML and our markers, links and images, emphasis, our own marks, and the backslash itself.
_MARKUP = re.compile(
    r"\\(?=[!-/:-@\[-`{-~]|$)|<(?=[A-Za-z!/?])|\[(?=\[|(?i:approved))|(?<=\])\(|\*|(?<![^\W_])_|_(?![^\W_])|~(?=~)"
    r"|&(?=#?\w+;)|`|\((?=unconfirmed\)|[A-Z][a-z]{2} \d{4}\))"
)
_BLOCK_START = re.compile(r"^(\d{1,9}(?=[.)](?: |$)))?((?(1)[.)]|(?:[#>+=|-]|\[(?=[^]]*\]:|[ xX]\] ))))")
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")


def pieces(text: str) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it is a code span, where nothing is markup."""
    found, at = [], 0
    for span in _CODE_SPAN.finditer(text):
        found += [(text[at : span.start()], False), (span[0], True)]
        at = span.end()
    return [*found, (text[at:], False)]


def escape(text: str) -> str:
    """Markdown that shows the text and nothing else. Code spans stay as they are, if that reads back."""
    escaped = "".join(part if is_code else _MARKUP.sub(r"\\\g<0>", part) for part, is_code in pieces(text))
    escaped = _BLOCK_START.sub(r"\1\\\2", escaped)
    # A comment is harmless inside a code span, but only to a reader that parses Markdown as we do.
    if "<!--" in text or unescape(escaped) != text:
        return _BLOCK_START.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", text)).replace("<!--", "<!\\--")
    return escaped


def unescape(text: str) -> str:
    return "".join(part if is_code else _ESCAPED.sub(r"\1", part) for part, is_code in pieces(text))


def remove(mark: re.Pattern[str], text: str) -> tuple[str, bool]:
    """The text without the mark, and whether it had one. Code spans are left alone."""
    rest = "".join(part if is_code else mark.sub("", part) for part, is_code in pieces(text))
    return " ".join(rest.split()), rest != text


def without_style(text: str) -> str:
    """The same text whichever sign a formatter prefers for emphasis."""
    return "".join(part if is_code else part.replace("*", "_") for part, is_code in pieces(text))


def masked(text: str) -> str:
    """The text with x for each character of a code span, so that no pattern matches inside one."""
    return "".join("x" * len(part) if is_code else part for part, is_code in pieces(text))
