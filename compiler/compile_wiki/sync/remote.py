"""The logs on the remote. Each machine writes only its own branch, so no push conflicts with another.

A commit adds one file of changes. Our clone only saves downloads, and can be deleted at any time.
"""

import io
import os
import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from compile_wiki.core.errors import UsageError
from compile_wiki.core.files import make_private, remove_tree
from compile_wiki.core.git.run import AUTHOR, GitFailed, run_git
from compile_wiki.sync import changes
from compile_wiki.sync.ledger import REWRITE_LOG, WIPE_CLONE, Ledger

BRANCHES = "refs/heads/compile-wiki/"
ANSWER_SECONDS, TRANSFER_SECONDS = 15, 120


def address(text: str) -> str:
    """The remote as git is to be given it, from any folder."""
    if not text.strip() or text.startswith("-") or not text.isprintable() or re.match(r"[\w+.-]*::", text):
        raise UsageError(f"{text!r} is not a remote. Give the URL or the path of a private git repository.")
    is_url = re.match(r"[^/\\]{2,}:", text)  # One letter is a drive.
    return text if is_url else os.path.abspath(os.path.expanduser(text))


def wipe_clone_if_due(folder: Path, ledger: Ledger) -> None:
    if ledger.get(WIPE_CLONE):
        remove_tree(folder / "clone")
        with ledger.db:
            ledger.set(WIPE_CLONE, "")


