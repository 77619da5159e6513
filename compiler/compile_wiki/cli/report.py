"""`report`."""

from pathlib import Path
from typing import Annotated

import typer

from compile_wiki.actions.projects import current_project
from compile_wiki.cli.options import JsonOption, ProjectOption
from compile_wiki.cli.terminal import say, say_json
from compile_wiki.core.files import make_private
from compile_wiki.core.project import Project
from compile_wiki.report import contents, document


def report(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Where to write it. Default: beside the store."),
    ] = None,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    path, totals = write_report(current_project(folder), output)
    if as_json:
        say_json({"path": str(path), **totals})
    else:
        say(str(path))
        say("Open it in a browser. It quotes your sessions, so read it before you share it.", err=True)


def write_report(project: Project, path: Path | None) -> tuple[Path, dict[str, int]]:
    gathered = contents.gather(project)
    path = path.expanduser().absolute() if path else make_private(project.folder) / document.FILE
    document.write(path, gathered)
    return path, gathered["totals"]
