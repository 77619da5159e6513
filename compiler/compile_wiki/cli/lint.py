"""`lint`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from compile_wiki.cli.common import (
    JsonOption,
    ProjectOption,
    YesOption,
    confirm,
    count,
    current_project,
    reading,
    say,
    say_json,
    warn,
)
from compile_wiki.cli.compile import LARGE_CALLS, LARGE_DOLLARS, describe_usage

if TYPE_CHECKING:
    from compile_wiki.core.project import Project
    from compile_wiki.llm.provider import ProviderModel
    from compile_wiki.llm.request import Request
    from compile_wiki.reconcile.result import Result
    from compile_wiki.upkeep.findings import Finding

FIXABLE = {"stale", "duplicate", "faded", "oversized"}


def lint(
    fix: Annotated[
        bool, typer.Option("--fix", help="Merge, summarise, move and archive, in one commit.")
    ] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
    yes: YesOption = False,
) -> None:
    """Find what is stale, repeated, contradictory or broken."""
    from compile_wiki.reconcile.result import Result
    from compile_wiki.upkeep import findings, team_folder

    project, result, found = current_project(folder), Result(), []
    project.refuse_if_excluded()
    # In a team's CI there is no wiki, and nothing may be written.
    if project.store_path.exists() or any(project.wiki.glob("wiki_*.md")):
        result = _fix(project, yes) if fix else result
        with reading(project) as store:
            found = findings.in_wiki(project, store)
    suggests_fix = not fix and any(finding.type in FIXABLE for finding in found)
    found += team_folder.findings(folder or Path.cwd())
    if as_json:
        spent = result.to_json()
        told = {name: spent[name] for name in ("changes", "notices", "calls", "cost_usd", "error")}
        say_json({"findings": [asdict(finding) for finding in found], **told})
    else:
        _report(result, found, suggests_fix)
    if result.error:
        raise result.error
    if found:
        raise typer.Exit(1)


def _fix(project: "Project", yes: bool) -> "Result":
    from compile_wiki.actions.tidy import fix
    from compile_wiki.core.logs import logging_to
    from compile_wiki.pipeline.compile import open_models
    from compile_wiki.store import open_store

    _, model = open_models(project)
    try:
        with open_store(project) as store, logging_to(project.home):
            result = fix(project, store, model, lambda asked: bool(model and _may_send(model, asked, yes)))
    finally:
        if model:
            model.stop()
    result.usage = model.usage if model else result.usage
    return result


def _may_send(model: "ProviderModel", requests: list["Request[Any]"], yes: bool) -> bool:
    costs = [model.likely_cost(request) for request in requests if not model.is_cached(request)]
    dollars = sum(filter(None, costs))
    price = "no known price" if None in costs else f"about ${dollars:.2f}"
    question = f"Upkeep would take {count(len(costs), 'call')} to {model.name}, at {price}. Go ahead?"
    return (len(costs) <= LARGE_CALLS and dollars <= LARGE_DOLLARS) or confirm(question, yes)


def _report(result: "Result", found: list["Finding"], suggests_fix: bool) -> None:
    if totals := ", ".join(f"{number} {verb}" for verb, number in result.counts().items()):
        say(f"Tidied: {totals}. See `compile-wiki diff`; `compile-wiki undo` takes it back.", bold=True)
    for step in result.steps:
        if step.verb != "updated":
            reason = f" ({step.after.note})" if step.after.note else ""
            say(f"  {step.verb:<10} {step.after.id}  {step.after.text()}{reason}")
    if result.usage.calls:
        say(f"Spent {describe_usage(result.usage)}.")
    for notice in result.notices:
        warn(notice)
    for finding in found:
        say(f"{finding.place}: {finding.type}: {finding.message}")
    hint = " `compile-wiki lint --fix` mends what it can." if suggests_fix else ""
    say(f"{count(len(found), 'finding')}.{hint}" if found else "No findings.", bold=True)
