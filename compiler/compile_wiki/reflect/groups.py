"""Group the remarks that say the same thing in different sessions, with no model."""

from collections import Counter, defaultdict
from itertools import combinations

import numpy as np

from compile_wiki.core.learning import Remark
from compile_wiki.core.text.similarity import stems
from compile_wiki.extract.offline.remarks import ROUTINE
from compile_wiki.index.embeddings import Vectors
from compile_wiki.reflect.closeness import Closeness

CLOSE = 0.55
CLOSE_WITH_A_PAIR = 0.35  # Enough for remarks that all hold the same two words, such as "draft" and "PR".
TOPIC_USES = 6
TOPIC_USES_PER_SESSION = 1.7


def groups_of(remarks: list[Remark], closeness: Closeness, common: set[str]) -> list[list[Remark]]:
    """Each group spans two sessions or more. Its first remark is the most typical.

    `common` holds the stems that are all over the project's files. Like topics, they only name a subject.
    """
    if not remarks:
        return []
    texts, topics = [remark.statement for remark in remarks], _topics(remarks)
    table = closeness.table(texts, texts, topics)
    near = _possible_groups(table, [set(stems(text)) - topics - common for text in texts])

    def sessions(numbers: set[int]) -> int:
        return len({remarks[number].evidence.session for number in numbers})

    groups = []
    while near := [(centre, some) for centre, some in near if sessions(some) > 1]:
        # The group that spans the most sessions takes its remarks, and they join no other.
        _, members = max(near, key=lambda one: (sessions(one[1]), table[one[0], list(one[1])].mean()))
        numbers = sorted(members)
        likeness = table[np.ix_(numbers, numbers)].mean(axis=1)
        groups.append([remarks[numbers[at]] for at in np.argsort(-likeness, kind="stable")])
        near = [(number, some - members) for number, some in near if number not in members]
    return groups


def _possible_groups(table: Vectors, words: list[set[str]]) -> list[tuple[int, set[int]]]:
    """Each is a remark's number, with those that are close to it and those that share one pair of its words.

    Remarks that each share some other word with it would only be on its subject.
    """
    possible = []
    for centre, row in enumerate(table):
        close = {centre, *np.flatnonzero(row >= CLOSE).tolist()}
        by_pair = defaultdict(set)
        for other in set(np.flatnonzero(row >= CLOSE_WITH_A_PAIR).tolist()) - close:
            for pair in combinations(sorted(words[centre] & words[other]), 2):
                if not ROUTINE.issuperset(pair):
                    by_pair[pair].add(other)
        distinct = dict.fromkeys(frozenset(by_pair[pair]) for pair in sorted(by_pair))
        possible += [(centre, close | others) for others in distinct] or [(centre, close)]
    return possible


def _topics(remarks: list[Remark]) -> set[str]:
    """The stems that name what is being built. A session dwells on its topic, and mentions a habit once."""
    uses, sessions = Counter[str](), defaultdict(set)
    for remark in remarks:
        for stem in set(stems(remark.statement)):
            uses[stem] += 1
            sessions[stem].add(remark.evidence.session)
    return {
        stem
        for stem, number in uses.items()
        if number >= max(TOPIC_USES, TOPIC_USES_PER_SESSION * len(sessions[stem]))
    }
