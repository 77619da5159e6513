"""`run`."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from compile_wiki.actions import compile
from compile_wiki.actions.cost import Estimate
from compile_wiki.actions.projects import current_project
from compile_wiki.cli.cost import describe_price, describe_usage, may_spend
from compile_wiki.cli.options import JsonOption, ModelOption, ProjectOption, ProviderOption, YesOption
from compile_wiki.cli.terminal import count, progress_bar, say, say_json, warn
from compile_wiki.core.errors import UsageError
from compile_wiki.core.project import Project
from compile_wiki.core.text.dates import timestamp
from compile_wiki.core.text.lines import clip
from compile_wiki.hook.events.session_start import mark_looked
from compile_wiki.pipeline.work import Work
from compile_wiki.reconcile.result import Result

SHOWN_STEPS = 25
SHOWN_CHARS = 160


def run(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...", help="Transcripts or folders. Default: the project's unread ones."
        ),
    ] = None,
    provider: ProviderOption = None,
    model: ModelOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the cost. Send and save nothing.")] = False,
    show_requests: Annotated[
        bool, typer.Option("--show-requests", help="A dry run that prints exactly what would be sent.")
    ] = False,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Skip sessions that ended earlier, and older commits.")
    ] = None,
    redo: Annotated[bool, typer.Option("--redo", help="Extract again, keeping what people decided.")] = False,
    commits: Annotated[
        bool, typer.Option("--commits", help="Also read the project's commit messages.")
    ] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
    yes: YesOption = False,
) -> None:
    project = current_project(folder, provider=provider, model=model)
    if commits:
        project = replace(project, settings=replace(project.settings, commits=True))
    work = compile.find_work(project, paths or [], redo, _date(since) if since else "")
    if dry_run or show_requests:
        _dry_run(project, work, show_requests, as_json)
        return
    if work.transcripts and project.settings.provider != "offline" and (commits or not yes):
        cost = compile.estimate(project, work)
        if not may_spend(cost, describe_estimate(work, cost), yes, announce=cost.commits() > 0):
            return
    compile_and_report(project, work, as_json)


def _date(text: str) -> str:
    try:
        return timestamp(datetime.fromisoformat(text).astimezone())
    except (ValueError, OverflowError):
        raise UsageError(f"--since {text!r} is not a date. Write it as 2026-03-01.") from None


def _describe_input(transcripts: int, commits: int) -> str:
    if not commits:
        return count(transcripts, "transcript")
    messages = count(commits, "commit message")
    return f"{count(transcripts, 'transcript')} and {messages}" if transcripts else messages


def describe_estimate(work: Work, cost: Estimate) -> str:
    transcripts = _describe_input(work.count_transcripts(), cost.commits())
    if not cost.calls:
        return f"{transcripts} to compile with {cost.model}. Nothing would be sent, at a cost of $0."
    return (
        f"{transcripts} would take {count(cost.calls, 'call')} to {cost.model}: about "
        f"{cost.input_tokens():,} input tokens and, with judging and reflection, {describe_price(cost)}."
    )


def _dry_run(project: Project, work: Work, show_requests: bool, as_json: bool) -> None:
    cost = compile.estimate(project, work)
    for notice in work.notices:
        warn(notice)
    if as_json:
        fields: dict[str, Any] = {
            "transcripts": work.count_transcripts(),
            "commits": cost.commits(),
            "model": cost.model,
            "calls": cost.calls,
            "input_tokens": cost.input_tokens(),
            "cost_usd": None if cost.dollars is None else round(cost.dollars, 6),
        }
        if show_requests:
            fields["requests"] = [{"system": one.system, "text": one.text} for one in cost.requests]
        say_json(fields)
        return
    if show_requests:
        for number, request in enumerate(cost.requests, 1):
            say(f"--- Request {number} of {cost.calls} ---", bold=True)
            say(f"{request.system}\n\n{request.text}\n")
    say(describe_estimate(work, cost))
    if cost.calls and not show_requests:
        say("Add --show-requests to see exactly what would be sent.")


def compile_and_report(project: Project, work: Work, as_json: bool = False) -> None:
    result = Result(notices=work.notices)
    if compile.is_needed(project, work):
        with progress_bar() as progress:
            result = compile.run(project, work, progress)
    if as_json:
        say_json(result.to_json())
    else:
        report(project, result)
        if result.steps:
            mark_looked(str(project.folder))
    if result.error:
        raise result.error


def report(project: Project, result: Result) -> None:
    changes = [step for step in result.steps if step.verb != "updated"]
    if not (result.transcripts or result.commits or changes or result.error):
        say("Nothing new to compile.")
    else:
        totals = ", ".join(f"{number} {verb}" for verb, number in result.counts().items())
        nothing = "the work is still queued" if result.error else "nothing new learned"
        say(f"Read {_describe_input(result.transcripts, result.commits)}: {totals or nothing}.", bold=True)
    for step in sorted(changes, key=lambda step: step.verb == "proposed")[:SHOWN_STEPS]:
        say(f"  {step.verb:<10} {step.after.id}  {clip(step.after.text(), SHOWN_CHARS)}")
    if len(changes) > SHOWN_STEPS:
        say(f"  and {len(changes) - SHOWN_STEPS} more")
    for reason, number in result.dropped.items():
        say(f"Dropped {number} because {reason}.")
    if result.unreadable:
        reasons = ", ".join(f"{reason} ({number})" for reason, number in result.unreadable.most_common(5))
        say(f"Could not read {count(result.unreadable.total(), 'line')}: {reasons}.")
    if result.usage.calls or result.usage.cached:
        say(f"Spent {describe_usage(result.usage)}.")
    if changes and all(step.verb == "proposed" for step in changes):
        say("Nothing is on a page until you accept it in `compile-wiki review`.")
    elif changes:
        say(f"The wiki is in {project.wiki}. See `compile-wiki diff` and `compile-wiki review`.")
    for notice in result.notices:
        warn(notice)
