"""Does the memory help? Compare the sessions that were told something with those that were not."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from compile_wiki.actions.repeats import Repeat
from compile_wiki.store import Store

ENOUGH_SESSIONS = 10
CLEAR = 2  # In standard errors. Chance alone gives such a difference about one time in twenty.

Verdict = Literal["too early", "holds", "comes again", "fewer", "more", "unclear"]
Kind = Literal["correction", "error"]


@dataclass(frozen=True)
class Return:
    """A correction or an error that came in one more session."""

    kind: Kind
    session: str
    at: str
    after_delivery: bool


@dataclass(frozen=True)
class Sessions:
    total: int
    with_repeat: int
    came_again: int  # Those in which something came after its delivery.


@dataclass(frozen=True)
class Outcome:
    returns: list[Return]
    told: Sessions
    untold: Sessions


def measure(store: Store, repeats: list[Repeat]) -> Outcome:
    returns = _returns(store, repeats)
    # A session that has not been compiled would pass for one with no repeat. Compiled ones have a hand-off.
    compiled = {handoff.session for handoff in store.handoffs.latest()} | {one.session for one in returns}
    told = compiled & {session for _, session, _ in store.deliveries.all()}

    def counted(sessions: set[str]) -> Sessions:
        with_repeat = sessions & {one.session for one in returns}
        came_again = sessions & {one.session for one in returns if one.after_delivery}
        return Sessions(len(sessions), len(with_repeat), len(came_again))

    return Outcome(returns, counted(told), counted(compiled - told))


def verdict(told: Sessions, untold: Sessions) -> Verdict:
    if told.total < ENOUGH_SESSIONS:
        return "too early"
    if untold.total < ENOUGH_SESSIONS:  # There is nothing to compare with.
        return "holds" if told.came_again < told.total / 2 else "comes again"
    share = (told.with_repeat + untold.with_repeat) / (told.total + untold.total)
    standard_error = math.sqrt(share * (1 - share) * (1 / told.total + 1 / untold.total))
    change = told.with_repeat / told.total - untold.with_repeat / untold.total
    if abs(change) <= CLEAR * standard_error:
        return "unclear"
    return "fewer" if change < 0 else "more"


def _returns(store: Store, repeats: list[Repeat]) -> list[Return]:
    """One for each session of a repeat or an error but its first, and for each relapse."""
    sightings: dict[tuple[Kind, str], list[tuple[str, str]]] = defaultdict(list)
    for repeat in repeats:
        sightings["correction", repeat.id] = [(one.session, one.at) for one in repeat.quotes() if one.session]
    for error in store.failures.all():
        sightings["error", error.id].append((error.session, error.at))
    relapses = {(session, at) for _, session, at in store.deliveries.relapses()}
    returns = []
    for (kind, _), seen in sightings.items():
        starts: dict[str, str] = {}
        for session, at in sorted(seen, key=lambda sighting: sighting[1]):
            starts.setdefault(session, at)
        relapsed = {session for session, _ in relapses.intersection(seen)}
        for number, (session, at) in enumerate(starts.items()):
            if number > 0 or session in relapsed:
                returns.append(Return(kind, session, at, session in relapsed))
    # A rule that was typed in or imported has no first session, so saying it once makes it no `Repeat`.
    for session, at in sorted(relapses.difference(*sightings.values())):
        returns.append(Return("correction", session, at, after_delivery=True))
    return returns
