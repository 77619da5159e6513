"""`status`."""

import shlex
from typing import Any

from compile_wiki.actions.projects import current_project
from compile_wiki.actions.status import status_of
from compile_wiki.cli.cost import describe_usage
from compile_wiki.cli.options import JsonOption, ProjectOption
from compile_wiki.cli.terminal import count, say, say_json
from compile_wiki.llm.spending import spent_today

MISSED_OFFLINE = (
    "Without a model, only plain instructions and verified fixes are learned. Corrections put as questions "
    "or complaints, and decisions with their reasons, are mostly missed. `compile-wiki init` offers a model."
)


def status(folder: ProjectOption = None, as_json: JsonOption = False) -> None:
    project = current_project(folder)
    settings, spent = project.settings, spent_today(project.home)
    facts = status_of(project, spent)
    if as_json:
        say_json(facts)
        return
    state = facts["state"]
    hint = {"off": "; `compile-wiki init` turns it on", "paused": "; `compile-wiki resume` turns it on"}
    matching = "keywords and embeddings" if facts["embeddings"] else "keywords only; see `doctor --download`"
    rows = {
        "Project": f"{project.root} ({state}{hint.get(state, '')})",
        "Wiki": str(project.wiki),
        "Store": str(project.store_path),
        "Provider": " ".join(filter(None, (settings.provider, settings.model))),
        "Matching": matching,
        "Learnings": f"{facts['learnings']:,} active, {facts['waiting']:,} waiting for review",
        "Queued": count(facts["queued"], "transcript"),
        "Delivered": _outcomes(facts),
        "Today": f"{describe_usage(spent)}; the budget is ${settings.daily_budget_usd:.2f}",
    }
    if facts["guards"]:
        rows["Guards"] = f"{facts['guards']:,}, which fired {count(facts['guards_fired'], 'time')}"
    if facts["synced_at"]:
        rows["Synced"] = f"{facts['synced_at'][:16].replace('T', ' ')} UTC"
    for label, text in rows.items():
        say(f"{label:<10} {text}")
    if settings.provider == "offline":
        say(f"{'Missed':<10} {MISSED_OFFLINE}")
    if facts["corrections_repeated"]:
        say(f"{'Repeated?':<10} `compile-wiki guard suggest` drafts checks that stop the agent in time.")
    for root in facts["maybe_moved_from"]:
        say(f"{'Moved?':<10} If this project was there: compile-wiki init --moved-from {shlex.quote(root)}")
    for problem in facts["problems"]:
        say(f"{'Problem':<10} {problem}", fg="red")


def _outcomes(facts: dict[str, Any]) -> str:
    if not facts["deliveries"]:
        return "nothing yet, so it is too early to tell whether corrections come again"
    return (
        f"{count(facts['deliveries'], 'time')}; after that, you repeated "
        f"{count(facts['corrections_repeated'], 'correction')} and "
        f"{count(facts['errors_recurred'], 'error')} recurred"
    )
