"""`import`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from compile_wiki.actions.cost import Estimate
from compile_wiki.actions.projects import current_project
from compile_wiki.agents import by_agent, hooks
from compile_wiki.cli.cost import describe_price, describe_usage, may_spend
from compile_wiki.cli.options import (
    GlobalOption,
    JsonOption,
    ModelOption,
    ProjectOption,
    ProviderOption,
    YesOption,
)
from compile_wiki.cli.terminal import count, say, say_json
from compile_wiki.core.errors import UsageError
from compile_wiki.core.project import Project
from compile_wiki.exchange import archive as archiving
from compile_wiki.exchange import find
from compile_wiki.exchange.importing import Import
from compile_wiki.exchange.notes import MemoryFile
from compile_wiki.exchange.records import is_export
from compile_wiki.exchange.restore import restore
from compile_wiki.llm.spending import Usage
from compile_wiki.pipeline.compile import open_models, stop_models
from compile_wiki.store import open_store

SHOWN_IDS = 6


def import_memories(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="A memory folder, a CLAUDE.md, memory JSONL or an export.")
    ],
    archive: Annotated[
        bool, typer.Option("--archive", help="Then move the memory files to archive/, and out of MEMORY.md.")
    ] = False,
    everywhere: GlobalOption = False,
    provider: ProviderOption = None,
    model: ModelOption = None,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
    yes: YesOption = False,
) -> None:
    project = current_project(folder, provider=provider, model=model)
    project = project.profile() if everywhere else project
    project.refuse_if_excluded()
    path = path.expanduser().absolute()
    if not path.exists():
        raise UsageError(
            f"There is no {path}. Claude Code keeps this project's memory in {project.memory_folder}."
        )
    if path.is_file() and is_export(path):
        sources, usage = [restore(project, path, by_agent())], Usage()
        if not by_agent():
            hooks.follow_guards(project.home)
    else:
        sources, usage = _compile(project, path, archive, yes)
    _report(project, sources, usage, as_json)


def _compile(project: Project, path: Path, archive: bool, yes: bool) -> tuple[list[MemoryFile], Usage]:
    sources, models = find.memory_files(project, path), open_models(project)
    with open_store(project) as store:
        job = Import(project, store, sources, models, by_agent())
        requests = [
            request for source in job.unread for _, request in job.proposer.requests(source) if request
        ]
        if models[0] and not yes:
            cost = Estimate(models[0], requests)
            told = f"This takes {count(cost.calls, 'call')} to {cost.model}, at {describe_price(cost)}."
            if not may_spend(cost, told, yes):
                raise typer.Exit
        try:
            job.run()
        finally:
            usage = stop_models(*models)
        if archive:
            archiving.archive(project, store, path if path.is_dir() else path.parent, sources)
    return sources, usage


def _report(project: Project, sources: list[MemoryFile], usage: Usage, as_json: bool) -> None:
    imported = list(dict.fromkeys(id for source in sources for id in source.imported))
    with open_store(project, create=False) as store:
        waiting = [id for id in imported if store.learnings.require(id).status == "proposed"]
    if as_json:
        totals = {
            "imported": imported,
            "waiting": waiting,
            "calls": usage.calls,
            "cost_usd": round(usage.cost, 6),
        }
        say_json({"wiki": str(project.wiki), "files": list(map(_as_json, sources)), **totals})
        return
    say(f"Read {count(len(sources), 'file')}: {count(len(imported), 'learning')} imported.", bold=True)
    for source in sources:
        say(f"  {source.name}: {_outcome(source)}")
    if moved := [Path(source.archived) for source in sources if source.archived]:
        say(f"Moved {count(len(moved), 'original')} to {min(moved, key=lambda p: len(p.parts)).parent}.")
    if usage.calls or usage.cached:
        say(f"Spent {describe_usage(usage)}.")
    if waiting:
        say(f"{len(waiting):,} of them wait for `compile-wiki review`.")
    if imported:
        say(f"The wiki is in {project.wiki}. `compile-wiki undo` takes the import back.")


def _as_json(source: MemoryFile) -> dict[str, Any]:
    return {
        "file": source.name,
        "outcome": source.outcome,
        "imported": source.imported,
        "known": source.known,
        "reason": source.skipped if source.outcome == "skipped" else source.remark,
        "archived": source.archived or None,
    }


def _outcome(source: MemoryFile) -> str:
    parts = []
    for label, ids in (("imported as", source.imported), ("already known as", source.known)):
        if ids:
            more = f" and {len(ids) - SHOWN_IDS:,} more" if len(ids) > SHOWN_IDS else ""
            parts.append(f"{label} {', '.join(ids[:SHOWN_IDS])}{more}")
    if not parts:
        parts.append(f"skipped, as {source.skipped}")
    return "; ".join(filter(None, [*parts, source.remark]))
