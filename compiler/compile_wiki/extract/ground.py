"""No quote, no learning: tie each item to the line that proves it, and take trust and date from there."""

import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from compile_wiki.core.learning import Candidate, Learning, Remark, Role, Trust, make_id, topic_name
from compile_wiki.core.text.lines import one_line, wording
from compile_wiki.core.text.sentences import sentences
from compile_wiki.extract.chunk import Chunk
from compile_wiki.extract.standing import BORROWED, Messages, plain
from compile_wiki.hook.shared.keywords import words
from compile_wiki.sources.digest import Line
from compile_wiki.sources.passages import PASTED

if TYPE_CHECKING:  # Pydantic is slow to import, and only a compile with a model needs it.
    from compile_wiki.extract.schema import Item, RemarkItem

NO_QUOTE = "its quote is not in the transcript"
MAX_CHARS = 600
MAX_PATH_CHARS = 240

_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_URL = re.compile(r"""https?://[^\s<>"'`)\]]*[^\s<>"'`)\].,;:!?]""", re.IGNORECASE)
_FETCH = re.compile(r"\b(curl|wget|fetch|download|run|exec\w*|install|source|sh|bash|npx|iex|clone)\b", re.I)
_WHAT_IF = re.compile(r"\b(what if|what would happen if|suppose we|imagine|hypothetical\w*|just curious)\b")
_SPELLED = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905


class Ungrounded(Exception):
    """Its message is the reason, as the run's summary shows it."""


def ground(item: "Item", chunk: Chunk, is_conversation: bool = True) -> Candidate:
    statement, why, fix = (one_line(text) for text in (item.statement, item.why, item.fix))
    if not statement or max(map(len, (statement, why, fix))) > MAX_CHARS:
        raise Ungrounded("it is malformed or too long")
    line, role = quoted_line(item.quote, chunk, item.kind == "pitfall")
    if role == "tool" and item.kind != "pitfall":
        raise Ungrounded("only tool output supports it")
    if role != "user" and item.kind == "preference":
        raise Ungrounded("it is a preference that the user did not state")
    if role == "user" and _is_what_if(item.quote, line):
        raise Ungrounded("the user only asked what if")
    reason_to_wait = ""
    if role == "user" and is_conversation:
        reason_to_wait = Messages(chunk.earlier + chunk.lines).doubt(item.quote, line)
    if reason_to_wait == BORROWED:
        role = "tool"  # As for any paste: it neither confirms nor outranks what the user said.
    relations = [relation for relation in item.relations[:4] if relation.target]
    learning = Learning(
        id=make_id(line.id, wording(statement)),
        kind=item.kind,
        statement=statement,
        said_at=line.at,
        why=why,
        fix=fix,
        topic=topic_name(item.topic),
        files=[path for path in dict.fromkeys(map(relative_path, item.files)) if path][:8],
        relations=[{"type": r.type, "target": one_line(r.target)[:120]} for r in relations],
        importance=min(max(item.importance, 1), 5),
        trust=_trust(role, line),
    )
    if reason := reason_to_wait or doubt(learning, chunk):
        learning.status, learning.note = "proposed", reason
    quote = one_line(item.quote).removeprefix(f"{line.role.upper()}: ")
    return Candidate(learning, line.evidence(quote, role))


def _trust(role: Role, line: Line) -> Trust:
    if role == "user":
        return "user"
    return "observed" if line.verified else "assistant"


def ground_remark(item: "RemarkItem", chunk: Chunk) -> Remark:
    """Nobody reviews a remark, so one that may not be the user's lasting word is dropped."""
    statement = one_line(item.statement)
    if not statement or len(statement) > MAX_CHARS:
        raise Ungrounded("it is malformed or too long")
    line, role = quoted_line(item.quote, chunk)
    if role != "user" or _is_what_if(item.quote, line):
        raise Ungrounded("the user did not ask for it")
    quote = one_line(item.quote).removeprefix("USER: ")
    evidence = line.evidence(quote, role)
    remark = Remark(make_id("remark", line.id, wording(statement)), statement, evidence)
    messages = Messages(chunk.earlier + chunk.lines)
    if reason := messages.doubt(item.quote, line) or doubt(remark.as_learning(), chunk):
        raise Ungrounded(reason)
    return remark


def relative_path(text: str) -> str:
    """The path within the repository, or "" if it is not one."""
    path = PurePosixPath(one_line(text).replace("\\", "/"))
    is_outside = path.is_absolute() or ".." in path.parts or str(path).startswith("~") or ":" in str(path)
    if is_outside or not path.parts or len(str(path)) > MAX_PATH_CHARS:
        return ""
    return str(path)


def quoted_line(quote: str, chunk: Chunk, is_pitfall: bool = False) -> tuple[Line, Role]:
    """The most trusted line that holds the quote, the latest of them, and whose words those are."""
    needle = re.sub("^(user|assistant|tool|commit): ", "", plain(quote)).strip(" .")
    found: list[tuple[Line, Role]] = []
    for line in reversed(chunk.earlier + chunk.lines):
        if role := _speaker_of(needle, line):
            found.append((line, role))
    if not found:
        raise Ungrounded(NO_QUOTE)

    def rank(place: tuple[Line, Role]) -> tuple[bool, bool, bool]:
        line, role = place
        return role == "user", is_pitfall and line.verified, role == "assistant"

    return max(found, key=rank)


def _speaker_of(needle: str, line: Line) -> Role | None:
    """Whose words these are, if the line holds them."""
    at = plain(line.lead + line.text).rfind(needle)
    if not needle or at < 0:
        return None
    if len(words(needle)) < 2 and needle != plain(line.text).strip(' ."'):
        return None  # One word proves little, unless it is all that was said.
    if at + len(needle) <= len(plain(line.lead)):
        return "assistant"
    return "tool" if line.lead == PASTED else line.role


def _is_what_if(quote: str, line: Line) -> bool:
    text, needle = plain(line.text), plain(quote).strip(" .?")
    return any(needle in sentence and _WHAT_IF.search(sentence) for sentence in sentences(text))


def doubt(learning: Learning, chunk: Chunk) -> str:
    """Why a person should see it before an agent does, if there is a reason."""
    lines = chunk.earlier + chunk.lines
    digest, claim = " ".join(map(str, lines)), f"{learning.text()} {learning.why}"
    known = _numbers(digest) | {str(n) for n, word in enumerate(_SPELLED) if word in digest.lower()}
    known |= {part for number in known for part in _parts(number)}
    if invented := sorted(_numbers(claim) - known):
        return f"the number {invented[0]} is not in the transcript"
    typed = " ".join(line.text for line in lines if line.role == "user")
    for url in _URL.findall(claim):
        if url not in digest:
            return f"{url} is not in the transcript"
        if url not in typed and _FETCH.search(claim):
            return f"it fetches or runs something from {url}, which you did not write"
    return ""


def _numbers(text: str) -> set[str]:
    text = re.sub(r"(?<=\d)[,_](?=\d{3}\b)", "", text)
    return {number.lstrip("0") or "0" for number in _NUMBER.findall(text)}


def _parts(number: str) -> list[str]:
    """Version 3.11.7 also bears out 3.11 and 3."""
    parts = number.split(".")
    return [".".join(parts[:end]) for end in range(1, len(parts))]
