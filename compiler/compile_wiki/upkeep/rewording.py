"""Check a model's new words for an entry: they may lose nothing that matters, and invent nothing."""

from dataclasses import replace
from itertools import combinations

from compile_wiki.core.learning import Learning
from compile_wiki.core.text.lines import one_line
from compile_wiki.extract.ground import MAX_CHARS
from compile_wiki.reconcile import rules
from compile_wiki.upkeep.reply import Operation
from compile_wiki.upkeep.words import all_words, invented_literals, meaning, missing_literals

MIN_WORDS_KEPT, MOST_WORDS_ADDED = 0.4, 0.25  # Shares of the words that carry meaning.


class Refused(Exception):
    """Its message says what is wrong with the operation."""


def reworded(learning: Learning, operation: Operation) -> Learning:
    """A copy of the learning in the operation's words. It keeps its reason and its fix if none is given."""
    statement, why, fix = map(one_line, (operation.statement, operation.why, operation.fix))
    if not statement or max(len(statement), len(why), len(fix)) > MAX_CHARS:
        raise Refused("its statement is blank or too long")
    return replace(learning, statement=statement, why=why or learning.why, fix=fix or learning.fix)


def check_no_opposites(learnings: list[Learning]) -> None:
    for one, other in combinations(learnings, 2):
        if rules.judge(one, other) == "supersedes":
            raise Refused(f"it joins {one.id} with its opposite")


def check_literals_kept(source: Learning, replacement: Learning) -> None:
    if lost := missing_literals(all_words(source), all_words(replacement)):
        raise Refused(f"it would drop {lost[0]!r} from {source.id}")


def check_kept(source: Learning, replacement: Learning) -> None:
    check_literals_kept(source, replacement)
    if source.fix and not replacement.fix:
        raise Refused(f"{source.id} would lose its fix")
    if _share_of(source.text(), all_words(replacement)) < MIN_WORDS_KEPT:
        raise Refused(f"it would drop what {source.id} says")


def check_not_invented(new: Learning, sources: list[str]) -> None:
    if invented := invented_literals(all_words(new), " ".join(sources)):
        raise Refused(f"it invents {invented[0]!r}")


def check_little_added(new: Learning, sources: list[str]) -> None:
    if _share_of(all_words(new), " ".join(sources)) < 1 - MOST_WORDS_ADDED:
        raise Refused("it says things that its sources do not")


def check_only_one_change(old: Learning, amended: Learning, change: str) -> None:
    """A literal may go only if the change speaks of it, or if a new one takes its place."""
    lost = missing_literals(all_words(old), f"{all_words(amended)} {change}")
    if len(lost) > len(missing_literals(all_words(amended), all_words(old))):
        raise Refused(f"it would drop {lost[0]!r} from {old.id}")
    if _share_of(old.text(), all_words(amended)) < MIN_WORDS_KEPT:
        raise Refused(f"it would drop what {old.id} says")


def _share_of(text: str, other: str) -> float:
    """How much of the text's meaning is in the other."""
    words = set(meaning(text))
    return len(words.intersection(meaning(other))) / len(words) if words else 1
