"""`graph`."""

from typing import Annotated

import typer

from compile_wiki.actions.projects import current_project
from compile_wiki.actions.query import reading
from compile_wiki.cli.options import JsonOption, ProjectOption
from compile_wiki.cli.terminal import count, say, say_json
from compile_wiki.search.graph import build

SHOWN_FILES = 15


def graph(
    subject: Annotated[
        str, typer.Argument(metavar="[SUBJECT]", help="A file, a component or an id. Default: the project.")
    ] = "",
    mermaid: Annotated[bool, typer.Option("--mermaid", help="Print a Mermaid flowchart.")] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    project = current_project(folder)
    with reading(project) as store:
        whole = build(store)
    shown = whole.around(project.shortened(subject)) if subject else whole
    if as_json:
        say_json(shown.to_json())
    elif mermaid:
        say(shown.to_mermaid())
    elif subject:
        say(shown.to_text() or f"Nothing is known around {subject}. Try `compile-wiki search`.")
    else:
        files = whole.error_prone()[:SHOWN_FILES]
        say("Most error-prone files:" if files else "No failure has named a file yet.", bold=True)
        for file, errors in files:
            say(f"{errors:>5}  {file}")
        size = f"{count(len(whole.nodes), 'node')} and {count(len(whole.edges), 'edge')}"
        say(f"The graph has {size}. Give a file, a component or a learning's id to see what is around it.")
