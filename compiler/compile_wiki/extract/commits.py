"""Tie what a model learned from commit messages to the commit that says it."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from compile_wiki.core.learning import Candidate
from compile_wiki.extract.chunk import Chunk
from compile_wiki.extract.ground import Ungrounded, ground, quoted_line
from compile_wiki.sources.digest import Line

if TYPE_CHECKING:
    from compile_wiki.extract.schema import Item

TAUGHT = ("decision", "pitfall", "fact")
MOST_FILES = 8


def ground_in_commit(item: "Item", chunk: Chunk) -> Candidate:
    """Names and numbers are checked against the quoted message alone, not the others in the call."""
    if item.kind not in TAUGHT:
        raise Ungrounded("a commit can only teach a decision, a pitfall or a fact")
    messages = [replace(line, lead="") for line in reversed(chunk.lines)]
    try:
        line, _ = quoted_line(item.quote, Chunk(messages))
    except Ungrounded:
        raise Ungrounded("its quote is in no commit message") from None
    candidate = ground(item, Chunk([line]))
    learning = candidate.learning
    learning.trust, learning.origin, learning.files = "observed", "commit", _files(line, learning.files)
    learning.note = learning.note.replace("the transcript", "the commit message")
    return candidate


def _files(commit: Line, picked: list[str]) -> list[str]:
    """The commit's files. The model and the message can narrow them down, and never add one."""
    if own := [path for path in picked if path in commit.files]:
        return own
    if len(commit.files) <= MOST_FILES:
        return commit.files
    named = [path for path in commit.files if PurePosixPath(path).name in commit.text]
    return (named or commit.files)[:MOST_FILES]
