"""Rewrite the wiki's git history, through `git fast-export` and `git fast-import`."""

import io
import re
import shutil
from collections.abc import Callable

from compile_wiki.wiki.history import History

# Files in a git directory that can keep an old commit alive, or hold its message.
LEFTOVERS = ("ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG", "MERGE_MSG", "SQUASH_MSG", "marks")


def rewrite(history: History, scrub: Callable[[bytes], bytes]) -> dict[str, str]:
    """Pass every file and message through `scrub`. Return the new id of each commit, by its old one."""
    if not history.head():
        return {}
    marks = history.git_dir / "marks"
    with history.writing():
        options = "--all", "--show-original-ids", "--reencode=yes", "--signed-tags=strip"
        stream, old_ids = _scrubbed(history.git_bytes("fast-export", *options), scrub)
        history.git("fast-import", "--force", "--quiet", f"--export-marks={marks}", input=stream)
        new_ids = dict(line.split() for line in marks.read_text().splitlines())
        history.git("read-tree", "--reset", "HEAD")
        shutil.rmtree(history.git_dir / "logs", ignore_errors=True)
        for name in LEFTOVERS:
            (history.git_dir / name).unlink(missing_ok=True)
        history.git("gc", "--quiet", "--prune=now")
    return {old: new_ids[mark] for mark, old in old_ids.items() if mark in new_ids}


def _scrubbed(exported: bytes, scrub: Callable[[bytes], bytes]) -> tuple[bytes, dict[str, str]]:
    source, parts, old_ids, mark = io.BytesIO(exported), [], {}, ""
    while line := source.readline():
        if size := re.fullmatch(rb"data (\d+)\n", line):
            data = scrub(source.read(int(size[1])))
            line = b"data %d\n%s" % (len(data), data)
        elif line.startswith(b"mark "):
            mark = line.split()[1].decode()
        elif line.startswith(b"original-oid "):
            old_ids[mark] = line.split()[1].decode()
        parts.append(line)
    return b"".join(parts), old_ids
