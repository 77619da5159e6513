"""`lint --fix`: ask a model with no lock held, then check and apply everything as one change."""

from collections.abc import Callable
from contextlib import closing

from compile_wiki.actions.cost import Estimate
from compile_wiki.core.logs import logging_to
from compile_wiki.core.project import Project
from compile_wiki.llm.provider import ProviderModel
from compile_wiki.pipeline import publish
from compile_wiki.pipeline.compile import open_models, stop_models
from compile_wiki.reconcile.result import Result
from compile_wiki.store import Store, open_store
from compile_wiki.upkeep import by_rules, staleness
from compile_wiki.upkeep.adviser import Adviser


def tidy(project: Project, may_send: Callable[[Estimate], bool]) -> Result:
    """If `may_send` says no, the rules still do what they can."""
    _, model = open_models(project)
    try:
        with open_store(project) as store, logging_to(project.home):
            result = _tidy(project, store, model, may_send)
    finally:
        usage = stop_models(model)
    result.usage = usage
    return result


def _tidy(
    project: Project, store: Store, model: ProviderModel | None, may_send: Callable[[Estimate], bool]
) -> Result:
    publish.refresh(project, store)
    staleness.check(project, store, everything=True)
    result, answered = Result(), []
    adviser = Adviser(project, model) if model else None
    if adviser:
        with closing(store.copy()) as scratch:
            by_rules.tidy(scratch)
            questions = adviser.questions(scratch)
        if may_send(Estimate(model, [question.request for question in questions])):
            answered = adviser.ask(questions)
    with publish.editing(project, store, "upkeep"):
        first_change = store.learnings.last_change() + 1
        by_rules.tidy(store)
        if adviser and answered:
            adviser.apply(store, answered, result)
        result.steps = store.learnings.steps_since(first_change)
    return result
