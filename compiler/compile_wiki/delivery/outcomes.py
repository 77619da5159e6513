"""Did it work? Count deliveries, and the corrections and errors that came after one."""

import re
import time
from collections import defaultdict
from datetime import UTC, datetime

from compile_wiki.core.learning import ID_PATTERN, Remark
from compile_wiki.core.project import Project
from compile_wiki.core.text.dates import timestamp
from compile_wiki.hook.shared import deliveries
from compile_wiki.index.chroma import Index
from compile_wiki.store import Store

KEEP_SECONDS = 30 * 86400  # As long as Claude Code keeps a session that could be resumed.
GIVE_UP_AFTER = 3


def take_deliveries(project: Project, store: Store) -> None:
    """Copy what hooks have recorded since the last time."""
    now, since = time.time(), store.state.deliveries_taken_at
    files = {path: path.stat().st_mtime for path in (project.folder / deliveries.FOLDER).glob("*")}
    if changed := [path for path, modified in files.items() if modified >= since - 1]:
        with store.db.transaction():
            for path in changed:
                session, _, agent = path.name.partition("@")
                for at, id in deliveries.Deliveries(str(project.folder), session, agent).all():
                    when = timestamp(datetime.fromtimestamp(at, UTC))
                    if re.fullmatch(ID_PATTERN, id):
                        store.deliveries.add(id, session, when)
                    elif re.fullmatch(deliveries.FIRED + ID_PATTERN, id):
                        store.firings.add(id.removeprefix(deliveries.FIRED), session, when)
            store.state.deliveries_taken_at = now
    for path, modified in files.items():
        if modified < now - KEEP_SECONDS:
            path.unlink(missing_ok=True)


def mark_repeats(project: Project, store: Store, index: Index, ids: list[str]) -> None:
    """With no model to ask, mark the remarks among `ids` that are close to what their session was told."""
    take_deliveries(project, store)
    remarks_after: dict[tuple[str, ...], list[Remark]] = defaultdict(list)
    for remark in filter(None, map(store.remarks.get, ids)):
        if told := store.deliveries.before(remark.evidence.session, remark.evidence.at):
            remarks_after[tuple(told)].append(remark)
    if not remarks_after:
        return
    from compile_wiki.reflect.closeness import Closeness  # Late: it loads numpy.

    closeness = Closeness(index)
    for told_ids, remarks in remarks_after.items():
        entries = [one for one in map(store.learnings.get, told_ids) if one and one.kind != "pitfall"]
        for remark_id, entry_id in closeness.repeated_entries(remarks, entries).items():
            store.remarks.set_resembles(remark_id, entry_id)


def tally(project: Project, store: Store) -> None:
    """Give each learning its number of relapses, which its score rests on."""
    take_deliveries(project, store)
    relapses: dict[str, dict[str, str]] = defaultdict(dict)
    corrections, errors = set[tuple[str, str]](), set[tuple[str, str]]()  # Sessions and times.
    for id, session, at in store.deliveries.relapses():
        relapses[id][session] = at
        learning = store.learnings.get(id)
        counted = corrections if learning and learning.kind != "pitfall" else errors
        counted.add((session, at))
    failing = []
    for id in list(relapses):
        if fix := store.failures.latest_fix(id):
            if sum(at > fix.at for at in relapses[id].values()) >= GIVE_UP_AFTER:
                failing.append(id)
            for pitfall in store.learnings.seen_on(fix.fix_line):
                relapses[pitfall.id] |= relapses[id]
    with store.db.transaction():
        for id, times in relapses.items():
            if learning := store.learnings.get(id):
                # Relapses from before a person reworded the learning no longer count.
                by_hand = [step for step in store.learnings.history(id) if step.is_by_hand]
                reworded = max((step.at for step in by_hand if step.verb == "reworded"), default="")
                learning.relapses = sum(at > reworded for at in times.values())
                store.learnings.save(learning)
        store.state.outcomes = {"corrections_repeated": len(corrections), "errors_recurred": len(errors)}
        store.state.failing_fixes = failing
