"""`context`, `list`, `show` and `diff`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from compile_wiki.cli.common import (
    IdArgument,
    JsonOption,
    ProjectOption,
    by_agent,
    count,
    current_project,
    owner_of,
    reading,
    say,
    say_diff,
    say_json,
)

if TYPE_CHECKING:
    from compile_wiki.core.learning import Learning
    from compile_wiki.core.project import Project
    from compile_wiki.store import Store

PUBLIC_FIELDS = (
    *("id", "kind", "statement", "why", "fix", "topic", "files", "relations", "importance", "trust"),
    *("status", "stale", "pinned", "note", "replaces", "superseded_by", "prompt_version", "model"),
)


def to_json(learning: "Learning", project: "Project", store: "Store") -> dict[str, Any]:
    evidence = [
        {
            "quote": seen.quote,
            "role": seen.role,
            "session": seen.session,
            "branch": seen.branch,
            "at": seen.at,
        }
        for seen in store.learnings.evidence(learning.id)
    ]
    return {name: getattr(learning, name) for name in PUBLIC_FIELDS} | {
        "global": project.is_profile,
        "score": round(learning.score(store.today()), 4),
        "deliveries": store.deliveries.count(learning.id),
        "relapses": learning.relapses,
        "evidence": evidence,
    }


def start_context(project: "Project") -> str:
    from compile_wiki.hook.events.session_start import HEADING, snapshots, start_entries
    from compile_wiki.hook.shared.snapshot import wrap

    home, root = str(project.home), str(project.root)
    entries = start_entries(
        home, root, str(project.checkout), vars(project.settings), *snapshots(home, root), {}
    )
    return wrap(HEADING, entries) if entries else ""


def context(folder: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Print what a new session is told."""
    project = current_project(folder)
    with reading(project.profile()), reading(project):
        text = start_context(project)
    if project.settings.paused:
        say("The project is paused, so sessions are told nothing until `compile-wiki resume`.", err=True)
    if as_json:
        say_json({"context": text})
    elif text:
        say(text)
    else:
        say("Nothing yet. Run `compile-wiki`, or add a rule with `compile-wiki remember`.", err=True)


def listed(project: "Project", everything: bool) -> list[dict[str, Any]]:
    rows = []
    for owner in (project, project.profile()):
        with reading(owner) as store:
            learnings = store.learnings.all() if everything else store.learnings.all("active")
            # A wording that was replaced is part of its entry's history, and no learning of its own.
            rows += [to_json(one, owner, store) for one in learnings if one.origin != "wording"]
    return rows


def list_learnings(
    everything: Annotated[bool, typer.Option("--all", help="Include those that are not active.")] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the learnings, by topic."""
    rows = listed(current_project(folder), everything)
    if as_json:
        say_json(rows)
        return
    topic = None
    for row in sorted(rows, key=lambda row: (row["global"], "" if row["global"] else row["topic"])):
        if topic != (topic := "(all projects)" if row["global"] else row["topic"]):
            say(topic, bold=True)
        marks = [row["status"]] * (row["status"] != "active") + ["pinned"] * row["pinned"]
        marks += ["unconfirmed"] * (row["trust"] == "assistant")
        say(f"  {row['id']}  {row['statement']}" + f" ({', '.join(marks)})" * bool(marks))
    if not rows:
        say("No learnings yet. Run `compile-wiki` to compile this project's sessions.")


def describe(learning: "Learning", store: "Store") -> None:
    say(f"{learning.id}  {learning.statement}", bold=True)
    facts = f"{learning.status} {learning.kind} in {learning.topic}, importance {learning.importance}"
    say(f"  {facts}, trust {learning.trust}" + ", pinned" * learning.pinned)
    if learning.stale and learning.status == "active":
        say("  Not told to sessions: what it names is gone from the code. See `compile-wiki lint`.")
    details = {"Fix": learning.fix, "Why": learning.why, "Files": ", ".join(learning.files)}
    for label, text in {**details, "Note": learning.note}.items():
        if text:
            say(f"  {label}: {text}")
    for label, id in (("Would replace", learning.replaces), ("Superseded by", learning.superseded_by)):
        if other := store.learnings.get(id):
            say(f"  {label} {other.id}: {other.text()}")
    for other in store.learnings.replaced_by(learning.id):
        say(f"  Replaces {other.id}: {other.text()}")
    if deliveries := store.deliveries.count(learning.id):
        cure = " Try rewording it." * (learning.relapses > 1)
        say(f"  Told to {count(deliveries, 'session')}, in vain to {learning.relapses}.{cure}")
    for seen in store.learnings.evidence(learning.id):
        where = "".join(f", {part}" for part in (seen.branch, seen.session[:8]) if part)
        say(f'  "{seen.quote}" ({seen.role}, {seen.at[:10]}{where})', dim=True)


def show(id: IdArgument, folder: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Show one learning with its evidence and history."""
    from compile_wiki.team.changes import only_the_teams

    project = owner_of(current_project(folder), id)
    with reading(project) as store:
        learning = only_the_teams(project, store, id) or store.learnings.require(id)
        history = [
            {"at": step.at, "change": step.verb, "by": step.kind}
            for step in store.learnings.history(learning.id)
        ]
        if as_json:
            say_json({**to_json(learning, project, store), "history": history})
            return
        describe(learning, store)
    for step in history:
        say(f"  {step['at'][:10]} {step['change']} ({step['by']})", dim=True)


def diff(
    commits: Annotated[int, typer.Option("-n", min=1, help="How many commits to show.")] = 1,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the latest change to the wiki."""
    from compile_wiki.hook.events.session_start import mark_looked
    from compile_wiki.wiki.history import History

    project = current_project(folder)
    with reading(project):
        history = History(project)
        text = history.show(commits) if history.head() else ""
    if as_json:
        say_json({"diff": text})
    elif text:
        say_diff(text)
        if not by_agent():
            mark_looked(str(project.folder))
    else:
        say("The wiki has no history yet. Run `compile-wiki`.")
