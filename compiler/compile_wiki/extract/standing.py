"""Whether words in a person's message are their own, and meant to last. Both extractors ask this."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

from compile_wiki.core.text.sentences import sentences
from compile_wiki.core.text.similarity import stems
from compile_wiki.sources.digest import Line
from compile_wiki.sources.passages import PASTED

BORROWED = "it may come from a text that you pasted or quoted"
LIMITED = "it may have been meant for one task, or for a while"
TAKEN_BACK = "you may have taken it back"

_LATER_MESSAGES = 3  # How many can take a rule back.
_ASIDE_WORDS = 8  # A sentence this short, such as "Only for this PR.", qualifies those around it.
_MARKS = str.maketrans("‘’‚“”„–—‑−", "'''\"\"\"----", "`*")

LIMIT = re.compile(
    r"\b(?:for now|this (?:time|once|week|sprint|month|morning|afternoon)|today|tonight|tomorrow|temporar\w+"
    r"|for the (?:moment|time being|next|rest of)|(?:just|only) (?:here|for this)"
    r"|(?:for|in|on|during) this (?:one|task|pr|pull request|branch|run|session|chat|conversation|change"
    r"|commit|release|refactor\w*|experiment|demo|ticket|spike|hotfix)"
    r"|(?:until|till?)(?! (?:\w+ )?(?:tests|ci|checks|lint)\b)"
    r"|heute|vorerst|diesmal|bis|hoy|por ahora|esta vez|hasta|hoje|por enquanto|até|oggi|per ora"
    r"|aujourd'hui|pour l'instant|jusqu\w*|сегодня|пока)\b|今日|今回|今天|这次|暂时|오늘|이번",
    re.IGNORECASE,
)
_TAKES_BACK = re.compile(
    r"(?:^|[,;:(-] ?|\b(?:actually|wait|no|ok|oh|please|just|so) )"
    r"(?:forget|scratch|scrap|cancel|ignore|disregard|strike|never ?mind|nvm)\b(?P<what>[^,.;!?]*)"
    r"|\b(?:take (?:that|it) back|kidding|joking|jk|changed my mind|on second thoughts?"
    r"|that(?:'s| was| is) (?:meant for|from|a joke|a quote|sarcas\w+)"
    r"|wrong (?:repo|project|window|chat|terminal)"
    r"|(?:wait|actually),? (?:no|don't)|no,? wait"
    r"|vergiss|doch nicht|oublie|olv[ií]da\w*|esquece|забудь)\b|やっぱり|撤回|算了|취소"
)
_SECOND_THOUGHT = re.compile(r"(?:actually|oops)\b.{0,40}$")
_WHAT_WAS_SAID = re.compile(r"\b(?:i (?:just )?(?:said|wrote)|rule|last message|previous|above)\b")
_ANNOUNCES = re.compile(
    r"\b(?:next message|(?:send|type) next|(?:i'll|i will|going to|about to|let me) (?:paste|forward))\b|:$"
)
_ONLY = re.compile(r"(?:\S+ ){0,3}(?:only|just)\b")
_REPORTS = re.compile(
    r"(?<!\bi )(?<!\bwe )(?<!\byou )\b(?:says|said|wrote|writes|claims|insists|told (?:me|us)"
    r"|according to)\b"
)
_QUOTATION = re.compile(r'"[^"]*"|«[^»]*»|「[^」]*」')


def plain(text: str) -> str:
    """Without the differences that copying brings in: case, spacing, typographic and Markdown marks."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_MARKS).casefold().split())


