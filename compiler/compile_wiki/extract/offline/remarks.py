"""Keep the person's own corrections, questions and requests, so that those that come back can be shown."""

from collections.abc import Iterator, Sequence

from compile_wiki.core.learning import Candidate, Remark, make_id
from compile_wiki.core.text.lines import wording
from compile_wiki.core.text.sentences import sentences
from compile_wiki.core.text.similarity import stems
from compile_wiki.extract.offline import cues, signals
from compile_wiki.extract.offline.finds import turns
from compile_wiki.extract.offline.statements import finished, is_prose, thoughts, without_opening, worded
from compile_wiki.extract.standing import Messages
from compile_wiki.sources.digest import Line
from compile_wiki.sources.passages import PASTED

_SHORT_MESSAGE = 600  # A longer one is mostly a task's details, or a paste that nothing marks as one.
_MIN_STEMS = 2
_REQUEST = cues.cue(r"\b(?:let'?s|please)\b")
_COMPLAINT = cues.cue(r"\b(?:fail(?:s|ing|ed|ures?)|broken|wrong|missing)\b")
_ASKS = (cues.COMMAND, _REQUEST, cues.QUESTION, signals.SUGGESTS, cues.REPROACH, _COMPLAINT)
_ASKS_FOR_FACTS = cues.cue(r"(?:what|how|where|when|which|who) (?:\w+ )?(?:is|are|does|do|did|would|was)\b")
# The words with which people move any task along, as in "looks good, commit and push".
ROUTINE = frozenset(
    stems(
        """ok okay yeah yep sure thanks thank great good nice cool perfect fine right sounds looks lgtm sorry
        go ahead continue proceed carry keep going resume start stop wait try retry again next back still
        commit push pull fetch merge rebase stage pr prs request branch main master origin remote git
        create make open update new latest current last first second everything anything something things
        run rerun fix implement apply address resolve finish work change changes plan option step task
        check double review look take see show tell explain give think know mean need happen help way
        issue problem error conflict comment feedback file one two wdyt hmm local sense actually"""
    )
)


def remarks_in(lines: Sequence[Line], found: list[Candidate]) -> list[Remark]:
    """`found` are the candidates from the same lines. A sentence that is already a rule is no remark."""
    rules = [one.evidence for one in found if one.learning.status == "active"]
    messages, remarks = Messages(lines), []
    for line, sentence in _typed_sentences(lines):
        statement = _plain_statement(sentence)
        if _is_routine(statement) or messages.doubt(sentence, line):
            continue
        if not any(rule.line == line.id and sentence in rule.quote for rule in rules):
            evidence = line.evidence(sentence, "user")
            remarks.append(Remark(make_id("remark", line.id, wording(statement)), statement, evidence))
    return remarks


def _typed_sentences(lines: Sequence[Line]) -> Iterator[tuple[Line, str]]:
    for turn in turns(lines):
        # An answer to the agent's question is mostly one of the choices that the agent wrote.
        typed = [line for line in turn.lines if line.lead != PASTED and not line.is_answer]
        is_short = sum(len(line.text) for line in typed) <= _SHORT_MESSAGE
        for line in typed:
            if line.role != "user" or line.text.startswith("/"):
                continue
            for thought in thoughts(line.text):
                for sentence in sentences(thought):
                    if _is_own_prose(sentence) and _is_remark(sentence, is_short):
                        yield line, sentence


def _is_own_prose(sentence: str) -> bool:
    return is_prose(sentence) and "://" not in sentence and not cues.PASTED_WARNING.search(sentence)


def _is_remark(sentence: str, is_in_short_message: bool) -> bool:
    """Whether it asks or corrects. Descriptions, and questions about how a thing works, only share topics."""
    said = without_opening(sentence)
    score = signals.score(signals.PERSON, said)
    if not is_in_short_message:
        return score >= signals.WORTH_PROPOSING
    if _ASKS_FOR_FACTS.match(said):
        return False
    return score >= 2 or any(sign.search(said) for sign in _ASKS)


def _plain_statement(sentence: str) -> str:
    """Without "ok, can you", which would make all requests look alike."""
    said = without_opening(sentence)
    if asked := cues.POLITE_REQUEST.match(said):
        return finished(said[asked.end() :])
    return worded(sentence)


def _is_routine(statement: str) -> bool:
    """Whether it only moves a task along, as "Commit and push" does. "Don't push" says more."""
    if signals.CORRECTS.search(statement):
        return not stems(statement)
    own = [stem for stem in stems(statement) if not stem.isdigit()]
    return len(own) < _MIN_STEMS or ROUTINE.issuperset(own)
