"""`lint`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from compile_wiki.actions.cost import Estimate
from compile_wiki.actions.projects import current_project
from compile_wiki.actions.query import reading
from compile_wiki.cli.cost import describe_price, describe_usage, may_spend
from compile_wiki.cli.options import JsonOption, ProjectOption, YesOption
from compile_wiki.cli.terminal import count, say, say_json, warn
from compile_wiki.core.project import Project
from compile_wiki.core.text.redact import Redactor
from compile_wiki.hook.identity import checkout_of
from compile_wiki.reconcile.result import Result
from compile_wiki.team.folder import read
from compile_wiki.upkeep import findings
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
    project = current_project(folder)
    result, found = Result(), []
    project.refuse_if_excluded()
    # In a team's CI there is no wiki, and nothing may be written.
    if project.store_path.exists() or any(project.wiki.glob("wiki_*.md")):
        if fix:
            result = _fix(project, yes)
        with reading(project) as store:
            found = findings.in_wiki(project, store)
    suggests_fix = not fix and any(finding.type in FIXABLE for finding in found)
    found += _in_team_folder(folder or Path.cwd())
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


def _in_team_folder(folder: Path) -> list[Finding]:
    checkout = Path(checkout_of(str(folder)) or folder)
    team = read(checkout, Redactor())
    return findings.in_team_folder(checkout, team.entries, team.problems)


def _fix(project: Project, yes: bool) -> Result:
    from compile_wiki.actions.tidy import tidy  # Late: only --fix needs the models and the pipeline.

    def may_send(cost: Estimate) -> bool:
        told = f"Upkeep would take {count(cost.calls, 'call')} to {cost.model}, at {describe_price(cost, 2)}."
        return may_spend(cost, told, yes)

    return tidy(project, may_send)


def _report(result: Result, found: list[Finding], suggests_fix: bool) -> None:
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
