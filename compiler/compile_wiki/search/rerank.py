"""Have a model put the best results in order."""

from dataclasses import replace

from pydantic import BaseModel, Field, OnErrorOmit

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.project import Project
from compile_wiki.core.templates import Template
from compile_wiki.core.text.lines import one_line
from compile_wiki.core.text.redact import Redactor
from compile_wiki.llm.provider import open_model
from compile_wiki.llm.request import Request, estimate_tokens
from compile_wiki.search.scope import Result

BEST = 10
SHOWN_CHARS = 800
SCHEMA_TOKENS = 300


class Score(BaseModel):
    number: int
    score: float = Field(ge=0, le=BEST)


class Scores(BaseModel):
    scores: list[OnErrorOmit[Score]] = []


def reranked(project: Project, query: str, results: list[Result]) -> tuple[list[Result], str]:
    """The results in the model's order, or as they were and the reason."""
    try:
        scores = _ask(project, query, results)
    except CompileWikiError as error:
        return results, f"Not reranked: {error}"
    # The old score breaks ties, and orders those that the model passed over.
    scored = [
        replace(result, score=round(scores.get(number, 0) + result.score / 10, 4))
        for number, result in enumerate(results, 1)
    ]
    return sorted(scored, key=lambda result: -result.score), ""


def _ask(project: Project, query: str, results: list[Result]) -> dict[int, float]:
    model = open_model(project, project.settings.for_judging())
    if not model:
        raise CompileWikiError("that takes a model. Choose one with `compile-wiki init --provider`.")
    system = Template.of(project, "rerank").render()
    query = Redactor(project.settings.redact)(query)
    texts = [one_line(query), *(one_line(result.text) for result in results)]
    room = model.request_tokens - estimate_tokens(system) - SCHEMA_TOKENS
    chars = SHOWN_CHARS
    while estimate_tokens(text := _listed(texts, chars)) > room and chars > 50:
        chars //= 2
    reply = model.ask(Request("rerank", system, text, Scores))
    scores = {item.number: item.score for item in reply.scores if 1 <= item.number <= len(results)}
    if not scores:
        raise CompileWikiError(f"{model.name} scored none of the results.")
    return scores


def _listed(texts: list[str], chars: int) -> str:
    return "\n".join(f"{number or 'QUERY'}: {text[:chars]}" for number, text in enumerate(texts))
