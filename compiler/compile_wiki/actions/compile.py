"""Find a project's unread transcripts, estimate their cost and compile them.

The pipeline is imported late, because `run` usually has nothing to do and must then be quick.
"""

from collections.abc import Callable
from pathlib import Path

from compile_wiki.actions.cost import Estimate
from compile_wiki.core.project import Project
from compile_wiki.pipeline.work import Work, catch_up, is_idle, work_for
from compile_wiki.reconcile.result import Result
from compile_wiki.store import open_store
from compile_wiki.upkeep import staleness

# What judging, reflection and articles add to extraction. It depends on what is found: see the benchmarks.
LATER_STAGES = 0.5


def find_work(project: Project, paths: list[Path], redo: bool = False, since: str = "") -> Work:
    project.refuse_if_excluded()
    with open_store(project, create=False) as store:
        return work_for(project, store, paths, redo, since)


def estimate(project: Project, work: Work) -> Estimate:
    """The calls of extraction, and a price that also allows for the later stages."""
    from compile_wiki.pipeline import publish
    from compile_wiki.pipeline.compile import open_models, requests_for

    publish.check_templates(project)
    model, _ = open_models(project)
    with open_store(project, create=False) as store:
        cost = Estimate(model, requests_for(project, store, work, model) if model else [])
    if cost.dollars:
        cost.dollars *= 1 + LATER_STAGES
    return cost


def is_needed(project: Project, work: Work) -> bool:
    """Whether a compile would do anything. Edits to the user's profile are read back first."""
    catch_up(project.profile())
    with open_store(project, create=False) as store:
        return not is_idle(project, store, work) or staleness.is_due(project, store)


def run(project: Project, work: Work, progress: Callable[[str, int, int], None] | None = None) -> Result:
    from compile_wiki.pipeline.compile import compile_project, no_progress

    return compile_project(project, work, progress or no_progress)
