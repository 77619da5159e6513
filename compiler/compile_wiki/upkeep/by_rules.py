"""The upkeep that needs no model."""

import re
from collections import defaultdict

from compile_wiki.core.learning import GENERAL, Learning
from compile_wiki.core.text.lines import wording
from compile_wiki.extract.topics import topic_of
from compile_wiki.reconcile import policy, rules
from compile_wiki.store import Store
from compile_wiki.upkeep.findings import MOST_ENTRIES
from compile_wiki.upkeep.operations import Operations
from compile_wiki.upkeep.words import missing_literals
from compile_wiki.wiki.layout import OWN_PAGE_AT


def tidy(store: Store) -> None:
    """One fix can make way for another, so this goes on until a second pass would find nothing."""
    operations, revision = Operations(store), -1
    while revision != store.learnings.revision():
        revision = store.learnings.revision()
        for step in (_merge_duplicates, _archive, _merge_topics, _split_topics):
            step(operations, store.learnings.all("active"))


def _merge_duplicates(operations: Operations, learnings: list[Learning]) -> None:
    def rank(one: Learning) -> tuple[object, ...]:
        return operations.is_off_limits(one), policy.rank(one), bool(one.why)

    for earlier, later, relation in rules.proved_pairs([one for one in learnings if not one.stale]):
        if relation != "same" or earlier.status != "active" or later.status != "active":
            continue
        kept, other = sorted((earlier, later), key=rank, reverse=True)
        if operations.is_off_limits(other) or policy.rank(kept) < policy.rank(other):
            continue
        keeps_reason = wording(other.why) in ("", wording(kept.why))
        if keeps_reason and not missing_literals(other.text().lower(), kept.text().lower()):
            operations.merge(kept, [other])


def _archive(operations: Operations, learnings: list[Learning]) -> None:
    today = operations.store.today()
    for learning in learnings:
        if (learning.stale or policy.has_faded(learning, today)) and not operations.is_off_limits(learning):
            reason = "what it names is gone from the code, or changed" if learning.stale else "it faded"
            operations.archive(learning, reason)


def by_topic(learnings: list[Learning]) -> dict[str, list[Learning]]:
    topics = defaultdict(list)
    for learning in learnings:
        topics[learning.topic].append(learning)
    return topics


def topic_key(topic: str) -> str:
    """The same for test, tests and testing. `keywords.stem` would also join production and products."""
    return re.sub(r"(?<=\w{3})(ing|s)\b|-", "", topic)


def _spellings(topics: dict[str, list[Learning]]) -> dict[str, str]:
    """For each key, the topic with the most entries."""
    by_size = sorted(topics, key=lambda topic: (len(topics[topic]), topic))
    return {topic_key(topic): topic for topic in by_size}


def _merge_topics(operations: Operations, learnings: list[Learning]) -> None:
    spellings = _spellings(by_topic(learnings))
    for learning in learnings:
        topic = spellings[topic_key(learning.topic)]
        if topic != learning.topic and not operations.is_off_limits(learning):
            operations.move(learning, topic)


def _split_topics(operations: Operations, learnings: list[Learning]) -> None:
    topics = by_topic(learnings)
    spellings = _spellings(topics)
    for topic, own in topics.items():
        if len(own) <= MOST_ENTRIES:
            continue
        leaving = defaultdict(list)
        for learning in own:
            better = topic_of(learning.text())
            key = topic_key(better)
            if key not in (GENERAL, topic_key(topic)) and not operations.is_off_limits(learning):
                leaving[spellings.get(key, better)].append(learning)
        for better, group in leaving.items():
            # Too few would get no page, and too many another oversized one.
            if OWN_PAGE_AT <= len(group) <= MOST_ENTRIES:
                for learning in group:
                    operations.move(learning, better)
