"""Check the fixes that the first release stored against their transcripts."""

from contextlib import suppress
from pathlib import Path

from compile_wiki.agents import source_of
from compile_wiki.core.project import Project
from compile_wiki.core.text.redact import Redactor
from compile_wiki.pipeline.scope import Scope
from compile_wiki.reconcile import policy
from compile_wiki.reconcile.apply import Reconciler
from compile_wiki.sources.digest import Digest, reason_to_wait
from compile_wiki.store import Store

NOT_SEEN = "the same check was not seen to pass after this fix"
MAX_ROUTINE = 5  # The latest. All of them at once would flood the pages.


def recheck(project: Project, store: Store) -> None:
    """Done once for a store. A fix whose transcript has expired is judged by its words alone."""
    stored = {error.fix_line: error for error in store.failures.all() if error.fix}
    sessions = {error.session for error in stored.values()}
    digests = _read_again(project, store, sessions) if sessions else []
    doubts = {}
    with store.learnings.change("check"):
        for digest in digests:
            seen = {failure.first_id or failure.id: failure for failure in digest.failures}
            for line, error in stored.items():
                if failure := seen.get(error.line):
                    doubts[line] = reason_to_wait(failure) if failure.fix else NOT_SEEN
        if digests:
            _learn(store, digests, {line for line in stored if doubts.get(line) == ""})
        store.state.doubted_fixes |= {line: doubt for line, doubt in doubts.items() if doubt}
        store.state.old_fixes_rechecked = True


def _read_again(project: Project, store: Store, sessions: set[str]) -> list[Digest]:
    redact, scope = Redactor(project.settings.redact), Scope(project, takes_any=True)
    digests = []
    for path in store.queue.stamps():
        source = source_of(path)
        if not sessions.isdisjoint(source.sessions(path)):
            with suppress(OSError):
                digests.append(source.read(Path(path), {}, redact, project.root, scope.closed_times))
    return digests


def _learn(store: Store, digests: list[Digest], true_fixes: set[str]) -> None:
    """Make a learning of each true fix that was told to agents without one."""
    from compile_wiki.extract.offline.rules import extract_fixes  # Late: it is slow to import.

    found = [candidate for digest in digests for candidate in extract_fixes(digest.lines, digest.failures)]
    routine = 0
    for candidate in sorted(found, key=lambda one: one.evidence.at, reverse=True):
        line = candidate.evidence.line
        if line not in true_fixes or store.learnings.seen_on(line):
            continue
        if policy.is_routine_fix(candidate.learning):
            routine += 1
            if routine > MAX_ROUTINE:
                continue
        Reconciler(store.learnings).apply(candidate, [])
