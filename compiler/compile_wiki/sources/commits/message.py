"""What a commit's message says, and whether that is worth a model's time."""

import re

from compile_wiki.core.git.main_branch import Commit
from compile_wiki.core.learning import fingerprint

LEAST_PROSE_CHARS = 30

# What git and the forges add: trailers, the heading of a merge, comments and rules.
_ADDED = re.compile(
    r"(?mi)^(?:[a-z]+(?:-[a-z]+)+: (?:\S+|.*>)|\(cherry picked from .*|[^\w\n]*Generated with .*"
    r"|Merge (?:pull request|branch|remote-tracking branch|tag) .*|See merge request .*"
    r"|# Conflicts:|#\t.*|-{3,})[ \t\r]*$"
)
_LIST_ITEM = re.compile(r"(?m)^[ \t]*(?:[-*+]|\d+\.) .*(?:\n[ \t]+\S.*)*")
_REASON = re.compile(
    r"(?i)\b(?:because|since|so|otherwise|instead|rather than|due to|avoids?|prevents?|caus(?:e[sd]?|ing)"
    r"|cannot|can't|doesn't|does not|breaks?|broke|workaround|work around)\b"
)
_REVERT = re.compile(r"(?im)\Arevert\b|^This reverts commit ")
_UPDATERS = ("dependabot", "renovate")


def words_of(commit: Commit) -> str:
    """The message as its author wrote it."""
    return _ADDED.sub("", commit.message).strip()


def line_id(commit: Commit) -> str:
    """The same after a rebase or a cherry-pick, which change the hash."""
    return fingerprint("commit", commit.written_at, " ".join(words_of(commit).split()))


def is_worth_reading(commit: Commit) -> bool:
    """Whether it reverts or may give a reason. A subject alone, or a list of changes, seldom does."""
    if commit.author.lower().startswith(_UPDATERS):
        return False  # Their long messages are other projects' release notes.
    words = words_of(commit)
    prose = _LIST_ITEM.sub("", words.partition("\n")[2])
    has_prose = len(" ".join(prose.split())) >= LEAST_PROSE_CHARS
    return has_prose or bool(_REVERT.search(words) or _REASON.search(words))
