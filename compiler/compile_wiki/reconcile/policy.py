"""Who wins when two learnings disagree, and who may change one. Callers only carry these decisions out.

The first rule that applies decides:

1. Only a person removes a pinned learning, and only a person rewords what a person wrote.
   Only a person's command starts, raises or removes a guard. An edit of a page can only ask for that.
2. The agent cannot change what a person said, accepted or pinned. It can only propose a change.
   Nor can a commit message, whoever wrote it.
3. A learning that waits for review does not replace an active one.
4. More trust wins: the user's word, then what a tool showed or a commit says, then the assistant's claim.
5. The learning that was said later wins, whichever of the two is compiled first.

For example, the user says "Use npm" on Monday and "Use pnpm" on Tuesday, so pnpm supersedes npm (rule 5).
If the assistant claims "Use yarn" on Wednesday, pnpm stays (rule 4) and yarn waits for review.
"""

from typing import NamedTuple

from compile_wiki.core.learning import TRUST_WEIGHT, Candidate, Learning, Trust
from compile_wiki.core.text.dates import days_between

OLD_DAYS, LOW_SCORE = 90, 1.0  # Past both, a learning may be summarised.
FADED_DAYS, FADED_SCORE = 180, 0.1  # Past both, it may be archived.
FEW_WAITING, MANY_WAITING = 8, 20  # Learnings that wait for review.
LIKELY_GUESS = 7  # A score from the offline rules.


def is_commits_word(learning: Learning) -> bool:
    """Whether it comes from a commit message, and the user has not made it their own."""
    return learning.origin == "commit" and agent_may_change(learning)


def outranks(one: Learning, other: Learning) -> bool:
    if is_commits_word(one) and not agent_may_change(other):
        return False
    if is_commits_word(other) and not agent_may_change(one):
        return True
    return TRUST_WEIGHT[one.trust] > TRUST_WEIGHT[other.trust]


def is_protected(learning: Learning) -> bool:
    """Whether a person pinned, wrote or guarded it, so that nothing refines, tidies or expires it."""
    return learning.pinned or learning.own_words or bool(learning.guards)


def is_untouched(learning: Learning) -> bool:
    """Whether no person has pinned, written or accepted it."""
    return not (is_protected(learning) or learning.reviewed)


def is_routine_fix(learning: Learning) -> bool:
    """Whether it is a fix from ordinary work, which is not worth a person's review."""
    return learning.model == "offline" and bool(learning.fix) and learning.importance <= 2


def is_worth_review(candidate: Candidate, waiting: int) -> bool:
    """Nobody finishes a long review, so the more that waits, the likelier a guess must be."""
    if not candidate.guess or waiting < FEW_WAITING:
        return True
    return waiting < MANY_WAITING and candidate.learning.trust == "user" and candidate.guess >= LIKELY_GUESS


def is_crowded_out(learning: Learning, waiting: int) -> bool:
    """Whether a doubtful learning is archived at once. A rule of the user's never is."""
    if learning.status != "proposed" or not learning.is_compiled or learning.is_rule:
        return False
    if learning.trust == "user" or learning.importance > 3:
        return waiting >= MANY_WAITING
    return waiting >= FEW_WAITING


def may_reword(learning: Learning) -> bool:
    return not learning.own_words


def may_add_files(old: Learning, new: Learning) -> bool:
    """A commit's files would tie a person's rule for the whole project to one corner of it."""
    return not (is_commits_word(new) and outranks(old, new))


def may_be_superseded(learning: Learning) -> bool:
    return not learning.pinned


def agent_may_change(learning: Learning) -> bool:
    return not (learning.trust == "user" or learning.pinned or learning.reviewed or learning.guards)


def refinement_needs_review(old: Learning, new: Learning) -> bool:
    return old.status == "active" and (is_protected(old) or new.status == "proposed")


def last_said(kept: Learning, repeats: list[Learning]) -> str:
    """The date of `kept` once `repeats` are merged into it. Only those with the same trust renew it."""
    return max(one.said_at for one in [kept, *repeats] if one.trust == kept.trust)


def earlier_and_later(known: Learning, new: Learning) -> tuple[Learning, Learning]:
    """On a tie, the new one counts as later."""
    return (known, new) if new.said_at >= known.said_at else (new, known)


def later_wins(earlier: Learning, later: Learning) -> bool:
    is_held = later.status == "proposed" and earlier.status == "active"
    return may_be_superseded(earlier) and not is_held and not outranks(earlier, later)


