"""Which learning answers which error."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from compile_wiki.core.learning import Learning, make_id
from compile_wiki.core.text.similarity import stems
from compile_wiki.delivery.context import as_text, line
from compile_wiki.store import Store
from compile_wiki.store.failures import PastError, explanation_id

RETOLD = 0.7  # A pitfall with this share of an error's words is about that error.


class Answer(NamedTuple):
    cause: str  # Or a signature.
    id: str  # What a session records as told. It is not the learning's, which the start may have named.
    line: str
    learning: str


def answers(store: Store) -> list[Answer]:
    """For each cause, at most two: the latest fix that was seen to work, and the latest pitfall about it."""
    fixes = {answer.cause: answer for answer in _fixes(store)}
    pitfalls = {
        answer.cause: answer
        for answer in _pitfalls(store)
        # A model's explanation only stands in until a fix has been seen.
        if answer.cause not in fixes or answer.learning != explanation_id(answer.cause)
    }
    return [*fixes.values(), *pitfalls.values()]


def _fixes(store: Store) -> Iterator[Answer]:
    for latest in sorted(store.failures.latest_fixes(), key=lambda error: error.at):
        if latest.signature and (told := fix_to_tell(store, latest.id)):
            error, learning = told
            if learning.is_lint_example:
                text = f"`{error.signature.removeprefix('rule ')}` was fixed in another place by"
            else:
                text = f"On {error.at[:10]} this error was fixed by"
            for cause in _explained(error, learning, is_quoted=True):
                yield Answer(
                    cause, error.id, as_text(f"- [{learning.id}] {text}: {learning.fix}"), learning.id
                )


def _pitfalls(store: Store) -> Iterator[Answer]:
    """A model may quote the failure itself, or what was said about it later in the session."""
    in_session, failing = defaultdict(list), store.state.failing_fixes
    for error in store.failures.all():
        if error.signature and error.id not in failing:
            in_session[error.session].append(error)
    if not in_session:
        return
    lessons = set(store.state.lessons)
    for learning in store.learnings.active_pitfalls():
        is_ours = learning.model == "offline"
        # Of our own, only a lesson has no fix. The one on lint rules says no more than the linter just did.
        if learning.stale or (is_ours and (learning.fix or learning.trust != "observed")):
            continue
        for seen in store.learnings.evidence(learning.id):
            for error in in_session[seen.session]:
                is_quoted = seen.line in (error.line, error.fix_line)
                if is_quoted or (error.at <= seen.at and not is_ours and learning.id not in lessons):
                    for cause in _explained(error, learning, is_quoted):
                        if not (is_ours and cause.startswith("rule ")):
                            yield Answer(cause, make_id("pitfall", learning.id), line(learning), learning.id)


def _explained(error: PastError, learning: Learning, is_quoted: bool) -> list[str]:
    """Those of the error's causes that the learning is about, and its signature if it is about the whole."""
    from compile_wiki.sources.digest import ERROR_BREAK
    from compile_wiki.sources.errors import causes_of  # Late: it is slow to import.

    causes = list(causes_of(error.command, error.error))
    if own := [cause for cause in (error.signature, *causes) if explanation_id(cause) == learning.id]:
        return own
    first = error.error.partition(ERROR_BREAK)[0]
    if ": # " in first:  # Go's heading over any error in a package.
        return [cause for cause in causes if _names(learning, cause)]
    if learning.model == "offline" and not learning.fix:
        return causes
    if learning.model == "offline":  # A command line that was quoted is no help with another command.
        causes = [cause for cause in causes if not cause.startswith("shell ")]
    if len(causes) > 1 and learning.model == "offline":
        # Nothing says which edit was for which cause. A command that cured them all is a fix for each.
        return [error.signature] if error.fixed_files else [error.signature, *causes]
    named = [cause for cause in causes if _names(learning, cause)]
    if len(causes) > 1:
        return [error.signature] if is_quoted and not named else named
    if is_quoted or named or _retells(learning, first):
        return [error.signature, *causes]
    return []


def _names(learning: Learning, cause: str) -> bool:
    """The last word of a cause is the rule, the flag, the module or the program."""
    name = re.escape(cause.rpartition(" ")[2])
    return not cause.startswith("shell ") and bool(re.search(rf"(?<![\w-]){name}(?![\w-])", learning.text()))


def _retells(learning: Learning, error: str) -> bool:
    words = set(stems(error))
    return len(words) >= 3 and len(words & set(stems(learning.statement))) >= RETOLD * len(words)


def fix_to_tell(store: Store, error_id: str) -> tuple[PastError, Learning] | None:
    """The error's latest fix that is an active learning, with that learning. None if it keeps failing."""
    if error_id not in store.state.failing_fixes:
        for error in store.failures.fixes(error_id):
            if learning := learning_of(store, error):
                return error, learning
    return None


def learning_of(store: Store, error: PastError) -> Learning | None:
    """The active learning that holds this fix. No fix is told to an agent without one."""
    learnings = store.learnings.seen_on(error.fix_line) if error.fix else []
    return next((one for one in learnings if one.status == "active" and one.fix and not one.stale), None)
