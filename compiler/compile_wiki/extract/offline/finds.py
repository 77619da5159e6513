"""What the offline rules read, and what they find there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from compile_wiki.core.learning import Kind
from compile_wiki.sources.digest import Line


@dataclass(frozen=True)
class Find:
    line: Line
    quote: str
    kind: Kind
    statement: str
    why: str = ""
    fix: str = ""
    files: tuple[str, ...] = ()
    topic: str = ""  # If its words would point to the wrong one.
    doubt: str = ""  # Why a person must confirm it; "" if nobody need.
    score: float = 0  # Among proposals, higher is likelier.
    is_guess: bool = False  # Only its score speaks for it, and not the wording of a rule.
    minor: bool = False
    id: str = ""  # If it is the same learning whenever it is found.


@dataclass(frozen=True)
class Turn:
    """One message, with what the other side said just before and just after it."""

    lines: list[Line]
    before: str
    after: str


def turns(lines: Sequence[Line]) -> Iterator[Turn]:
    spoken = (line for line in lines if line.role != "tool")
    for _, session in groupby(spoken, key=lambda line: line.session):
        sides = [list(side) for _, side in groupby(session, key=lambda line: line.role)]
        for before, side, after in zip([[], *sides], sides, [*sides[1:], []], strict=False):
            for _, message in groupby(side, key=lambda line: line.at):
                yield Turn(list(message), before[-1].text if before else "", after[0].text if after else "")