class Messages:
    """A person's messages among a digest's lines. Each method takes words, and the line that holds them."""

    def __init__(self, lines: Sequence[Line]) -> None:
        runs = groupby(lines, key=lambda line: (line.role, line.session, line.at))
        self.messages = [list(run) for (role, _, _), run in runs if role == "user"]
        self.numbers = {line: at for at, message in enumerate(self.messages) for line in message}

    def doubt(self, quote: str, line: Line) -> str:
        """Why the words may not be a lasting rule of this person's, if there is a reason."""
        if self.is_borrowed(quote, line):
            return BORROWED
        before, own, after = self._around(quote, line)
        asides = [one for one in (*before, *after) if len(one.split()) <= _ASIDE_WORDS]
        headings = [one for one in before if one.endswith(":")]
        # As a message of its own, a limit counts only if it starts like one: "that's only for today".
        beside = [_sentences(message) for message in self._neighbours(line, -1, 2) if line not in message]
        asides += [one[0] for one in beside if len(one) == 1 and _ONLY.match(one[0])]
        if any(map(LIMIT.search, (*own, *asides, *headings))):
            return LIMITED
        rest_of_sentence = own[-1].partition(_needle(quote))[2]
        return TAKEN_BACK if self._is_taken_back(quote, line, [rest_of_sentence, *after[:2]]) else ""

    def is_borrowed(self, quote: str, line: Line) -> bool:
        text, needle = plain(_typed(line)), _needle(quote)
        start = text.find(needle)
        if line.borrowed:
            borrowed = plain(line.borrowed)
            borrowed_start = text.find(borrowed)
            overlaps = borrowed_start - len(needle) < start < borrowed_start + len(borrowed)
            if start < 0 or borrowed_start < 0 or overlaps:
                return True
        if any(needle in quotation for quotation in _QUOTATION.findall(text)):
            return True
        _, own, _ = self._around(quote, line)
        previous = self._neighbours(line, -1, 0)
        is_announced = previous and _ANNOUNCES.search(plain(previous[0][-1].text))
        return bool(is_announced or _REPORTS.search(own[0].partition(needle)[0]))

    def _around(self, quote: str, line: Line) -> tuple[list[str], list[str], list[str]]:
        """The message's sentences: those before the words, those that hold them, and those after."""
        message = self.messages[self.numbers[line]]
        at, text, needle = message.index(line), plain(_typed(line)), _needle(quote)
        before, own, after = _sentences(message[:at]), [], []
        start, seen = text.find(needle), 0
        for sentence in sentences(text):
            opens = text.index(sentence, seen)
            seen = opens + len(sentence)
            if seen <= start:
                before.append(sentence)
            elif start < 0 or opens < start + len(needle):
                own.append(sentence)
            else:
                after.append(sentence)
        return before, own or [text], after + _sentences(message[at + 1 :])

    def _neighbours(self, line: Line, start: int, end: int) -> list[list[Line]]:
        """The session's messages from `start` up to `end`, where the line's own message is 0."""
        at = self.numbers[line]
        return [one for one in self.messages[max(at + start, 0) : at + end] if one[0].session == line.session]

    def _is_taken_back(self, quote: str, line: Line, following: list[str]) -> bool:
        """A bare "forget that" means what came just before it. Further on, it has to name the subject."""
        later = [_sentences(message) for message in self._neighbours(line, 1, 1 + _LATER_MESSAGES)]
        subject = set(stems(quote)) - {"use", "alway", "never"}
        near = following + (later[0][:2] if later else [])
        if any(_SECOND_THOUGHT.match(one) and subject & set(stems(one)) for one in near):
            return True
        for sentence in (*near, *(one for message in later for one in message)):
            if found := _TAKES_BACK.search(sentence):
                what = found["what"] or ""
                named = set(stems(what)) - {"last", "thing", "sorry"}
                if named & subject or _WHAT_WAS_SAID.search(what) or (sentence in near and not named):
                    return True
        return False


def _needle(quote: str) -> str:
    return plain(quote).removeprefix("user: ").strip(" .")


def _typed(line: Line) -> str:
    """An answer to the agent's question stands in quotation marks that the person did not type."""
    return line.text[1:-1] if line.is_answer else line.text


def _sentences(lines: list[Line]) -> list[str]:
    own = (line for line in lines if line.lead != PASTED and line.borrowed != line.text)
    return [sentence for line in own for sentence in sentences(plain(_typed(line)))]
