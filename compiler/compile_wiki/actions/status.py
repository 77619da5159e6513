"""Where a project's things are, what is queued and what needs attention."""

import os
from typing import Any

from compile_wiki.actions.query import guards_in_force
from compile_wiki.agents import hooks
from compile_wiki.core.project import Project, vanished_roots
from compile_wiki.core.sync_status import SyncStatus
from compile_wiki.delivery.outcomes import take_deliveries
from compile_wiki.hook import spool
from compile_wiki.hook.claude_code import Payload
from compile_wiki.hook.shared.snapshot import Snapshot
from compile_wiki.index.embeddings import model_folder
from compile_wiki.llm.spending import Usage
from compile_wiki.store import open_store

SHOWN_ROOTS = 3


def _spooled(home: str, project: str) -> set[str]:
    """The transcripts of one project that are still in the spool."""
    transcripts = set()
    for path in spool.waiting(home):
        try:
            _, root, raw = spool.read(path)
            if root == project and (transcript := Payload(raw).transcript):
                transcripts.add(os.path.realpath(transcript))
        except (OSError, ValueError, TypeError):
            continue  # The worker has just taken it, or it names no transcript.
    return transcripts


def status_of(project: Project, spent: Usage) -> dict[str, Any]:
    """What `status --json` prints. `spent` is today's usage."""
    spooled = _spooled(str(project.home), str(project.root))
    with open_store(project, create=False) as store:
        queued = {job.path for job in store.queue.jobs()} | store.queue.unfinished() | spooled
        active, waiting = store.learnings.count("active"), store.learnings.count_waiting()
        problems = list(store.state.problems.values())
        take_deliveries(project, store)
        totals = {"deliveries": store.deliveries.total(), **store.state.outcomes}
        guards = guards_in_force(project, store)
        totals |= {"guards": len(guards), "guards_fired": sum(row["fired"] for row in guards)}
    problems += Snapshot(str(project.team().folder)).data.get("problems", [])
    if project.is_on and (problem := hooks.problem(project.home, with_guards=_can_refuse(guards))):
        problems.append(problem)
    sync = SyncStatus.read(project.home)
    problems += sync.problems
    gone = [] if active or waiting else [str(root) for root in vanished_roots(project.home)[:SHOWN_ROOTS]]
    return {
        "project": str(project.root),
        "state": _state(project),
        "wiki": str(project.wiki),
        "store": str(project.store_path),
        "provider": project.settings.provider,
        "embeddings": bool(model_folder(project.settings.embedding_model)),
        "queued": len(queued),
        "learnings": active,
        "waiting": waiting,
        "calls_today": spent.calls,
        "spent_today_usd": round(spent.cost, 6),
        **totals,
        "maybe_moved_from": gone,
        "synced_at": sync.synced_at or None,
        "problems": problems,
    }


def _can_refuse(guards: list[dict[str, Any]]) -> bool:
    return any(row["mode"] != "watch" for row in guards)


def _state(project: Project) -> str:
    if project.is_excluded:
        return "excluded"
    if project.settings.paused:
        return "paused"
    return "on" if project.is_on else "off"
