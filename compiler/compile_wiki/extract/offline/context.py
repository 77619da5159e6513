"""Give a reviewer the subject of a proposal that cannot stand alone, such as "let's go with X"."""

from dataclasses import replace

from compile_wiki.extract.offline import cues
from compile_wiki.extract.offline.finds import Find, Turn
from compile_wiki.extract.offline.statements import is_prose, reply_sentences, without_opening
from compile_wiki.hook.shared.keywords import terms

_TERSE = 4  # With fewer terms than this, a proposal may not name its subject.


def with_context(find: Find, turn: Turn) -> Find:
    """Add the assistant's sentence that restates the words, or else the one that they answer."""
    own = set(terms(find.statement))
    points_back = cues.POINTS_BACK.search(find.statement)
    if len(own) >= _TERSE and not points_back and not find.statement.endswith("?"):
        return find
    before = _usable(turn.before)
    shared = {one: len(own.intersection(terms(one))) for one in (*_usable(turn.after), *before)}
    related = [one for one, count in shared.items() if count >= (1 if len(own) <= 2 else 2)]
    answered = before[-1] if points_back and before else ""
    closest = max(related, key=shared.__getitem__, default=answered)
    return replace(find, statement=f"{find.statement} (The assistant: {closest})") if closest else find


def _usable(reply: str) -> list[str]:
    said = map(without_opening, reply_sentences(reply))
    return [one for one in said if is_prose(one) and "://" not in one and len(terms(one)) > 2]
