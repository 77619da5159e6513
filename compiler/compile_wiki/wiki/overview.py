"""A model writes the description and overview of a longer page, when it is new or much has changed."""

from concurrent.futures import ThreadPoolExecutor

from pydantic import BaseModel

from compile_wiki.core.errors import BadReply
from compile_wiki.core.learning import GENERAL, Learning
from compile_wiki.core.templates import Template
from compile_wiki.core.text.lines import one_line
from compile_wiki.llm.request import Model, Request, estimate_tokens
from compile_wiki.store import Store
from compile_wiki.store.pages import Summary
from compile_wiki.wiki.render import summary_to_show

MIN_ENTRIES = 5
MATERIAL_SHARE = 0.5
SHOWN_ENTRIES = 40


class Overview(BaseModel):
    description: str = ""
    overview: str = ""
    related: list[str] = []


def refresh(store: Store, topics: list[str], others: list[str], model: Model, prompt: Template) -> None:
    """Summarise those of the topics that need it. `others` are the topics that have pages."""
    due = {}
    for topic in sorted(set(topics) & set(others) - {GENERAL}):
        learnings = store.learnings.active_in([topic])
        covers = set(summary_to_show(store, topic).covers)
        changed = len(covers ^ {learning.id for learning in learnings})
        if len(learnings) >= MIN_ENTRIES and changed >= max(MIN_ENTRIES, len(covers) * MATERIAL_SHARE):
            due[topic] = learnings
    system = prompt.render()
    with ThreadPoolExecutor(model.parallel_calls) as pool:
        replies = pool.map(lambda topic: _ask(topic, due[topic], others, model, system), due)
        for (topic, learnings), reply in zip(due.items(), replies, strict=True):
            summary = summary_to_show(store, topic)
            description, overview = one_line(reply.description), one_line(reply.overview)
            # A blank or runaway reply leaves the old head standing.
            if description and overview and len(description) <= 120 and len(overview) <= 400:
                related = [other for other in reply.related if other in others][:2]
                summary = Summary(description.rstrip("."), overview, related)
            summary.covers = [learning.id for learning in learnings]
            store.pages.save_summary(topic, summary)


def _ask(topic: str, learnings: list[Learning], others: list[str], model: Model, system: str) -> Overview:
    best = sorted(learnings, key=lambda learning: -learning.importance)[:SHOWN_ENTRIES]
    other_topics = ", ".join(other for other in others[:30] if other != topic)
    lines = [f"Topic: {topic}", f"Other topics: {other_topics}", "Entries:"]
    lines += [f"- {learning.statement}" for learning in best]
    while len(lines) > 4 and estimate_tokens(system + "\n".join(lines)) > model.request_tokens * 0.8:
        lines.pop()
    try:
        return model.ask(Request("overview", system, "\n".join(lines), Overview))
    except BadReply:
        return Overview()