class Remote:
    def __init__(self, url: str, folder: Path, ledger: Ledger) -> None:
        self.url, self.clone, self.ledger = url, folder / "clone", ledger

    def _git(self, *args: str, input: bytes = b"", check: bool = True) -> bytes:
        return run_git(self.clone, "--git-dir=.", *args, input=input, check=check)

    def _reach(self, seconds: int, command: str, options: list[str], refs: list[str]) -> str:
        args = ("--git-dir=.", command, *options, "--", self.url, *refs)
        return run_git(self.clone, *args, remote_seconds=seconds).decode(errors="replace")

    def _prepare(self) -> None:
        """We hold the lock for syncing, so any lock of git's was left by a killed sync."""
        make_private(self.clone)
        for lock in [*self.clone.glob("*.lock"), *self.clone.glob("refs/**/*.lock")]:
            lock.unlink()
        self._git("init", "--quiet", "--bare", "--template=")

    def tips(self) -> dict[str, str]:
        """The last commit of each machine's log."""
        self._prepare()
        listed = self._reach(ANSWER_SECONDS, "ls-remote", [], [f"{BRANCHES}*"])
        return {log: tip for tip, log in re.findall(rf"(?m)^(\w+)\t{BRANCHES}(\w+)$", listed)}

    def pull(self, redact: Callable[[str], str]) -> list[str]:
        """Read what is new into the ledger. Return what is wrong with the logs."""
        ledger, tips = self.ledger, self.tips()
        if ledger.log not in tips and ledger.get(f"tip {ledger.log}"):  # Our log is gone from there.
            with ledger.db:
                ledger.mark_all_unsent()
                ledger.set(f"tip {ledger.log}", "")
        moved = [log for log, tip in tips.items() if tip != ledger.get(f"tip {log}")]
        if moved:
            refs = [f"+{BRANCHES}{log}:{BRANCHES}{log}" for log in moved]
            self._reach(TRANSFER_SECONDS, "fetch", ["--quiet", "--no-tags"], refs)
        with ledger.db:
            return [problem for log in moved if (problem := self._read(log, redact))]

    def _read(self, log: str, redact: Callable[[str], str]) -> str:
        """A log with a problem is read again by every sync, until it is mended."""
        ledger, is_own = self.ledger, log == self.ledger.log
        tip = self._git("rev-parse", BRANCHES + log).decode().strip()
        found, damage = [], ""
        for place, line in self._lines(tip, since="" if is_own else ledger.get(f"tip {log}")):
            try:
                found.append(changes.read(line, redact))
            except changes.NewerVersion:
                if not is_own:
                    return f"Sync skipped the log {log}, which a newer version wrote. Upgrade compile-wiki."
                damage = damage or place
            except ValueError:
                damage = damage or place
        if is_own:  # Someone else changed it, or we were killed just after a push.
            ledger.mark_all_unsent()
        last_row = ledger.last_row()
        for change in found:
            ledger.add(change, log)
        if is_own and ledger.last_row() > last_row:  # We never made these, so our home has been copied.
            ledger.begin_new_log()
            is_own = False
        if is_own or not damage:
            ledger.set(f"tip {log}", tip)
        if not damage:
            return ""
        if is_own:
            ledger.set(REWRITE_LOG, "yes")
        return (
            f"The sync log {log} is damaged, first at {damage}. What could not be read was skipped. "
            "A sync on the machine that wrote it mends it."
        )

    def is_sound(self) -> bool:
        """Whether our clone is whole, so that a failure was not its fault."""
        try:
            self._git("fsck", "--no-dangling")
        except GitFailed:
            return False
        return True

    def _has(self, commit: str) -> bool:
        return bool(commit and self._git("cat-file", "-t", commit, check=False))

    def _files(self, commit: str) -> set[tuple[bytes, bytes]]:
        listed = self._git("ls-tree", "-r", commit)
        return {(name, blob) for blob, name in re.findall(rb"(?m)^\d+ blob (\w+)\t(.*)$", listed)}

    def _lines(self, tip: str, since: str) -> Iterator[tuple[str, bytes]]:
        files = sorted(self._files(tip) - (self._files(since) if self._has(since) else set()))
        wanted = b"".join(blob + b"\n" for _, blob in files)
        contents = io.BytesIO(self._git("cat-file", "--batch", input=wanted))
        for name, _ in files:
            size = int(contents.readline().split()[2])
            for number, line in enumerate(contents.read(size + 1).split(b"\n"), 1):
                if line.strip():
                    yield f"{name.decode(errors='replace')[:60]}:{number}", line

    def push(self, excluded: list[str]) -> int:
        """Append what is unsent, and return how many changes that was. After a purge, write the log anew."""
        ledger, ref = self.ledger, BRANCHES + self.ledger.log
        unsent, tip = ledger.unsent_lines(excluded), ledger.get(f"tip {ledger.log}")
        if not unsent and not ledger.get(REWRITE_LOG):
            return 0
        self._prepare()
        parent = "" if ledger.get(REWRITE_LOG) else tip
        if parent and not self._has(parent):
            self._reach(TRANSFER_SECONDS, "fetch", ["--quiet", "--no-tags"], [f"+{ref}:{ref}"])
        if not parent:
            with ledger.db:
                ledger.mark_all_unsent()
        commit = self._commit(ref, parent, ledger.unsent_lines(excluded))
        options = ["--quiet", f"--force-with-lease={ref}:{tip}"]
        self._reach(TRANSFER_SECONDS, "push", options, [f"{ref}:{ref}"])
        with ledger.db:
            ledger.mark_sent(excluded)
            ledger.set(f"tip {ledger.log}", commit)
            ledger.set(REWRITE_LOG, "")
        return len(unsent)

    def _commit(self, ref: str, parent: str, lines: list[str]) -> str:
        text = "".join(f"{line}\n" for line in lines)  # JSON in ASCII, so a character is a byte.
        name = f"{time.strftime('%Y-%m/%d-%H%M%S', time.gmtime())}-{os.urandom(4).hex()}.jsonl"
        stream = [
            f"reset {ref}",
            f"commit {ref}",
            f"committer {AUTHOR} <compile-wiki@localhost> {int(time.time())} +0000",
            "data 5\nSync",
            *([f"from {parent}"] if parent else []),
            f"M 100644 inline {name}",
            f"data {len(text)}\n{text}",
            "done\n",
        ]
        self._git("fast-import", "--quiet", "--force", "--done", input="\n".join(stream).encode())
        return self._git("rev-parse", ref).decode().strip()
