"""`review`."""

import sys
from typing import Annotated

import typer

from compile_wiki.actions.projects import current_project
from compile_wiki.actions.query import learning_json, owner_of, reading, to_review
from compile_wiki.agents import by_agent
from compile_wiki.cli.options import JsonOption, ProjectOption
from compile_wiki.cli.read import describe
from compile_wiki.cli.terminal import choose, count, say, say_json
from compile_wiki.core.errors import UsageError
from compile_wiki.core.learning import Learning
from compile_wiki.core.project import Project
from compile_wiki.hook.events.session_start import mark_looked

DONE = {
    "keep": "Kept.",
    "edit": "Reworded.",
    "reject": "Retired.",
    "pin": "Pinned.",
    "global": "Moved to your profile, under a new id.",
}
ANSWERS = (*DONE, "skip", "quit")
QUESTION = "[k]eep [e]dit [r]eject [p]in make [g]lobal [s]kip [q]uit"


def review(
    keep: Annotated[list[str] | None, typer.Option(metavar="ID", help="Accept it.")] = None,
    reject: Annotated[list[str] | None, typer.Option(metavar="ID", help="Retire it.")] = None,
    pin: Annotated[list[str] | None, typer.Option(metavar="ID", help="Accept and pin it.")] = None,
    make_global: Annotated[
        list[str] | None, typer.Option("--global", metavar="ID", help="Move it to your profile.")
    ] = None,
    edit: Annotated[
        tuple[str, str] | None, typer.Option(metavar="ID TEXT", help="Accept it in your own words.")
    ] = None,
    keep_all: Annotated[bool, typer.Option("--keep-all", help="Accept all the rest.")] = False,
    reject_waiting: Annotated[
        bool, typer.Option("--reject-waiting", help="Retire all that is proposed.")
    ] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
    yes: Annotated[bool, typer.Option("--yes", help="With no other decision, as --keep-all.")] = False,
) -> None:
    project = current_project(folder)
    flags = {"keep": keep, "reject": reject, "pin": pin, "global": make_global}
    if edit:
        flags["edit"] = [edit[0]]
    # Every id is checked first, so that a mistyped one leaves nothing half done.
    decisions = [(action, *_find(project, id)) for action, ids in flags.items() for id in ids or []]
    for action, owner, id in decisions:
        _decide(owner, [id], action, edit[1] if edit else "")
    keep_all = keep_all or (yes and not decisions and not reject_waiting)
    for owner in (project, project.profile()):
        if reject_waiting and (ids := [one.id for one in to_review(owner) if one.status == "proposed"]):
            _decide(owner, ids, "reject")
        if keep_all and (ids := [learning.id for learning in to_review(owner)]):
            _decide(owner, ids, "keep")
    pending = [(owner, learning) for owner in (project, project.profile()) for learning in to_review(owner)]
    if as_json:
        say_json([learning_json(owner, learning.id) for owner, learning in pending])
    elif decisions or keep_all or reject_waiting:
        say(f"Done. {count(len(pending), 'learning')} left to review.")
    elif pending:
        _walk(pending)
        if project.folder.exists() and not by_agent():
            mark_looked(str(project.folder))
    else:
        say("Nothing to review.")


def _find(project: Project, id: str) -> tuple[Project, str]:
    owner = owner_of(project, id)
    with reading(owner) as store:
        return owner, store.learnings.require(id).id


def _walk(pending: list[tuple[Project, Learning]]) -> None:
    is_asking = not by_agent()
    for number, (project, learning) in enumerate(pending, 1):
        with reading(project) as store:
            learning = store.learnings.require(learning.id)
            if learning.status not in ("active", "proposed"):
                continue  # An earlier answer has replaced it.
            say(f"\n{number} of {len(pending)}", fg="blue")
            describe(learning, store)
        try:
            action = choose(QUESTION, ANSWERS) if is_asking else "skip"
            if action == "quit":
                return
            text = typer.prompt("Your words", learning.statement) if action == "edit" else ""
        except typer.Abort:
            if sys.stdin.isatty():
                return
            is_asking, action = False, "skip"  # With no input, just list them.
        if action != "skip":
            _decide(project, [learning.id], action, text)
            say(DONE[action], fg="green")


def _decide(project: Project, ids: list[str], action: str, text: str = "") -> None:
    if by_agent():
        raise UsageError("Only a person can review. Run this in a terminal outside the agent.")
    from compile_wiki.actions import curate  # Late: just listing what waits is quicker without it.

    curate.review(project, ids, action, text)
