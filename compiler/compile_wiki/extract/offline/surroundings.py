"""Whether the rest of a message leaves a rule in no doubt. Only harmless words may surround it."""

from compile_wiki.core.text.sentences import sentences
from compile_wiki.extract.offline import cues
from compile_wiki.extract.offline.finds import Find
from compile_wiki.extract.offline.statements import without_opening
from compile_wiki.extract.standing import LIMIT
from compile_wiki.sources.borrowed import PRESENTS
from compile_wiki.sources.digest import Line
from compile_wiki.sources.passages import PASTED

_SHORT_MESSAGE = 500
_CHATTER_WORDS = 2  # "Fair enough."


def doubt_in_message(rule: Find, rules: list[Find], message: list[Line]) -> str:
    """A rule stands if it is the whole of a short message, or its clear end. `rules` are all it has."""
    said: list[str] = []
    before: list[str] = []
    is_past = False
    for line in message:
        if line.lead == PASTED:
            if not line.text.startswith("```"):
                return "It stands beside something pasted, and may be part of that."
            said, before = [*said[:-1], "```"], [*before[:-1], "```"]  # What introduced it is settled.
            continue
        for sentence in sentences(line.text.strip('"') if line.is_answer else line.text):
            said.append(sentence)
            is_past = is_past or sentence in rule.quote
            if not is_past:
                before.append(sentence)
    whole = " ".join(said)
    if len(whole) > _SHORT_MESSAGE:
        return "It is part of a long message, which may describe one task only."
    if LIMIT.search(whole) or cues.NARROWED.search(rule.quote):
        return "It may have been meant for one task, or for a while."
    if cues.IRONY.search(whole):
        return "It may not have been meant seriously."
    others = [one for one in said if not any(one in other.quote for other in rules)]
    if not all(_goes_with_a_rule(one) for one in others if one not in before):
        return "The message goes on, and may change what it means."
    if not _is_clear_after([one for one in others if one in before], rule.quote):
        return "It follows other text, and may belong to that."
    return ""


def _goes_with_a_rule(sentence: str) -> bool:
    said = without_opening(sentence)
    if cues.QUESTION.search(said) or cues.REPORTED.search(said) or PRESENTS.search(said):
        return False
    if sentence.lower().startswith(("actually", "wait", "but ")):
        return False
    is_command = cues.COMMAND.match(said) and not cues.POINTS_BACK.search(said)
    return bool(is_command or cues.EXPLAINS.match(said) or not said.strip(".! "))


def _is_clear_after(before: list[str], rule: str) -> bool:
    if any(one.endswith((":", "：")) or PRESENTS.search(one) or cues.REPORTED.search(one) for one in before):
        return False
    if all(one != "```" and len(one.split()) <= _CHATTER_WORDS and one.isascii() for one in before):
        return all(one.endswith((".", "!")) for one in before)
    return bool(cues.ADDRESSED.search(rule) or cues.REPROACH.search(" ".join(before)))
