"""`remember` without Typer, so that it starts quickly. `cli/curate.py` describes its options."""

from pathlib import Path

from compile_wiki.actions import curate
from compile_wiki.actions.projects import current_project
from compile_wiki.actions.query import reading, to_json
from compile_wiki.agents import by_agent
from compile_wiki.cli.terminal import say, say_json
from compile_wiki.core.project import Project


def remember(
    words: list[str],
    everywhere: bool = False,
    kind: str = "",
    topic: str = "",
    folder: Path | None = None,
    as_json: bool = False,
) -> None:
    project = current_project(folder)
    owner = project.profile() if everywhere else project
    learning = curate.remember(owner, " ".join(words), by_agent(), kind, topic)
    report_change(owner, learning.id, "Remembered", as_json)
    if not as_json:
        replaced, similar = curate.similar_to(owner, learning)
        for old in replaced:
            say(f"It replaces {old.id}: {old.statement}")
        for other in similar:
            say(f"It may repeat or reverse {other.id}, which stays: {other.statement}")


def report_change(project: Project, id: str, done: str, as_json: bool) -> None:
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
