"""Close what commits taught once the history has moved on from it, or where the code says it."""

from compile_wiki.core.git.main_branch import MainBranch
from compile_wiki.core.learning import Learning
from compile_wiki.core.text.dates import timestamp
from compile_wiki.core.text.similarity import stems
from compile_wiki.reconcile import policy
from compile_wiki.reconcile.status import WITHDRAWN, close, supersede
from compile_wiki.store import Store
from compile_wiki.store.learnings import Learnings

OUTDATED = "what its commit speaks of has left the code"
SAID_IN_CODE = "the file that it is about already says it"
COMMENT_LINES, COMMENT_SHARE = (
    8,
    0.55,
)  # So many lines with this share of a learning's words say what it says.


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


def archive_commented(store: Store, branch: MainBranch, changed: list[Learning]) -> None:
    """Archive the pitfalls that bit once, in one file, where a comment now warns whoever reads it."""
    for learning in changed:
        is_local = learning.kind == "pitfall" and len(learning.files) == 1
        if learning.status == "active" and is_local and policy.is_commits_word(learning):
            bit_once = len(store.learnings.evidence(learning.id)) == 1
            if bit_once and _says(branch.text_of(learning.files[0]), learning.statement):
                close(store.learnings, learning, "archived", timestamp(), note=SAID_IN_CODE)


def _says(code: str, statement: str) -> bool:
    own = set(stems(statement))
    shared = [own.intersection(stems(line)) for line in code.splitlines()]
    passages = (set().union(*shared[start : start + COMMENT_LINES]) for start in range(len(shared)))
    return any(len(passage) > COMMENT_SHARE * len(own) for passage in passages)
