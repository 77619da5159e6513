"""Group the remarks that say the same thing in different sessions, with no model."""

from collections import Counter, defaultdict

import numpy as np

from compile_wiki.core.learning import Remark
from compile_wiki.core.text.similarity import stems
from compile_wiki.reflect.closeness import CLOSE, Closeness

TOPIC_USES = 6
TOPIC_USES_PER_SESSION = 1.7


def groups_of(remarks: list[Remark], closeness: Closeness) -> list[list[Remark]]:
    """Each group spans two sessions or more. Its first remark is the one that all the others are close to."""
    if not remarks:
        return []
    texts = [remark.statement for remark in remarks]
    table = closeness.table(texts, texts, _topics(remarks))
    near = {number: set(np.flatnonzero(row >= CLOSE).tolist()) | {number} for number, row in enumerate(table)}

    def sessions(numbers: set[int]) -> int:
        return len({remarks[number].evidence.session for number in numbers})

    groups = []
    while near := {centre: some for centre, some in near.items() if sessions(some) > 1}:
        # The remark whose neighbours span the most sessions takes them, and they join no other group.
        centre = max(near, key=lambda one: (sessions(near[one]), table[one, list(near[one])].mean()))
        members = near[centre]
        closest_first = sorted(members - {centre}, key=lambda number: (-table[centre, number], number))
        groups.append([remarks[number] for number in (centre, *closest_first)])
        near = {number: some - members for number, some in near.items() if number not in members}
    return groups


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
