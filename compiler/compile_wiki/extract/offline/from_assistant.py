"""Propose the causes and limits that the assistant found, and its summaries of a rule that was settled."""

from collections.abc import Iterator
from dataclasses import replace

from compile_wiki.extract.offline import cues, signals
from compile_wiki.extract.offline.finds import Find, Turn
from compile_wiki.extract.offline.statements import (
    MAX_STATEMENT,
    finished,
    is_prose,
    reply_sentences,
    span,
    without_opening,
)
from compile_wiki.sources.digest import Line

_DOUBT = "Only the assistant said it."
_WORTH_PROPOSING = signals.WORTH_PROPOSING + 0.5  # A claim needs more than a person's words do.
_MIN_WORDS = 7  # Fewer only announce a finding.


def from_assistant(turn: Turn) -> Iterator[Find]:
    """The best of one message, since a message tends to say one thing in several ways."""
    finds = [find for line in turn.lines if not line.lead for find in _findings(line, _bonus(turn))]
    if finds:
        yield replace(max(finds, key=lambda find: find.score), is_guess=True)


def _bonus(turn: Turn) -> float:
    """A point each if the assistant admitted a mistake, and if the user then confirmed the result."""
    if signals.STILL_BROKEN.search(turn.after):
        return -1
    bonus = 0
    if signals.CONCEDES.search(turn.lines[0].text):
        bonus += 1
    if signals.CONFIRMS.search(turn.after):
        bonus += 1
    return bonus


def _findings(line: Line, bonus: float) -> Iterator[Find]:
    if cues.RECAP.match(line.text) and len(line.text) <= 2 * MAX_STATEMENT:
        statement = finished(without_opening(line.text))
        yield Find(line, line.text, "decision", statement, doubt=_DOUBT, score=signals.CLEAR_RULE)
        return
    parts = reply_sentences(line.text)
    for before, sentence, after in zip(["", *parts], parts, [*parts[1:], ""], strict=False):
        said = without_opening(sentence)
        if not _is_claim(said):
            continue
        score = bonus + signals.score(signals.ASSISTANT, said)
        if len(before.split()) < 2 * _MIN_WORDS and signals.CAUSE.search(before):
            score += 3.5  # The sentence before announced it, as "I found the cause." does.
        if score < _WORTH_PROPOSING:
            continue
        quoted = [sentence]
        if cues.POINTS_BACK.match(cues.FINDING_FRAME.sub("", said)):
            if not _is_claim(before):
                continue
            quoted.insert(0, before)
        if _is_claim(after) and (signals.FIX.search(after) or signals.score(signals.ASSISTANT, after) > 0):
            quoted.append(after)
        statement = " ".join(finished(cues.FINDING_FRAME.sub("", without_opening(one))) for one in quoted)
        yield Find(line, span(line.text, quoted), "fact", statement, doubt=_DOUBT, score=score)


def _is_claim(said: str) -> bool:
    return is_prose(said) and len(said.split()) >= _MIN_WORDS and not cues.QUESTION.search(said)
