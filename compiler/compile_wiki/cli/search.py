"""`search`, and `mine`, which gives it more to search."""

from pathlib import Path
from typing import Annotated

import typer

from compile_wiki.actions import search as search_action
from compile_wiki.actions.projects import current_project
from compile_wiki.actions.query import take_in_edits
from compile_wiki.actions.search import Filters, Result
from compile_wiki.agents import by_agent
from compile_wiki.cli.options import JsonOption, ProjectOption
from compile_wiki.cli.terminal import count, progress_bar, say, say_json, short_path, warn
from compile_wiki.core.errors import UsageError
from compile_wiki.search.query import Query

SHOWN_CHARS = 240
SHOWN_PATHS = 3


def search(
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="Words, a question, a name or an id.")],
    limit: Annotated[int, typer.Option("-k", min=1, metavar="N", help="The most results to show.")] = 10,
    keyword: Annotated[bool, typer.Option("--keyword", help="Match words only. It starts faster.")] = False,
    rerank: Annotated[bool, typer.Option("--rerank", help="Have your provider order the results.")] = False,
    kind: Annotated[str, typer.Option(metavar="K", help="Only learnings of this kind.")] = "",
    topic: Annotated[str, typer.Option(metavar="T", help="Only learnings on this topic.")] = "",
    file: Annotated[str, typer.Option(metavar="PATH", help="Only what concerns this file or folder.")] = "",
    importance: Annotated[
        int | None, typer.Option(min=1, max=5, metavar="N", help="Only learnings at least this important.")
    ] = None,
    all_projects: Annotated[bool, typer.Option("--all-projects", help="Search other projects too.")] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    text = " ".join(query)
    if not text.strip():
        raise UsageError("The query is empty. Say what to look for, or use `compile-wiki list`.")
    filters = Filters(kind.lower(), topic, file, importance or 0)
    project = current_project(folder)
    take_in_edits(project)
    found = search_action.search(
        project,
        text,
        limit=limit,
        filters=filters,
        keyword=keyword,
        rerank=rerank,
        all_projects=all_projects,
        with_waiting=not (as_json or by_agent()),  # A script may hand its results to an agent.
    )
    if found.limitation:
        warn(found.limitation)
    if as_json:
        say_json([{"id": r.id, "text": r.text, "score": r.score, "source": r.source} for r in found.results])
        return
    for result in found.results:
        _show(result, text)
    if not found.results:
        say("Nothing matches.")


def _show(result: Result, query: str) -> None:
    if result.type == "passage":
        say(short_path(result.source), bold=True)
        say(f"  {Query(query).excerpt(result.text, SHOWN_CHARS)}")
    elif result.learning and result.learning.status == "proposed":
        say(f"{result.id}  {result.text} (waiting for review)", bold=True)
        say(f"  The agent is not told it. To keep it: compile-wiki review --keep {result.id}", dim=True)
    else:
        mark = " (unconfirmed)" if result.learning and result.learning.trust == "assistant" else ""
        say(f"{result.id}  {result.text}{mark}", bold=True)
        say(f"  {short_path(result.source)}", dim=True)


def mine(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A file, or a folder of documents or code.")],
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    from compile_wiki.search import mine as mining  # Late: `search` is quicker without it.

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
