"""A model's reply, and the checks that it must pass as a whole before any of it is applied."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from pydantic import BaseModel

from compile_wiki.core.learning import Learning, topic_name
from compile_wiki.core.text.lines import one_line
from compile_wiki.extract.ground import MAX_CHARS
from compile_wiki.reconcile import policy, rules
from compile_wiki.upkeep.operations import Operations
from compile_wiki.upkeep.words import keeps_negations, meaning, missing_literals
from compile_wiki.wiki.page import section_of

MOST_REMOVED_SHARE, ALWAYS_REMOVABLE = 0.5, 2
MIN_WORDS_KEPT, MOST_WORDS_ADDED = 0.4, 0.25


class Operation(BaseModel):
    type: Literal["merge", "summarise", "move"]
    ids: list[str]
    statement: str = ""
    why: str = ""
    fix: str = ""
    topic: str = ""


class Reply(BaseModel):
    operations: list[Operation]


class Refused(Exception):
    """Its message says what is wrong with the reply."""


class Outdated(Refused):
    """The reply may have been good, but an entry changed while the model was out."""


def all_words(learning: Learning) -> str:
    return f"{learning.text()} Why: {learning.why}" if learning.why else learning.text()


@dataclass
class Checker:
    operations: Operations
    model: str
    review_required: bool

    def apply(self, reply: Reply, shown: list[Learning]) -> None:
        """Apply all of the reply, or raise Refused and apply none."""
        ids = [id for one in reply.operations for id in one.ids]
        by_id = {one.id: one for one in shown}
        if unknown := [id for id in ids if id not in by_id]:
            raise Refused(f"it names {one_line(unknown[0])[:20]!r}, which is no entry that it was shown")
        if len(ids) != len(set(ids)):
            raise Refused("it names an entry twice")
        removed = sum(len(one.ids[1:]) for one in reply.operations if one.type != "move")
        if removed > max(ALWAYS_REMOVABLE, len(shown) * MOST_REMOVED_SHARE):
            raise Refused(f"it would remove {removed} of {len(shown)} entries")
        steps = []
        for operation in reply.operations:
            entries = [self._current(by_id[id]) for id in operation.ids]
            if operation.type == "move":
                steps += self._moves(entries, operation.topic)
            elif len(entries) < 2:
                raise Refused(f"it would {operation.type} fewer than two entries")
            elif operation.type == "merge":
                steps.append(self._merge(entries))
            else:
                steps.append(self._summary(entries, operation))
        for step in steps:
            step()

    def _current(self, shown: Learning) -> Learning:
        now = self.operations.store.learnings.get(shown.id)
        is_same = now and (now.status, all_words(now), now.topic) == ("active", all_words(shown), shown.topic)
        if not now or not is_same or self.operations.is_off_limits(now):
            raise Outdated(f"{shown.id} changed meanwhile")
        return now

    def _moves(self, entries: list[Learning], name: str) -> list[Callable[[], None]]:
        topic = topic_name(name)
        if not any(map(str.isalnum, name)) or topic.count("-") > 2:
            raise Refused("it moves entries to a topic that is not a name of one to three words")
        if self.review_required and topic not in self.operations.store.learnings.topics():
            raise Refused("the name of a new topic would reach the agent without review")
        return [partial(self.operations.move, entry, topic) for entry in entries]

    def _merge(self, entries: list[Learning]) -> Callable[[], None]:
        kept, *others = sorted(entries, key=policy.rank, reverse=True)
        for other in others:
            if not policy.model_may_remove(other):
                raise Refused(f"it would remove {other.id}, which a person accepted")
            if rules.judge(kept, other) == "supersedes":
                raise Refused(f"it merges {other.id} with its opposite")
            _check_kept(other, kept)
            if not keeps_negations([other.text()], kept.text()):
                raise Refused(f"it would drop or add a negation of {other.id}")
        return partial(self.operations.merge, kept, others)

    def _summary(self, sources: list[Learning], operation: Operation) -> Callable[[], None]:
        statement, why, fix = map(one_line, (operation.statement, operation.why, operation.fix))
        summary = replace(sources[0], statement=statement, why=why, fix=fix)
        if not statement or max(len(statement), len(why), len(fix)) > MAX_CHARS:
            raise Refused("a summary is blank or too long")
        for source in sources:
            if not policy.may_be_summarised(source, self.operations.store.today()):
                raise Refused(f"it would reword {source.id}, which is recent, valued or accepted")
            if section_of(source.kind) != section_of(summary.kind) or (source.fix and not fix):
                raise Refused(f"{source.id} would lose its kind or its fix")
            _check_kept(source, summary)
        texts, text = [all_words(source) for source in sources], all_words(summary)
        if invented := missing_literals(text, " ".join(texts)):
            raise Refused(f"a summary invents {invented[0]!r}")
        if _share_of(text, " ".join(texts)) < 1 - MOST_WORDS_ADDED:
            raise Refused("a summary says things that its sources do not")
        if not keeps_negations(texts, text):
            raise Refused("a summary would drop or add a negation")
        return partial(self.operations.summarise, sources, statement, why, fix, self.model)


def _check_kept(source: Learning, replacement: Learning) -> None:
    if lost := missing_literals(all_words(source), all_words(replacement)):
        raise Refused(f"it would drop {lost[0]!r} from {source.id}")
    if _share_of(source.text(), all_words(replacement)) < MIN_WORDS_KEPT:
        raise Refused(f"it would drop what {source.id} says")


def _share_of(text: str, other: str) -> float:
    """How much of the text's meaning is in the other."""
    words = set(meaning(text))
    return len(words.intersection(meaning(other))) / len(words) if words else 1
