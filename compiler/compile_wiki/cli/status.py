"""`status`."""

import shlex
from typing import TYPE_CHECKING

from compile_wiki.cli.common import JsonOption, ProjectOption, count, current_project, say, say_json
from compile_wiki.cli.compile import describe_usage

if TYPE_CHECKING:
    from compile_wiki.core.project import Project

SHOWN_ROOTS = 3


def status(folder: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Show where things are, what is queued and what needs attention."""
    from compile_wiki.agents.claude_code import hooks
    from compile_wiki.core.project import vanished_roots
    from compile_wiki.delivery.outcomes import take_deliveries
    from compile_wiki.hook.shared import spool
    from compile_wiki.hook.shared.snapshot import Snapshot
    from compile_wiki.index.embeddings import model_folder
    from compile_wiki.llm.ledger import spent_today
    from compile_wiki.store import open_store

    project = current_project(folder)
    settings, spent = project.settings, spent_today(project.home)
    spooled = spool.waiting_for(str(project.home), str(project.root))
    with open_store(project, create=False) as store:
        queued = {job.path for job in store.queue.jobs()} | store.queue.unfinished() | spooled
        active, waiting = store.learnings.count("active"), store.learnings.count_waiting()
        problems = list(store.state.problems.values())
        take_deliveries(project, store)
        totals = {"deliveries": store.deliveries.total(), **store.state.outcomes}
    problems += Snapshot(str(project.team().folder)).data.get("problems", [])
    if project.is_on and (problem := hooks.problem(project.home)):
        problems.append(problem)
    state = _state(project)
    gone = [] if active or waiting else [str(root) for root in vanished_roots(project.home)[:SHOWN_ROOTS]]
    has_model = bool(model_folder(settings.embedding_model))
    if as_json:
        say_json(
            {
                "project": str(project.root),
                "state": state,
                "wiki": str(project.wiki),
                "store": str(project.store_path),
                "provider": settings.provider,
                "embeddings": has_model,
                "queued": len(queued),
                "learnings": active,
                "waiting": waiting,
                "calls_today": spent.calls,
                "spent_today_usd": round(spent.cost, 6),
                **totals,
                "maybe_moved_from": gone,
                "problems": problems,
            }
        )
        return
    hint = {"off": "; `compile-wiki init` turns it on", "paused": "; `compile-wiki resume` turns it on"}
    rows = {
        "Project": f"{project.root} ({state}{hint.get(state, '')})",
        "Wiki": str(project.wiki),
        "Store": str(project.store_path),
        "Provider": " ".join(filter(None, (settings.provider, settings.model))),
        "Matching": "keywords and embeddings" if has_model else "keywords only; see `doctor --download`",
        "Learnings": f"{active:,} active, {waiting:,} waiting for review",
        "Queued": count(len(queued), "transcript"),
        "Delivered": f"{count(totals['deliveries'], 'time')}; after that, you repeated "
        f"{count(totals['corrections_repeated'], 'correction')} and "
        f"{count(totals['errors_recurred'], 'error')} recurred",
        "Today": f"{describe_usage(spent)}; the budget is ${settings.daily_budget_usd:.2f}",
    }
    for label, text in rows.items():
        say(f"{label:<10} {text}")
    for root in gone:
        say(f"{'Moved?':<10} If this project was there: compile-wiki init --moved-from {shlex.quote(root)}")
    for problem in problems:
        say(f"{'Problem':<10} {problem}", fg="red")


def _state(project: "Project") -> str:
    if project.is_excluded:
        return "excluded"
    return "paused" if project.settings.paused else "on" if project.is_on else "off"
