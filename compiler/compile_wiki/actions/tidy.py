"""`lint --fix`: ask a model with no lock held, then check and apply everything as one change."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from compile_wiki.core.project import Project
from compile_wiki.llm.request import Model, Request
from compile_wiki.pipeline import publish
from compile_wiki.reconcile.result import Result
from compile_wiki.store import Store
from compile_wiki.upkeep import by_rules, staleness
from compile_wiki.upkeep.adviser import Adviser


def fix(
    project: Project, store: Store, model: Model | None, may_send: Callable[[list[Request[Any]]], bool]
) -> Result:
    """If `may_send` says no, the rules still do what they can."""
    publish.refresh(project, store)
    staleness.check(project, store, everything=True)
    result, answered = Result(), []
    adviser = model and Adviser(project, model)
    if adviser:
        with closing(store.copy()) as scratch:
            by_rules.tidy(scratch)
            questions = adviser.questions(scratch)
        if may_send([question.request for question in questions]):
            answered = adviser.ask(questions)
    with publish.editing(project, store, "upkeep"):
        first_change = store.learnings.last_change() + 1
        by_rules.tidy(store)
        if adviser and answered:
            adviser.apply(store, answered, result)
        result.steps = store.learnings.steps_since(first_change)
    return result
