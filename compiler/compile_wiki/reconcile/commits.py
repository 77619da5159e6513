"""Close what commits taught once the history has moved on from it."""

from compile_wiki.core.learning import Learning
from compile_wiki.core.text.dates import timestamp
from compile_wiki.reconcile import policy
from compile_wiki.reconcile.status import WITHDRAWN, close, supersede
from compile_wiki.store import Store
from compile_wiki.store.learnings import Learnings

OUTDATED = "what its commit speaks of has left the code"


def supersede_reverted(learnings: Learnings, revert: str, reverted: list[str]) -> None:
    """Both are source lines. What was withdrawn on reading the revert now points to what that taught."""
    taught = next((one for one in learnings.seen_on(revert) if one.status == "active"), None)
    for line in reverted:
        for old in learnings.seen_on(line):
            if taught and old.note == WITHDRAWN:
                supersede(learnings, old, taught)


def archive_outdated(store: Store, changed: list[Learning]) -> None:
    """Archive the stale ones, except where only a value changed, which reflection can amend."""
    for learning in changed:
        is_outdated = learning.stale and learning.id not in store.state.changed_in_code
        if learning.status == "active" and is_outdated and policy.is_commits_word(learning):
            close(store.learnings, learning, "archived", timestamp(), note=OUTDATED)
