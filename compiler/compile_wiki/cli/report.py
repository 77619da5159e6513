"""`report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from compile_wiki.cli.common import JsonOption, ProjectOption, current_project, reading, say, say_json

if TYPE_CHECKING:
    from compile_wiki.core.project import Project


def report(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Where to write it. Default: beside the store."),
    ] = None,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the wiki, its evidence, graph and plots as one HTML file."""
    path, totals = write_report(current_project(folder), output)
    if as_json:
        say_json({"path": str(path), **totals})
    else:
        say(str(path))
        say("Open it in a browser. It quotes your sessions, so read it before you share it.", err=True)


def write_report(project: "Project", path: Path | None) -> tuple[Path, dict[str, int]]:
    from compile_wiki.core.files import make_private
    from compile_wiki.report import contents, document

    with reading(project.profile()) as profile, reading(project) as store:
        gathered = contents.gather(project, store, profile)
    path = path.expanduser().absolute() if path else make_private(project.folder) / document.FILE
    document.write(path, gathered)
    return path, gathered["totals"]
