"""Find prose in a person's message that may be someone else's: a post, a mail, a review, copy for a file.

Nothing marks such text, so this goes by the shape of the message: what introduces it, and how it is laid out.
"""

import re

from compile_wiki.core.text.sentences import sentences

BULLET = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)]) +(?=\S)")
_SHORT = 160  # A longer row is no introduction.

_TEXT = (
    r"(?:e?-?mail|message|post|article|blog|thread|tweet|issue|ticket|comment|review|feedback|readme|docs?"
    r"|guide(?:line)?|handbook|manual|faq|page|prompt|text|copy|wording|paragraph|draft|advice|tip"
    r"|answer|reply|banner|poster|tooltip|slogan|quote|forum|slack|reddit|newsletter)s?"
)
_SOMEONE_WROTE = re.compile(r"(?<!\bI )(?<!\byou )(?<!\bwe )\b(?:wrote|posted|replied|e?mailed|messaged)\b")
# Words that present a text, or say that someone else is speaking.
PRESENTS = re.compile(
    rf"\b(?:this|these|here(?:'s| is| are)|following|got|found|saw|from|his|her|their)"
    rf"(?: \S+){{0,3}}? {_TEXT}\b"
    rf"|\b(?:{_TEXT}|this) (?:from|below)\b|{_SOMEONE_WROTE.pattern}"
    r"|(?<!\bI )(?<!\byou )(?<!\bwe )\b(?:says|said|writes|sent|suggests|recommends)\b"
    r"|\b(?:saw|found|read|got|received|put|add|append|insert|print|write|reword|make|with) (?:this|these"
    r"|the following)\b|\b(?:translate|proofread|summari[sz]e|pasted?|pasting|forwarded|according to)\b",
    re.IGNORECASE,
)
_ASKS_FOR_A_VIEW = re.compile(
    r"\b(?:thoughts\?|wdyt|agree\b.*\?|what do you (?:think|make)"
    r"|is (?:this|that|it|he|she)(?: \w+){0,2} (?:right|true|correct|valid|advice))",
    re.IGNORECASE,
)
_GOES_ON = re.compile(r"(?:also|and|but|oh|btw|if|can|could|i|we|it|let's)\b")  # In lower case, as typed.
_PERSONAL = re.compile(r"\b(?:I|my|we|our|us|you|let's|please|pls)\b", re.IGNORECASE)
_OWN_POINTS = re.compile(
    r"\b(?:things?|rules?|points?|conventions?|preferences?|ideas?|questions?|plan|also|remember|reminder"
    r"|how we|important|from now on|going forward|in future|I(?:'d)? (?:want|think|mean|like|prefer|need))\b",
    re.IGNORECASE,
)
# Rows that only a mail, an issue form or a review tool has.
_LETTERHEAD = re.compile(
    r"(?:From|Subject|Sent|Cc): .+|On .+ wrote:|\S+ (?:commented|left a comment)\b.*"
    r"|(?:Dear .{1,30}|(?:Hi|Hello|Hey|Hallo|Hola|Bonjour) (?!(?i:claude|codex|gemini))[^,]{1,20},)"
    r"|(?i:(?:best|kind|warm) (?:regards|wishes),?|(?:best|regards|cheers|thanks|sincerely),)"
    r"|(?i:\W*(?:steps to reproduce|(?:expected|actual) (?:behaviou?r|results?)|describe the bug)\W*)"
    r"|(?:High|Medium|Low) Severity"
)
_SPEAKER = re.compile(r"(@?\w+(?: \w+)?)(?: [\[(]?\d+:\d\d.{0,4})?: \S")
_TITLE = re.compile(r"#{1,6} .+|(?:[A-Z\d][\w'’-]* )(?:[A-Z\d][\w'’-]* |[a-z]{1,3} )+[A-Z][\w'’-]*")


def borrowed_parts(rows: list[str]) -> list[str]:
    """For each row of a message, the end of it that may be borrowed. Code and logs come as "```"."""
    rows = [row.strip() for row in rows]
    filled = [at for at, row in enumerate(rows) if row]
    parts = [""] * len(rows)
    if not filled:
        return parts
    last = filled[-1]
    has_afterword = len(filled) > 1 and not rows[last - 1] and len(rows[last]) <= _SHORT
    end = last if has_afterword and rows[last].endswith("?") else last + 1
    if _is_a_document(rows) or (has_afterword and _asks_about_the_rest(rows[last])):
        return [*rows[:end], *parts[end:]]
    for at, following in zip(filled, [*filled[1:], None], strict=True):
        rest = _after_introduction(rows[at])
        if rest or (following and _introduces(rows[at], rows[following], at == filled[0])):
            end = max(end, (following or at) + 1)
            return [*parts[:at], rest, *rows[at + 1 : end], *parts[end:]]
    return parts


def _is_a_document(rows: list[str]) -> bool:
    speakers = [found[1] for found in map(_SPEAKER.match, rows) if found]
    is_a_chat = 1 < len(set(speakers)) < len(speakers)
    has_title = len(rows) > 1 and not rows[0].startswith("#") and _TITLE.fullmatch(rows[0])
    return bool(is_a_chat or has_title or any(map(_LETTERHEAD.fullmatch, rows[:-1])))


def _asks_about_the_rest(row: str) -> bool:
    first = sentences(row)[0]
    points_up = re.search(rf"(?i)\b(?:the above|(?:this|that) {_TEXT}|^(?:translate|proofread))\b", first)
    return bool(points_up or row.startswith("^") or _ASKS_FOR_A_VIEW.match(first))


def _after_introduction(row: str) -> str:
    """What follows "Put this in the FAQ:" or "Is this post right?" on the same row."""
    for found in re.finditer(r"[:?.] |[：？]", row[:_SHORT]):
        opening, rest = sentences(row[: found.end()])[-1], row[found.end() :]
        if opening.endswith((":", "：")):
            is_set_off = rest[:1].isupper() and rest.endswith(".") and not _OWN_POINTS.search(opening)
            if PRESENTS.search(opening) or (is_set_off and len(opening.split()) > 2):
                return rest
        elif _SOMEONE_WROTE.search(opening) or (
            PRESENTS.search(opening) and _ASKS_FOR_A_VIEW.search(opening)
        ):
            return rest
    return ""


def _introduces(row: str, following: str, is_first: bool) -> bool:
    if "```" in (row, following) or BULLET.match(row):  # A fence shows where the paste ends.
        return False
    closing = sentences(row)[-1]
    if closing.endswith((":", "：")):
        is_own = BULLET.match(following) or _OWN_POINTS.search(closing)
        return bool(PRESENTS.search(closing) or not is_own)
    presents = PRESENTS.search(closing) or _ASKS_FOR_A_VIEW.search(closing)
    if presents and not closing.endswith(".") and len(closing) <= _SHORT:
        return not _GOES_ON.match(following)
    # Otherwise it takes a short opening, and then text that was written for publishing.
    if not is_first or len(row) > _SHORT or BULLET.sub("", following, count=1)[:1].islower():
        return False
    is_bare_question = row.endswith(("?", "？")) and not _PERSONAL.search(f"{row} {following}")
    return bool(PRESENTS.search(row) or is_bare_question or _TITLE.fullmatch(following))
