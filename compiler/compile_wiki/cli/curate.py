"""`remember`, `forget`, `undo`, `restore` and `pin`."""

from typing import TYPE_CHECKING, Annotated

import typer

from compile_wiki.cli.common import (
    IdArgument,
    JsonOption,
    ProjectOption,
    YesOption,
    by_agent,
    confirm,
    count,
    current_project,
    owner_of,
    reading,
    refuse_agent,
    say,
    say_json,
    warn,
)
from compile_wiki.core.errors import UsageError

if TYPE_CHECKING:
    from compile_wiki.core.learning import Learning
    from compile_wiki.core.project import Project


def _report(project: "Project", id: str, done: str, as_json: bool) -> None:
    from compile_wiki.cli.read import to_json

    with reading(project) as store:
        learning = store.learnings.require(id)
        if as_json:
            say_json(to_json(learning, project, store))
        elif learning.status == "proposed" or (learning.status == "active" and learning.note and by_agent()):
            say(f"{learning.id} waits for a person in `compile-wiki review`: {learning.note}.")
        else:
            say(f"{done} {learning.id}: {learning.statement}")
            if learning.status == "active" and learning.note:
                say(f"See `compile-wiki review`: {learning.note}.")


def _to_decide_on(project: "Project", id: str) -> "Project":
    """The learning's owner. A team entry becomes the user's own first, if it is a person who asks."""
    from compile_wiki.team.changes import adopt

    owner = owner_of(project, id)
    if not by_agent():
        with reading(owner) as store:
            adopt(owner, store, id)
    return owner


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
    """Add a learning in your own words."""
    from compile_wiki.actions import curate

    project = current_project(folder)
    owner = project.profile() if everywhere else project
    learning = curate.remember(owner, " ".join(words), by_agent(), kind, topic)
    _report(owner, learning.id, "Remembered", as_json)
    if not as_json:
        _name_rivals(owner, learning)


def _name_rivals(project: "Project", learning: "Learning") -> None:
    from compile_wiki.reconcile import neighbours, rules

    with reading(project) as store:
        for old in store.learnings.replaced_by(learning.id):
            say(f"It replaces {old.id}: {old.statement}")
        for near in neighbours.find([learning], store, None)[0]:
            if near.learning.status == "active" and rules.judge(learning, near) != "distinct":
                say(f"It may repeat or reverse {near.learning.id}, which stays: {near.learning.statement}")


def forget(
    id: IdArgument,
    purge: Annotated[
        bool, typer.Option("--purge", help="Erase it for good, also from the wiki's history.")
    ] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
    yes: YesOption = False,
) -> None:
    """Retire a learning, so that it is not learned again."""
    from compile_wiki.actions.curate import open_curator

    project = _to_decide_on(current_project(folder), id)
    if purge:
        _purge(project, id, as_json, yes)
        return
    with open_curator(project, by_agent()) as curator:
        curator.forget(curator.learnings.require(id))
    _report(project, id, "Forgot", as_json)


def _purge(project: "Project", id: str, as_json: bool, yes: bool) -> None:
    from compile_wiki.actions.erase.learning import purge

    refuse_agent("purge")
    with reading(project) as store:
        learning = store.learnings.require(id)
    if not confirm(f"Erase {learning.id} for good? This rewrites the wiki's git history.", yes):
        return
    others = purge(project, learning.id)
    if as_json:
        say_json({"erased": learning.id, "still_in": list(map(str, others))})
        return
    say(f"Erased {learning.id}. Claude Code's own transcripts are not ours to change.")
    for path in others:
        warn(f"The text still stands in {path}. Remove it there yourself.")


def undo(folder: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Take back the last compile, import or upkeep pass."""
    from compile_wiki.actions import curate
    from compile_wiki.exchange.archive import put_back
    from compile_wiki.reconcile.result import Result

    refuse_agent("undo")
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
    if returned:
        say(f"Put {count(returned, 'archived original')} back.")
    elif gone := [
        s.after.id for s in steps if s.verb == "retired" and s.before and s.before.status == "active"
    ]:
        say(f"To have them again: compile-wiki restore {' '.join(gone)}")


def restore(
    id: IdArgument,
    more: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make learnings active again."""
    from compile_wiki.actions.curate import open_curator

    if more and as_json:
        raise UsageError("With --json, restore one id at a time.")
    project, ids = owner_of(current_project(folder), id), [id, *(more or [])]
    with open_curator(project, by_agent()) as curator:
        for each in ids:
            curator.restore(curator.learnings.require(each))
    for each in ids:
        _report(project, each, "Restored", as_json)


def pin(
    id: IdArgument,
    off: Annotated[bool, typer.Option("--off", help="Unpin it.")] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Pin a learning. It comes first, never fades, and only you replace it."""
    from compile_wiki.actions.curate import open_curator

    project = _to_decide_on(current_project(folder), id)
    with open_curator(project, by_agent()) as curator:
        curator.pin(curator.learnings.require(id), not off)
    _report(project, id, "Unpinned" if off else "Pinned", as_json)
