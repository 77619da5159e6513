"""`share`."""

from dataclasses import asdict
from typing import Annotated

import typer

from compile_wiki.actions.projects import current_project
from compile_wiki.actions.query import owner_of
from compile_wiki.cli.options import JsonOption, ProjectOption
from compile_wiki.cli.terminal import say, say_json, warn
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.pipeline import publish
from compile_wiki.store import open_store


def share(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID...]", help="Only these, even if they were held back.")
    ] = None,
    claude_md: Annotated[
        bool, typer.Option("--claude-md", help="Also keep a summary in CLAUDE.md or AGENTS.md.")
    ] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    project = current_project(folder)
    project.refuse_if_excluded()
    for id in ids or []:
        if owner_of(project, id).is_profile:
            raise CompileWikiError(
                f"{id} is in your profile, which is never shared. `remember` it here first."
            )
    with open_store(project) as store:
        publish.refresh(project, store)
        report = publish.share(project, store, ids or [], with_block=claude_md)
    if as_json:
        say_json(asdict(report))
        return
    changes = {"Added": report.added, "Updated": report.updated, "Removed": report.removed}
    for verb, paths in changes.items():
        for path in paths:
            say(f"{verb} {path}")
    say("Review the changes and commit them." if any(changes.values()) else "Nothing new to share.")
    if report.held:
        say("Held back. `compile-wiki share ID` sends one anyway:", bold=True)
    for held in report.held:
        say(f"  {held.id}  {held.statement} ({held.reason})")
    for problem in report.problems:
        warn(problem)
