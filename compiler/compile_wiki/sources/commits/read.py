"""The main branch's new commits, as a digest with one line for each message that is worth reading."""

import re
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

from compile_wiki.core.git.main_branch import Commit, MainBranch
from compile_wiki.core.text.dates import timestamp
from compile_wiki.core.text.lines import clip, one_line
from compile_wiki.sources.commits.message import is_worth_reading, line_id, words_of
from compile_wiki.sources.digest import Digest, Line
from compile_wiki.sources.source import Cursor, Redact

MESSAGE_CHARS = 3000
MOST_FILES = 100
SHOWN_FILES = 8
REVERT_SECONDS = 90 * 86400  # How far back a revert that names no hash is followed.

_REVERTED_HASH = re.compile(r"This reverts commit\s+([0-9a-f]{7,64})\b")
_REVERTED_SUBJECT = re.compile(r'Revert "(.+)"')


def read_commits(root: Path, cursor: Cursor, redact: Redact) -> Digest:
    """Newest first. What was reverted, or has left the branch, is taken back."""
    branch = MainBranch(root)
    heads, read = branch.heads(), cursor.get("heads", [])
    new = branch.log(*heads, "--not", *read)
    dropped = branch.log(*read, "--not", *heads) if read else []
    standing, reverts = _follow_reverts(branch, new)
    gone = {line_id(commit) for commit in dropped}.union(*reverts.values()) - standing.keys()
    worth = {id: commit for id, commit in standing.items() if is_worth_reading(commit)}
    files, dates = branch.files_of(list(worth.values())), _dates(list(worth.values()))
    # A shallow clone may get its older commits later, so it is walked again each time.
    digest = Digest(taken_back=sorted(gone), cursor={} if branch.cut_at else {"heads": heads})
    for id, commit in worth.items():
        own = [path for path in files[commit.hash][:MOST_FILES] if one_line(redact(path)) == path]
        at, text = dates[commit.hash], clip(redact(words_of(commit)), MESSAGE_CHARS)
        lead = f"({', '.join([at[:10], *own[:SHOWN_FILES]])}) "
        digest.lines.append(
            Line(id, "commit", text, at, commit.hash, lead=lead, files=own, reverts=reverts.get(id, []))
        )
    return digest


def _follow_reverts(branch: MainBranch, new: list[Commit]) -> tuple[dict[str, Commit], dict[str, list[str]]]:
    """By line id: the commits that still stand, and for each revert among them, what it reverted."""
    standing: dict[str, Commit] = {}
    reverts: dict[str, list[str]] = {}
    reverted: set[str] = set()
    for commit in new:
        id = line_id(commit)
        if id in reverted or id in standing:
            continue
        standing[id] = commit
        if targets := _reverted_by(branch, commit):
            reverts[id] = [line_id(target) for target in targets]
            reverted.update(reverts[id])
            # To revert a revert brings back commits that an earlier reading may have taken back.
            for again in (one for target in targets for one in _reverted_by(branch, target)):
                if line_id(again) not in reverted:
                    standing[line_id(again)] = again
    return standing, reverts


def _reverted_by(branch: MainBranch, commit: Commit) -> list[Commit]:
    """A merge that is reverted takes its whole branch along."""
    hashes = _REVERTED_HASH.findall(commit.message)
    found = [one for hash in hashes for one in branch.log(hash, f"^{hash}^")]
    subject = _REVERTED_SUBJECT.match(commit.message)
    if found or not subject:
        return found
    # A squash or a rebase can lose the hash, which leaves the subject.
    oldest = f"--max-age={max(commit.committed_at - REVERT_SECONDS, 0)}"
    alike = branch.log(oldest, "--fixed-strings", f"--grep={subject[1]}", commit.hash)
    titles = ((one.message.partition("\n")[0], one) for one in alike)
    return [one for title, one in titles if subject[1] in (title, title.rpartition(" (#")[0])][:1]


def _dates(commits: list[Commit]) -> dict[str, str]:
    """By hash. A rebase gives many commits the same second, so milliseconds keep their order."""
    now, in_second, dates = int(time.time()), Counter[int](), {}
    for commit in reversed(commits):
        second = min(max(commit.committed_at, 0), now)
        later = timedelta(milliseconds=in_second[second])
        dates[commit.hash] = timestamp(datetime.fromtimestamp(second, UTC) + later)
        in_second[second] += 1
    return dates
