"""`run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from compile_wiki.cli.common import (
    JsonOption,
    ModelOption,
    ProjectOption,
    ProviderOption,
    YesOption,
    confirm,
    count,
    current_project,
    progress_bar,
    say,
    say_json,
    warn,
)
from compile_wiki.core.errors import UsageError

if TYPE_CHECKING:
    from compile_wiki.core.project import Project
    from compile_wiki.llm.ledger import Usage
    from compile_wiki.pipeline.work import Work
    from compile_wiki.reconcile.result import Result

LARGE_CALLS, LARGE_DOLLARS = 50, 0.25
SHOWN_STEPS = 25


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
        str | None, typer.Option(metavar="DATE", help="Skip sessions that ended earlier.")
    ] = None,
    redo: Annotated[bool, typer.Option("--redo", help="Extract again, keeping what people decided.")] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
    yes: YesOption = False,
) -> None:
    """Compile new transcripts into the wiki."""
    from compile_wiki.pipeline.work import work_for
    from compile_wiki.store import open_store

    project = current_project(folder, provider=provider, model=model)
    project.refuse_if_excluded()
    with open_store(project, create=False) as store:
        work = work_for(project, store, paths or [], redo, _date(since) if since else "")
    if dry_run or show_requests:
        _dry_run(project, work, show_requests, as_json)
        return
    if work.transcripts and project.settings.provider != "offline" and not yes:
        cost = estimate(project, work)
        is_large = cost["calls"] > LARGE_CALLS or (cost["cost_usd"] or 0) > LARGE_DOLLARS
        if is_large and not confirm(f"{describe_estimate(cost)} Go ahead?", yes):
            return
    compile_and_report(project, work, as_json)


def _date(text: str) -> str:
    from datetime import datetime

    from compile_wiki.core.text.dates import timestamp

    try:
        return timestamp(datetime.fromisoformat(text).astimezone())
    except (ValueError, OverflowError):
        raise UsageError(f"--since {text!r} is not a date. Write it as 2026-03-01.") from None


def estimate(project: "Project", work: "Work") -> dict[str, Any]:
    """What extraction would cost. Judging adds to it, by an amount that depends on what is found."""
    from compile_wiki.llm.request import estimate_tokens
    from compile_wiki.pipeline import publish
    from compile_wiki.pipeline.compile import open_models, requests_for
    from compile_wiki.store import open_store

    publish.check_templates(project)
    model, _ = open_models(project)
    with open_store(project, create=False) as store:
        planned = requests_for(project, store, work, model) if model else []
    requests = [request for request in planned if model and not model.is_cached(request)]
    costs = [model.likely_cost(request) for request in requests] if model else []
    return {
        "transcripts": len(work.transcripts),
        "model": model.name if model else "offline",
        "calls": len(requests),
        "input_tokens": sum(estimate_tokens(request.system + request.text) for request in requests),
        "cost_usd": None if None in costs else round(sum(filter(None, costs)), 6),
        "requests": [{"system": request.system, "text": request.text} for request in requests],
    }


def describe_estimate(cost: dict[str, Any]) -> str:
    transcripts = count(cost["transcripts"], "transcript")
    if not cost["calls"]:
        return f"{transcripts} to compile with {cost['model']}. Nothing would be sent, at a cost of $0."
    price = "no known price" if cost["cost_usd"] is None else f"about ${cost['cost_usd']:.4f}"
    return (
        f"{transcripts} would take {count(cost['calls'], 'call')} to {cost['model']}: about "
        f"{cost['input_tokens']:,} input tokens and {price}, plus a little for judging."
    )


def _dry_run(project: "Project", work: "Work", show_requests: bool, as_json: bool) -> None:
    cost = estimate(project, work)
    requests = cost["requests"] if show_requests else cost.pop("requests") and []
    if as_json:
        say_json(cost)
        return
    for number, request in enumerate(requests, 1):
        say(f"--- Request {number} of {len(requests)} ---", bold=True)
        say(f"{request['system']}\n\n{request['text']}\n")
    say(describe_estimate(cost))
    if cost["calls"] and not show_requests:
        say("Add --show-requests to see exactly what would be sent.")


def compile_and_report(project: "Project", work: "Work", as_json: bool = False) -> None:
    from compile_wiki.hook.events.session_start import mark_looked
    from compile_wiki.pipeline.freshness import catch_up, is_idle
    from compile_wiki.reconcile.result import Result
    from compile_wiki.store import open_store
    from compile_wiki.upkeep import staleness

    catch_up(project.profile())
    with open_store(project, create=False) as store:
        has_no_work = is_idle(project, store, work) and not staleness.is_due(project, store)
    result = Result()
    if not has_no_work:
        from compile_wiki.pipeline.compile import compile_project

        with progress_bar() as progress:
            result = compile_project(project, work, progress)
    if as_json:
        say_json(result.to_json())
    else:
        report(project, result)
        if result.steps:
            mark_looked(str(project.folder))
    if result.error:
        raise result.error


def report(project: "Project", result: "Result") -> None:
    changes = [step for step in result.steps if step.verb != "updated"]
    if not result.transcripts and not changes:
        say("Nothing new to compile.")
    else:
        totals = ", ".join(f"{number} {verb}" for verb, number in result.counts().items())
        nothing = "the work is still queued" if result.error else "nothing new learned"
        say(f"Read {count(result.transcripts, 'transcript')}: {totals or nothing}.", bold=True)
    for step in sorted(changes, key=lambda step: step.verb == "proposed")[:SHOWN_STEPS]:
        say(f"  {step.verb:<10} {step.after.id}  {step.after.text()}")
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


def describe_usage(usage: "Usage") -> str:
    tokens = f"{count(usage.calls, 'call')}, {usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
    cached = f"; {usage.cached} answered from the cache" if usage.cached else ""
    return (f"${usage.cost:.4f} on " if usage.cost else "") + tokens + cached
