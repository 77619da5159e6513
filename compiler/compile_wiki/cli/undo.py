"""`undo`."""

from compile_wiki.actions import curate
from compile_wiki.actions.projects import current_project
from compile_wiki.actions.query import reading
from compile_wiki.agents.claude_code.environment import by_agent
from compile_wiki.cli.options import JsonOption, ProjectOption
from compile_wiki.cli.terminal import count, say, say_json
from compile_wiki.exchange.archive import put_back
from compile_wiki.reconcile.result import Result


def undo(folder: ProjectOption = None, as_json: JsonOption = False) -> None:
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
