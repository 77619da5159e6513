"""Entries whose words prove that they repeat or contradict each other."""

from collections import defaultdict
from collections.abc import Iterator

from compile_wiki.core.learning import Learning
from compile_wiki.core.text.similarity import stems
from compile_wiki.reconcile import rules
from compile_wiki.reconcile.neighbours import Neighbour
from compile_wiki.reconcile.rules import Relation

RAREST_WORDS = 3
MOST_PER_WORD = 50
MOST_JUDGED = 3
MIN_SHARED = 0.5


def relation(one: Learning, other: Learning) -> Relation:
    return rules.judge(one, Neighbour(other, 0))


def proved(learnings: list[Learning]) -> Iterator[tuple[Learning, Learning, Relation]]:
    """Each earlier and later entry that are the `same`, or of which one `supersedes` the other."""
    words = [set(stems(learning.statement)) or {learning.statement} for learning in learnings]
    holders: dict[str, list[int]] = defaultdict(list)
    for at, own in enumerate(words):
        # Comparing only those that share a rare word keeps this linear.
        rarest = sorted((len(holders[word]), word) for word in own if holders[word])[:RAREST_WORDS]
        near = {other for _, word in rarest for other in holders[word][-MOST_PER_WORD:]}
        shares = sorted((-len(own & words[other]) / len(own | words[other]), other) for other in near)
        for share, other in shares[:MOST_JUDGED]:
            if -share >= MIN_SHARED:
                verdict = relation(learnings[at], learnings[other])
                if verdict in ("same", "supersedes"):
                    yield learnings[other], learnings[at], verdict
        for word in own:
            holders[word].append(at)
