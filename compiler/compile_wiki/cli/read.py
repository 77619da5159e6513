"""`context`, `list`, `show`, `diff`, `graph` and `export`."""

from typing import Annotated

import typer

from compile_wiki.actions.projects import current_project
from compile_wiki.actions.query import all_guards, listed, owner_of, reading, start_context, to_json
from compile_wiki.agents import by_agent
from compile_wiki.cli.options import GlobalOption, IdArgument, JsonOption, ProjectOption
from compile_wiki.cli.terminal import count, say, say_diff, say_json
from compile_wiki.core.guard import describe as describe_guard
from compile_wiki.core.learning import Learning
from compile_wiki.hook.events.session_start import mark_looked
from compile_wiki.search.graph import build
from compile_wiki.store import Store

SHOWN_FILES = 15


def context(folder: ProjectOption = None, as_json: JsonOption = False) -> None:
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


def list_learnings(
    everything: Annotated[bool, typer.Option("--all", help="Include those that are not active.")] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    rows = listed(current_project(folder), everything)
    if as_json:
        say_json(rows)
        return
    topic = None
    for row in sorted(rows, key=lambda row: (row["global"], "" if row["global"] else row["topic"])):
        heading = "(all projects)" if row["global"] else row["topic"]
        if heading != topic:
            topic = heading
            say(topic, bold=True)
        marks = [] if row["status"] == "active" else [row["status"]]
        if row["pinned"]:
            marks.append("pinned")
        if row["trust"] == "assistant":
            marks.append("unconfirmed")
        line = f"  {row['id']}  {row['statement']}"
        say(f"{line} ({', '.join(marks)})" if marks else line)
    if not rows:
        say("No learnings yet. Run `compile-wiki` to compile this project's sessions.")


def describe(learning: Learning, store: Store) -> None:
    say(f"{learning.id}  {learning.statement}", bold=True)
    facts = f"{learning.status} {learning.kind} in {learning.topic}, importance {learning.importance}"
    pinned = ", pinned" if learning.pinned else ""
    say(f"  {facts}, trust {learning.trust}{pinned}")
    if learning.status != "active":
        say("  Not in use: sessions are not told it, and an agent must not act on it.")
    elif learning.stale:
        say("  Not told to sessions: what it names has left the code or changed. See `compile-wiki lint`.")
    details = {"Fix": learning.fix, "Why": learning.why, "Files": ", ".join(learning.files)}
    for label, text in {**details, "Note": learning.note}.items():
        if text:
            say(f"  {label}: {text}")
    for label, id in (("Would replace", learning.replaces), ("Superseded by", learning.superseded_by)):
        if other := store.learnings.get(id):
            say(f"  {label} {other.id} ({other.status}): {other.text()}")
    for other in store.learnings.replaced_by(learning.id):
        say(f"  Replaces {other.id}: {other.text()}")
    for guard in learning.guards:
        say(f"  Guard {guard['id']} ({guard['mode']}): {describe_guard(guard)}")
    if deliveries := store.deliveries.count(learning.id):
        advice = " Try rewording it." if learning.relapses > 1 else ""
        say(f"  Told to {count(deliveries, 'session')}, in vain to {learning.relapses}.{advice}")
    for seen in store.learnings.evidence(learning.id):
        where = "".join(f", {part}" for part in (seen.branch, seen.session[:8], seen.agent) if part)
        say(f'  "{seen.quote}" ({seen.role}, {seen.at[:10]}{where})', dim=True)


def show(id: IdArgument, folder: ProjectOption = None, as_json: JsonOption = False) -> None:
    from compile_wiki.team.changes import only_the_teams  # Late: the others here are quicker without.

    here = current_project(folder)
    project = owner_of(here, id)
    with reading(here) as store:  # A guard of the profile is counted where it fires.
        guards = [row for row in all_guards(here, store) if row["learning"] == id.strip().lower()]
    with reading(project) as store:
        learning = only_the_teams(project, store, id) or store.learnings.require(id)
        history = [
            {"at": step.at, "change": step.verb, "by": step.kind}
            for step in store.learnings.history(learning.id)
        ]
        if as_json:
            say_json({**to_json(learning, project, store), "guards": guards, "history": history})
            return
        describe(learning, store)
    for guard in guards:
        say(f"  Fired {count(guard['fired'], 'time')}: guard {guard['id']}")
    for step in history:
        say(f"  {step['at'][:10]} {step['change']} ({step['by']})", dim=True)


def diff(
    commits: Annotated[int, typer.Option("-n", min=1, help="How many commits to show.")] = 1,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    from compile_wiki.wiki.history import History  # Late: the others here do not run git.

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


def graph(
    subject: Annotated[
        str, typer.Argument(metavar="[SUBJECT]", help="A file, a component or an id. Default: the project.")
    ] = "",
    mermaid: Annotated[bool, typer.Option("--mermaid", help="Print a Mermaid flowchart.")] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    project = current_project(folder)
    with reading(project) as store:
        whole = build(store, project.root)
    shown = whole.around(project.shortened(subject)) if subject else whole
    if as_json:
        say_json(shown.to_json())
    elif mermaid:
        say(shown.to_mermaid())
    elif subject:
        say(shown.to_text() or f"Nothing is known around {subject}. Try `compile-wiki search`.")
    else:
        files = whole.error_prone()[:SHOWN_FILES]
        say("Most error-prone files:" if files else "No failure has named a file yet.", bold=True)
        for file, errors in files:
            say(f"{errors:>5}  {file}")
        size = f"{count(len(whole.nodes), 'node')} and {count(len(whole.edges), 'edge')}"
        say(f"The graph has {size}. Give a file, a component or a learning's id to see what is around it.")


def export(everywhere: GlobalOption = False, folder: ProjectOption = None) -> None:
    from compile_wiki.exchange.export import lines  # Late: it loads the extractor's modules.

    project = current_project(folder)
    project = project.profile() if everywhere else project
    with reading(project) as store:
        for line in lines(project, store):
            print(line)
