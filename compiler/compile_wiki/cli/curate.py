"""`remember`, `forget`, `restore`, `pin` and `undo`."""

from pathlib import Path
from typing import Annotated

import typer

from compile_wiki.actions import curate
from compile_wiki.actions.erase import learning as erase_learning
from compile_wiki.actions.erase import secrets as erase_secrets
from compile_wiki.actions.projects import current_project
from compile_wiki.actions.query import owner_of, reading
from compile_wiki.agents import by_agent
from compile_wiki.cli.options import IdArgument, JsonOption, ProjectOption, YesOption
from compile_wiki.cli.remember import remember as remember_quickly
from compile_wiki.cli.remember import report_change
from compile_wiki.cli.terminal import confirm, count, say, say_json, warn
from compile_wiki.core.errors import UsageError
from compile_wiki.core.project import Project
from compile_wiki.core.sync_status import SyncStatus
from compile_wiki.reconcile.result import Result
from compile_wiki.team import claude_md

STILL_ON_REMOTE = (
    "The sync remote holds the text until each machine that wrote it has purged it and synced. "
    "Its host may keep old commits even then."
)


def remember(
    words: Annotated[list[str], typer.Argument(metavar="TEXT", help="One statement that stands alone.")],
    everywhere: Annotated[
        bool, typer.Option("--global", help="For who you are and how you work, in every project.")
    ] = False,
    kind: Annotated[str, typer.Option(help="Such as decision or fact. Default: convention.")] = "",
    topic: Annotated[str, typer.Option(help="Its page. Default: that of the closest learning.")] = "",
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    remember_quickly(words, everywhere, kind, topic, folder, as_json)


def forget(
    id: IdArgument,
    purge: Annotated[
        bool,
        typer.Option(
            "--purge",
            help="Erase it for good, also from the wiki's history. The ID `secrets` erases all secrets.",
        ),
    ] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
    yes: YesOption = False,
) -> None:
    if purge and id == erase_secrets.ALL_SECRETS:
        _purge_secrets(current_project(folder), as_json, yes)
        return
    project = curate.owner_for_change(current_project(folder), id, by_agent())
    if purge:
        _purge(project, id, as_json, yes)
        return
    learning = curate.forget(project, id, by_agent())
    report_change(project, id, "Forgot", as_json)
    if learning.status == "retired":
        if learning.guards:
            warn(f"Its guards have stopped too. `compile-wiki restore {learning.id}` brings them back.")
        for path in claude_md.still_saying(project.checkout, learning):
            warn(f"{path} still says it. Run `compile-wiki share --claude-md`.")


def _purge(project: Project, id: str, as_json: bool, yes: bool) -> None:
    curate.require_a_person("purge", by_agent())
    with reading(project) as store:
        learning = store.learnings.require(id)
    if not confirm(f"Erase {learning.id} for good? This rewrites the wiki's git history.", yes):
        return
    _finish_purge(project, learning.id, erase_learning.purge(project, learning.id), as_json)


def _purge_secrets(project: Project, as_json: bool, yes: bool) -> None:
    curate.require_a_person("purge", by_agent())
    if confirm("Redact every stored secret for good? This rewrites the wiki's git history.", yes):
        _finish_purge(project, erase_secrets.ALL_SECRETS, erase_secrets.purge(project), as_json)


def _finish_purge(project: Project, erased: str, others: list[Path], as_json: bool) -> None:
    if SyncStatus.read(project.home).remote:
        from compile_wiki.sync.run import follow_purge  # Late: it loads pydantic.

        follow_purge(project, of_secrets=erased == erase_secrets.ALL_SECRETS)
        say(STILL_ON_REMOTE, err=True)
    if as_json:
        say_json({"erased": erased, "still_in": list(map(str, others))})
        return
    say(f"Erased {erased}. Your agents' own transcripts are not ours to change.")
    for path in others:
        warn(f"The text still stands in {path}. Remove it there yourself.")


def restore(
    id: IdArgument,
    more: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    if more and as_json:
        raise UsageError("With --json, restore one id at a time.")
    project = current_project(folder)
    owners = {each: owner_of(project, each) for each in (id, *(more or []))}
    # An unknown id counts as the project's. That comes first, so a mistyped id leaves nothing half done.
    for owner in (project, project.profile()):
        if ids := [each for each in owners if owners[each] == owner]:
            curate.restore(owner, ids, by_agent())
    for each, owner in owners.items():
        report_change(owner, each, "Restored", as_json)


def pin(
    id: IdArgument,
    off: Annotated[bool, typer.Option("--off", help="Unpin it.")] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    project = curate.owner_for_change(current_project(folder), id, by_agent())
    curate.pin(project, id, not off, by_agent())
    report_change(project, id, "Unpinned" if off else "Pinned", as_json)


def undo(folder: ProjectOption = None, as_json: JsonOption = False) -> None:
    from compile_wiki.exchange.archive import put_back  # Late: it loads the readers of memory files.

    curate.require_a_person("undo", by_agent())
    project = current_project(folder)
    steps, kept = curate.undo(project)
    with reading(project) as store:
        returned = put_back(store, {step.after.id for step in steps})
    if as_json:
        say_json({"changes": Result(steps=steps).to_json()["changes"], "kept": [one.id for one in kept]})
        return
    say("Undone:" if steps else "Nothing was undone.", bold=True)
    for step in steps:
        say(f"  {step.verb:<10} {step.after.id}  {step.after.statement}")
    for learning in kept:
        say(f"Kept {learning.id}, which was changed by hand since: {learning.statement}")
    gone = [s.after.id for s in steps if s.verb == "retired" and s.before and s.before.status == "active"]
    if returned:
        say(f"Put {count(returned, 'archived original')} back.")
    elif gone:
        say(f"To have them again: compile-wiki restore {' '.join(gone)}")