def later_waits(earlier: Learning, later: Learning) -> bool:
    """Whether a later learning that did not win has to wait for review. Otherwise both stay as they are."""
    return not later.pinned and (earlier.status == "active" or later.status == "proposed")


def was_overruled(new: Learning, closed: Learning, replacement: Learning | None) -> bool:
    """Whether `closed` was said after `new` and beats it, though `replacement` has since taken its place."""
    if closed.status != "superseded" or closed.origin == "wording" or closed.said_at <= new.said_at:
        return False
    if new.status == "active" and replacement and replacement.status == "proposed":
        return False
    return may_be_superseded(new) and not outranks(new, closed)


def comes_back(closed: Learning, new: Learning, replacement: Learning | None) -> bool:
    """Whether `new`, which repeats a closed learning, reopens it."""
    if replacement and closed.status == "superseded" and closed.origin != "wording":
        is_users_later_word = new.trust == "user" and new.said_at > replacement.said_at
        if is_users_later_word or outranks(new, replacement):
            return True  # Had these words been compiled first, they would not have been replaced.
    is_trusted = new.trust == "user" or (closed.status == "archived" and new.trust == "observed")
    return is_trusted and new.said_at > closed.closed_at


def waits_in_doubt(new: Learning, known: Learning) -> Learning | None:
    """Which of two that may conflict waits for review: the later one, unless a person judged that one."""
    is_users_later_word = new.trust == "user" and known.closed_at and known.closed_at < new.said_at
    if known.status in ("archived", "proposed") or is_users_later_word:
        return None
    is_unjudged = known.status == "active" and not known.reviewed and not known.pinned
    return known if is_unjudged and known.said_at > new.said_at else new


def date_of_import(new: Learning, closed: Learning) -> str:
    """Copying makes an old file look new, so its date is capped. It then cannot reopen `closed`."""
    return min(new.said_at, closed.closed_at)


def export_wins(exported: Learning, decided_there: str, here: Learning, decided_here: str) -> bool:
    """The copy that changed last wins, unless a person's latest decision about it was made here."""
    changed_there = max(decided_there, exported.said_at, exported.closed_at)
    changed_here = max(decided_here, here.said_at, here.closed_at)
    return decided_there >= decided_here and changed_there > changed_here


class Stamp(NamedTuple):
    """Of two machines' versions of a learning, the one with the greater stamp wins.

    So forgetting beats any other decision that did not know of it, and a person's decision beats a compile.
    """

    forgot_or_restored: int = 0  # These are times in milliseconds.
    decided: int = 0
    changed: int = 0


def next_stamp(last: Stamp, changed: int, decided: int | None, forgets_or_restores: bool) -> Stamp:
    """A change beats the version that it was made to, however far behind this machine's clock is."""
    return Stamp(
        max(changed, last.forgot_or_restored + 1) if forgets_or_restores else last.forgot_or_restored,
        last.decided if decided is None else max(decided, last.decided + 1),
        max(changed, last.changed + 1),
    )


def waits_after_sync(earlier: Learning, later: Learning, is_proved: bool) -> Learning | None:
    """Which of two machines' active learnings waits for review, if they conflict and neither has won.

    Mere doubt holds back nothing that a person wrote, accepted or pinned.
    """
    for one in (later, earlier):
        if is_untouched(one) or (is_proved and not one.pinned):
            return one
    return None


def rank(learning: Learning) -> tuple[float, bool]:
    """Upkeep never merges a learning into a duplicate of lower rank."""
    return TRUST_WEIGHT[learning.trust], learning.reviewed


def trust_of_summary(sources: list[Learning]) -> Trust:
    return min(sources, key=rank).trust


def model_may_remove(learning: Learning) -> bool:
    return not learning.reviewed


def may_amend(old: Learning, change: Learning) -> bool:
    return change.status == "active" and change.said_at >= old.said_at and later_wins(old, change)


def may_expire(learning: Learning) -> bool:
    """A model may end what would fade anyway, and never a proven rule of the user's."""
    return is_untouched(learning) and learning.fades


def may_be_summarised(learning: Learning, today: str) -> bool:
    return learning.origin != "upkeep" and _is_neglected(learning, today, OLD_DAYS, LOW_SCORE)


def has_faded(learning: Learning, today: str) -> bool:
    return _is_neglected(learning, today, FADED_DAYS, FADED_SCORE)


def _is_neglected(learning: Learning, today: str, days: int, score: float) -> bool:
    is_old = days_between(learning.said_at, today) >= days
    return is_old and learning.fades and not learning.reviewed and learning.score(today) < score
