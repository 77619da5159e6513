"""Read transcripts into the queue."""

import os
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

from compile_wiki.agents import source_of
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.learning import make_id
from compile_wiki.core.project import Project
from compile_wiki.core.text.dates import in_order_until, timestamp, written_at
from compile_wiki.core.text.redact import Redactor
from compile_wiki.core.text.sentences import sentences
from compile_wiki.extract import handoff
from compile_wiki.extract.chunk import Chunk
from compile_wiki.hook.switches import kept_out
from compile_wiki.pipeline.scope import Scope
from compile_wiki.pipeline.work import NO_COMMITS, NO_FILE, Work
from compile_wiki.sources.commits.source import COMMITS
from compile_wiki.sources.digest import Digest, Failure, Line, reason_to_wait
from compile_wiki.sources.protests import PROTESTED
from compile_wiki.store import Store
from compile_wiki.store.failures import PastError

COMMITS_PER_CHUNK = 80  # What more would teach might not fit in one reply.


class Intake:
    def __init__(self, project: Project, store: Store, work: Work) -> None:
        self.project, self.store, self.work = project, store, work
        self.redact = Redactor(project.settings.redact)
        self.kept_out = kept_out(str(project.home))
        self.scope = Scope(project, work.is_given)
        self.has_erased = bool(store.erased.hashes())
        self.unreadable = Counter[str]()
        self.unopened = store.state.unopened
        if not store.queue.stamps():
            store.state.old_fixes_rechecked = True  # No earlier release has read anything.

    def in_order(self) -> list[str]:
        """Sessions that are kept out come first, so that no fork brings their lines in. Then the newest."""
        transcripts = self.work.transcripts
        kept_out = {path for path in transcripts if source_of(path).sessions(path)[0] in self.kept_out}
        return sorted(transcripts, key=lambda path: (path not in kept_out, -transcripts[path][0], path))

    def record_unopened(self) -> None:
        """Store which transcripts could not be opened, for `status` and the next session to report."""
        left = {path: reason for path, reason in self.unopened.items() if os.path.exists(path)}
        self.store.state.unopened = left
        messages = (
            f"{path} could not be read ({reason}). Mend that, then run `compile-wiki`."
            for path, reason in left.items()
        )
        self.store.set_problem("unopened", next(messages, None))

    def _is_erased(self, line: Line) -> bool:
        if not self.has_erased:
            return False
        said = {line.text, *sentences(line.text), *sentences(line.text, at_every_stop=True)}
        return any(map(self.store.erased.holds, [line.id, *said]))

    def _take_back(self, path: str, lines: list[str]) -> set[str]:
        """Unqueue those that this session brought in. What a fork rewinds still stands in its parent."""
        queue, state, name = self.store.queue, self.store.state, os.path.basename(path)
        own = {line for line in lines if os.path.basename(queue.transcript_of(line) or "") == name}
        if own:
            queue.take_back(own)
            state.taken_back = sorted(own.union(state.taken_back))
        return own

    def read(self, path: str, *, may_redo: bool = True) -> None:
        """Queue the transcript's new lines as one chunk, and move its cursor in the same transaction."""
        queue, stamp = self.store.queue, self.work.transcripts[path]
        if stamp == NO_FILE:
            return
        if path == COMMITS:
            self._read_commits(stamp)
            return
        source = source_of(path)
        redo = self.work.redo and may_redo
        cursor, tail = ({}, []) if redo else queue.position(path)
        try:
            digest = source.read(Path(path), cursor, self.redact, self.project.root, self.scope.closed_times)
            _mend_future_dates(digest, written_at(Path(path)))
        except OSError as error:
            self.unopened[path] = str(error.strerror)
            return
        self.unopened.pop(path, None)
        # Part of a session that was purged could come back in other words, so it is never read again.
        sessions = {*source.sessions(path), *(line.session for line in digest.lines)}
        if redo and any(map(self.store.erased.holds, sessions)):
            self.read(path, may_redo=False)
            return
        latest = max((line.at for line in digest.lines), default="")
        if latest < self.work.since and digest.lines:
            return
        self.unreadable += digest.unreadable
        if digest.session in self.kept_out:
            digest.cursor = {}  # It holds words of the session.
        with self.store.db.transaction():
            taken_back = self._take_back(path, digest.taken_back)
            tail = [line for line in tail if line["id"] not in taken_back]
            if redo:
                queue.rewind(path)
            queue.advance(path, stamp, digest.cursor, tail)
            ids = [line.id for line in digest.lines] + [failure.id for failure in digest.failures]
            unseen = queue.take_unseen(path, ids)
            allowed = [line for line in digest.lines if line.session not in self.kept_out]
            lines = [line for line in allowed if line.id in unseen and not self._is_erased(line)]
            lines = [replace(line, agent=source.agent) for line in lines]
            if digest.session not in self.kept_out:
                handoff.update(self.store.handoffs, lines, digest)
            failures = [f for f in digest.failures if f.id in unseen and f.session not in self.kept_out]
            for failure in failures:
                self.store.failures.save(_past_error(failure))
            self._note_doubted_fixes(digest)
            if not lines:
                return
            chunk = Chunk(lines, [Line(**line) for line in tail], failures, redo)
            queue.add_chunk(path, asdict(chunk))
            queue.advance(path, stamp, digest.cursor, [asdict(line) for line in chunk.tail()])
            self.store.saw_activity(latest)

    def _note_doubted_fixes(self, digest: Digest) -> None:
        doubts = {failure.id: reason_to_wait(failure) for failure in digest.failures if failure.doubt}
        doubts |= dict.fromkeys(digest.protested, PROTESTED)
        if doubts:
            self.store.state.doubted_fixes |= doubts

    def _read_commits(self, stamp: list[int]) -> None:
        """Queue the new messages, newest first. Unlike a session's lines, each stands alone."""
        queue, redo, since = self.store.queue, self.work.redo, self.work.since
        cursor = {} if redo else queue.position(COMMITS)[0]
        try:
            digest = source_of(COMMITS).read(Path(COMMITS), cursor, self.redact, self.project.root)
        except CompileWikiError as error:
            self.work.notices.append(f"{NO_COMMITS} {error}")
            return
        lines = [line for line in digest.lines if line.at >= since]
        with self.store.db.transaction():
            self._take_back(COMMITS, digest.taken_back)
            if len(lines) < len(digest.lines):  # The older ones are left for a later run.
                queue.advance(COMMITS, NO_FILE, cursor, [])
            else:
                if redo:
                    queue.rewind(COMMITS)
                queue.advance(COMMITS, stamp, digest.cursor, [])
            unseen = queue.take_unseen(COMMITS, [line.id for line in lines])
            for line in lines:
                if line.id not in unseen:  # A rebase may have given it a new hash.
                    self.store.learnings.move_evidence(line.id, line.session)
            lines = [line for line in lines if (redo or line.id in unseen) and not self._is_erased(line)]
            for start in range(0, len(lines), COMMITS_PER_CHUNK):
                queue.add_chunk(COMMITS, asdict(Chunk(lines[start : start + COMMITS_PER_CHUNK], redo=redo)))


def _mend_future_dates(digest: Digest, written: str) -> None:
    """What a wrong clock dated in the future was said by the time that the file was written."""
    now = timestamp()
    dates = [line.at for line in digest.lines] + [failure.at for failure in digest.failures]
    if mended := in_order_until({date: written for date in dates if date > now}):
        digest.lines = [replace(line, at=mended.get(line.at, line.at)) for line in digest.lines]
        digest.failures = [replace(one, at=mended.get(one.at, one.at)) for one in digest.failures]


def _past_error(failure: Failure) -> PastError:
    return PastError(
        line=failure.first_id or failure.id,
        id=make_id("error", failure.signature or failure.error),
        signature=failure.signature,
        command=failure.command,
        error=failure.error,
        at=failure.at,
        session=failure.session,
        fix=failure.fix,
        fix_line=failure.id if failure.fix else "",
        files=list(failure.files),
        fixed_files=list(failure.fixed_files),
    )
