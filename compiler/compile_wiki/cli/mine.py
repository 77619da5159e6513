"""`mine`."""

from pathlib import Path
from typing import Annotated

import typer

from compile_wiki.actions.projects import current_project
from compile_wiki.cli.options import JsonOption, ProjectOption
from compile_wiki.cli.terminal import count, progress_bar, say, say_json, short_path, warn
from compile_wiki.search import mine as mining

SHOWN_PATHS = 3


def mine(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A file, or a folder of documents or code.")],
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    with progress_bar() as on_progress:
        report = mining.mine(current_project(folder), path, on_progress)
    if report.limitation:
        warn(report.limitation)
    if as_json:
        say_json({name: value for name, value in vars(report).items() if name != "limitation"})
        return
    say(
        f"Mined {count(report.mined, 'file')} into {count(report.passages, 'passage')}; "
        f"{report.unchanged:,} unchanged, {report.removed:,} removed."
    )
    for reason, paths in sorted(report.skipped.items()):
        shown = ", ".join(map(short_path, paths[:SHOWN_PATHS]))
        more = ", ..." if len(paths) > SHOWN_PATHS else ""
        say(f"Skipped {len(paths):,} ({reason}): {shown}{more}")
