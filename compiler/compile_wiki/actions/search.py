"""Search learnings, past errors and mined passages, by their words and their meaning at once."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from compile_wiki.core.project import Project, known_projects
from compile_wiki.search import ranking
from compile_wiki.search.query import Query
from compile_wiki.search.scope import Filters, Result, Scope
from compile_wiki.store import open_store
from compile_wiki.store.documents import SEARCHED, Type

__all__ = ["Filters", "Found", "Result", "search"]

RERANKED = 20


@dataclass(frozen=True)
class Found:
    results: list[Result]  # Best first.
    limitation: str = ""  # What the user should know if the search could not be done as asked.


def search(
    project: Project,
    query: str,
    *,
    limit: int = 10,
    filters: Filters | None = None,
    types: Sequence[Type] = SEARCHED,
    keyword: bool = False,
    rerank: bool = False,
    all_projects: bool = False,
    with_waiting: bool = False,
) -> Found:
    """Search the project and the user's profile. `keyword` loads neither the model nor Chroma.

    `with_waiting` adds the learnings that wait for review, which only a person may see.
    """
    project.refuse_if_excluded()
    filters = filters or Filters()
    types = [type for type in types if type == "learning" or not filters.need_a_learning]
    wanted = max(limit, RERANKED) if rerank else limit
    with ExitStack() as stack:
        scopes = [
            Scope(owner, stack.enter_context(open_store(owner, create=False)), filters, with_waiting)
            for owner in _owners(project, all_projects)
        ]
        results, limitations = ranking.rank(Query(query), scopes, types, wanted, keyword)
    if rerank and results:
        from compile_wiki.search.rerank import reranked  # Late: it loads the providers and pydantic.

        best, limitation = reranked(project, query, results[:RERANKED])
        results[:RERANKED] = best
        limitations.append(limitation)
    return Found(results[:limit], " ".join(filter(None, dict.fromkeys(limitations))))


def known_around(project: Project, subject: str) -> str:
    """What an agent is told about a file, a component or an id. If review is required, errors stay out."""
    from compile_wiki.search import graph  # Late: `search` is quicker without it.

    with open_store(project, create=False) as store:
        whole = graph.build(store, project.root, with_errors=project.settings.review != "required")
    return whole.around(project.shortened(subject)).to_text()


def _owners(project: Project, all_projects: bool) -> list[Project]:
    others = known_projects(project.home) if all_projects else []
    owners: dict[object, Project] = {}
    for owner in (project, project.profile(), *others):
        owners.setdefault(owner.root, owner)
    return [*owners.values(), project.team()]
