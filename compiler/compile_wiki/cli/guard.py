"""`guard add`, `list`, `set` and `remove`."""

from typing import Annotated, Any

import typer

from compile_wiki.actions import guards
from compile_wiki.actions.projects import current_project
from compile_wiki.agents import by_agent, hooks
from compile_wiki.cli import suggest
from compile_wiki.cli.options import JsonOption, ProjectOption
from compile_wiki.cli.terminal import count, say, say_json, warn
from compile_wiki.core.errors import UsageError
from compile_wiki.core.project import Project

MODES = "watch counts, remind refuses once in a session, ask asks you, and deny refuses."
GuardArgument = Annotated[
    str, typer.Argument(metavar="ID", help="A guard's id, or a learning's for all of its guards.")
]

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


@app.command("add", help="Put a guard on a rule. No model is asked.")
def add(
    words: Annotated[list[str], typer.Argument(metavar="TEXT", help="The rule, or a learning's id.")],
    command: Annotated[
        str, typer.Option(metavar="CMD", help='A command to stop, as typed: "git push --force".')
    ] = "",
    without: Annotated[
        list[str] | None, typer.Option(metavar="FLAG", help="Let CMD pass if it has this flag. Repeatable.")
    ] = None,
    path: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GLOB", help="Files not to change, or where --content or --before applies. Repeatable."
        ),
    ] = None,
    content: Annotated[
        str, typer.Option(metavar="PATTERN", help="A regular expression for text not to add.")
    ] = "",
    before: Annotated[
        str, typer.Option(metavar="WHEN", help="commit, push or stop. CMD must then have passed first.")
    ] = "",
    branch: Annotated[
        str, typer.Option(metavar="NAME", help="Stop CMD, or a change to GLOB, only on this branch.")
    ] = "",
    mode: Annotated[str, typer.Option("--mode", metavar="MODE", help=f"{MODES} Default: remind.")] = "remind",
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    chosen = {"before": before, "content": content, "command": command, "path": path}
    kind = next((kind for kind, value in chosen.items() if value), None)
    if not kind:
        raise UsageError("Say what to guard against, with --command, --path or --content.")
    fields = {
        "kind": kind,
        "mode": mode,
        "command": command,
        "without": without,
        "paths": path,
        "pattern": content,
        "before": before,
        "branch": branch,
    }
    project = current_project(folder)
    id = guards.add(project, " ".join(words), fields, by_agent())
    (row,) = [row for row in guards.listed(project) if row["id"] == id and row["active"]]
    if as_json:
        say_json(row)
    else:
        say_guard(row)
    _warn_if_idle(project)


@app.command("list", help="List the guards, and how often each has fired.")
def list_guards(folder: ProjectOption = None, as_json: JsonOption = False) -> None:
    project = current_project(folder)
    _show(project, guards.listed(project), as_json)


@app.command("set", help="Change what a guard does when it fires.")
def set_mode(
    id: GuardArgument,
    mode: Annotated[str, typer.Argument(metavar="MODE", help=MODES)],
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    project = current_project(folder)
    ids = guards.set_mode(project, id, mode, by_agent())
    _show(project, [row for row in guards.listed(project) if row["id"] in ids], as_json)


@app.command("remove", help="Remove a guard. Its rule stays.")
def remove(id: GuardArgument, folder: ProjectOption = None, as_json: JsonOption = False) -> None:
    rows = guards.remove(current_project(folder), id, by_agent())
    if as_json:
        say_json(rows)
        return
    for row in rows:
        say(f"Removed the guard on {row['fires_on']}. The rule {row['learning']} stays.")


app.command("suggest", help="Have a model draft guards for your rules, and replay them.")(suggest.suggest)
app.command("test", help="Try a command or an edit on the guards, or else replay the history.")(suggest.test)


def say_guard(row: dict[str, Any]) -> None:
    state = f"fired {count(row['fired'], 'time')}" if row["active"] else "stopped, as its rule is not active"
    say(f"{row['id']}  {row['mode']}: {row['fires_on']} ({state})", bold=row["active"])
    say(f"  for {row['learning']}: {row['statement']}")


def _show(project: Project, rows: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        say_json(rows)
    elif not rows:
        say("No guards yet. `compile-wiki guard add` makes one.")
    else:
        for row in rows:
            say_guard(row)
    if rows:
        _warn_if_idle(project)


def _warn_if_idle(project: Project) -> None:
    if project.settings.paused:
        warn("The project is paused, so no guard fires until `compile-wiki resume`.")
    elif not project.is_on:
        warn("The project is off, so no guard fires until `compile-wiki init`.")
    elif problem := hooks.problem(project.home, with_guards=True):
        warn(f"No guard fires yet. {problem}")
    else:
        for approval in hooks.awaited_approvals(project):
            warn(approval)
