"""`guard suggest` and `guard test`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from compile_wiki.actions import guards
from compile_wiki.actions import suggest as suggesting
from compile_wiki.actions.cost import Estimate
from compile_wiki.actions.projects import current_project
from compile_wiki.actions.query import reading
from compile_wiki.agents import by_agent
from compile_wiki.cli.cost import describe_price, describe_usage, may_spend
from compile_wiki.cli.options import JsonOption, ProjectOption
from compile_wiki.cli.terminal import choose, count, is_terminal, say, say_json
from compile_wiki.core.errors import UsageError
from compile_wiki.core.guard import MODES, describe
from compile_wiki.core.learning import looks_like_id
from compile_wiki.core.project import Project
from compile_wiki.core.text.lines import clip, one_line
from compile_wiki.hook import Json
from compile_wiki.hook.guards.match import ToolCall, breach
from compile_wiki.hook.identity import branch_of
from compile_wiki.suggest.drafts import Suggestion
from compile_wiki.suggest.history import Firing, History

SHOWN_FIRINGS, SHOWN_OF_ONE_GUARD = 3, 20
QUESTION = "Turn it on to [w]atch, [r]emind, [a]sk or [d]eny; or [s]kip, [q]uit"
OPTIONS = {
    "command": "--command",
    "without": "--without",
    "paths": "--path",
    "pattern": "--content",
    "before": "--before",
    "branch": "--branch",
}


def suggest(
    folder: ProjectOption = None,
    as_json: JsonOption = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Accept the cost. It turns no guard on.")] = False,
) -> None:
    def may_send(cost: Estimate) -> bool:
        told = f"Drafting takes {count(cost.calls, 'call')} to {cost.model}, at {describe_price(cost)}."
        return may_spend(cost, told, yes, announce=cost.calls > 0)

    project = current_project(folder)
    result = suggesting.suggest(project, may_send)
    if not result:
        raise typer.Exit(1)
    rows = [_suggestion_json(one, result.history, folder) for one in result.drafts]
    kept, dropped = [row for row in rows if not row["dropped"]], [row for row in rows if row["dropped"]]
    if as_json:
        spent = {"calls": result.usage.calls, "cost_usd": round(result.usage.cost, 6)}
        error = str(result.error) if result.error else None
        say_json({"suggestions": kept, "dropped": dropped, "rules": result.rules, **spent, "error": error})
    else:
        for row in dropped:
            say(f"Dropped for {row['learning']}, as {row['dropped']}: {row['fires_on']}", dim=True)
        say(f"{count(len(kept), 'guard')} to suggest for {count(result.rules, 'rule')}.")
        _say_extent(result.history)
        if result.usage.calls:
            say(f"Spent {describe_usage(result.usage)}.")
        _walk(project, kept)
    if result.error:
        raise result.error


def test(
    subject: Annotated[
        str, typer.Argument(metavar="[ID]", help="Only this guard, or this learning's. Other text is a CMD.")
    ] = "",
    command: Annotated[str, typer.Option(metavar="CMD", help="A command to try. It is not run.")] = "",
    path: Annotated[str, typer.Option(metavar="FILE", help="A file to try an edit of.")] = "",
    content: Annotated[str, typer.Option(metavar="TEXT", help="With --path: what the edit adds.")] = "",
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    project = current_project(folder)
    if subject and not (command or path or looks_like_id(subject)):
        subject, command = "", subject
    if (command and path) or (content and not path):
        raise UsageError("Give either --command CMD, or --path FILE with an optional --content TEXT.")
    if subject:
        rows = guards.named(project, subject)
    else:
        rows = [row for row in guards.listed(project) if row["active"]]
    history = None
    if command or path:
        cwd = (folder or Path.cwd()).resolve()
        writes = [(str(cwd / path), "", content)] if path else []
        call = ToolCall(command, str(cwd), writes, branch_of=branch_of)
        rows = [row | {"match": breach(row, call, str(project.worktree or project.root))} for row in rows]
    elif rows:
        with reading(project) as store:
            history = suggesting.history_of(project, store)
            for row in rows:
                firings = history.replay(row, suggesting.quotes_of(store, row["learning"]))
                row |= _replay_json(row, firings, history)
    if as_json:
        say_json(rows)
        return
    if not rows:
        say("No guards yet. `compile-wiki guard add` makes one, and `guard suggest` drafts some.")
    if history:
        _say_extent(history)
    for row in rows:
        say(f"{row['id']}  {row['mode']}: {row['fires_on']}", bold=True)
        if history:
            _say_replay(row, SHOWN_OF_ONE_GUARD if subject else SHOWN_FIRINGS)
        else:
            say(f"  {_verdict(row, is_edit=bool(path))}", fg="yellow" if row["match"] else None)


def _verdict(row: Json, is_edit: bool) -> str:
    if match := one_line(row["match"]):
        if row["kind"] == "before":
            return f"Matches `{match}`, if `{row['command']}` has not passed since the last change."
        return f"Matches `{match}`. The rule: {row['statement']}"
    branch = " on that branch" if "branch" in row else ""
    if row["kind"] == "command":
        return f"No match: nothing in it runs that command with those flags{branch}."
    if row["kind"] == "path":
        return f"No match: it changes none of those files{branch}."
    if row["kind"] == "content":
        hint = "" if is_edit else " Try an edit with --path FILE --content TEXT."
        return f"No match: it adds no such text to a guarded file.{hint}"
    moment = "the end of a turn" if row["before"] == "stop" else f"`git {row['before']}`"
    return f"No match: it fires only on {moment}, after a change that the command has not passed on."


def _suggestion_json(one: Suggestion, history: History, folder: Path | None) -> Json:
    words = ["compile-wiki", "guard", "add", one.rule.id]
    if folder:
        words += ["--project", str(folder)]
    for name, option in OPTIONS.items():
        value = one.guard.get(name, [])
        texts = value if isinstance(value, list) else [value]
        for text in texts:
            words += [f"{option}={text}"] if text.startswith("-") else [option, text]
    # A draft that was dropped may lack a field.
    whole = {"command": "", "pattern": "", "before": "stop"} | one.guard
    return {
        "learning": one.rule.id,
        "statement": one.rule.statement,
        "guard": one.guard,
        "fires_on": describe(whole),
        "add": None if one.dropped else shlex.join(words),
        "dropped": one.dropped,
        **_replay_json(one.guard, one.firings, history),
    }


def _replay_json(guard: Json, firings: list[Firing], history: History) -> Json:
    return {
        "would_have_fired": len(firings),
        "sessions": len({firing.act.session for firing in firings}),
        "corrected": sum(bool(firing.correction) for firing in firings),
        "firings": [
            {
                "at": firing.act.at,
                "session": firing.act.session,
                "on": history.describe(guard, firing),
                "correction": history.redact(firing.correction.quote) if firing.correction else None,
            }
            for firing in firings
        ],
    }


def _say_extent(history: History) -> None:
    sessions = count(len(history.sessions), "session")
    say(f"The history has {count(history.calls, 'tool call')} that ran or edited something, in {sessions}.")


def _say_replay(row: Json, most: int) -> None:
    """The latest firings, and of them first those that the user corrected."""
    if not row["firings"]:
        say("  It would never have fired.")
        return
    times, sessions = count(row["would_have_fired"], "time"), count(row["sessions"], "session")
    say(f"  It would have fired {times} in {sessions}. A correction followed {row['corrected']:,} of them.")
    ranked: list[dict[str, Any]] = sorted(row["firings"], key=lambda one: bool(one["correction"]))
    for firing in sorted(ranked[-most:], key=lambda one: one["at"]):
        say(f"  {firing['at'][:10]}  {firing['on']}")
        if firing["correction"]:
            say(f'              then you said: "{clip(one_line(firing["correction"]), 160)}"', fg="yellow")


def _walk(project: Project, rows: list[Json]) -> None:
    is_asking = is_terminal() and not by_agent()
    for row in rows:
        say(f"\n{row['learning']}  {row['statement']}", bold=True)
        say(f"  Guard against {row['fires_on']}")
        _say_replay(row, SHOWN_FIRINGS)
        if not is_asking:
            say(f"  To turn it on: {row['add']}")
            continue
        answer = choose(QUESTION, (*MODES, "skip", "quit"))
        if answer == "quit":
            return
        if answer != "skip":
            id = guards.add(project, row["learning"], row["guard"] | {"mode": answer}, by_agent())
            say(f"Added as {id}.", fg="green")
