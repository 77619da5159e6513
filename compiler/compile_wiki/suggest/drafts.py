"""A model drafts guards for the user's rules. Code replays each, and drops those that the history refutes."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field

from compile_wiki.core.guard import KINDS, check_of, make_guard
from compile_wiki.core.learning import Learning
from compile_wiki.hook import Json
from compile_wiki.hook.guards.validity import problem
from compile_wiki.llm.request import Request, batches, estimate_tokens, room_for_text
from compile_wiki.suggest.history import Firing, History
from compile_wiki.suggest.question import Question, common_commands

RULES_PER_REQUEST, GUARDS_PER_RULE = 12, 3
# A guard fires all the time if it does so in more than half of the sessions, or on a tenth of the calls.
MOST_OF_SESSIONS, MOST_OF_CALLS = 0.5, 0.1
FEW_SESSIONS, FEW_FIRINGS = 5, 20  # Up to here, a short history may hold nothing but the breaches.


class Draft(BaseModel):
    rule: str = Field("", description="The rule's id.")
    kind: Literal["command", "path", "content", "before"] = "command"
    command: str = ""
    without: list[str] = []
    paths: list[str] = []
    pattern: str = ""
    before: Literal["commit", "push", "stop"] | None = None
    branch: str = ""
    breaches: list[int] = Field([], description="The numbers of the rule's steps that it is meant to catch.")

    def guard(self) -> Json:
        """Only the fields of its kind are taken."""
        needed, optional = KINDS[self.kind]
        given = {name: value for name in needed + optional if (value := getattr(self, name))}
        return {"kind": self.kind, "mode": "remind", **given}


class Drafts(BaseModel):
    guards: list[Draft] = []


@dataclass
class Suggestion:
    rule: Learning
    guard: Json
    firings: list[Firing] = field(default_factory=list)
    dropped: str = ""  # Why it is not offered.


def requests_for(
    questions: list[Question], system: str, history: History, most_tokens: int
) -> list[Request[Drafts]]:
    heading = f"Commands that agents often run here: {common_commands(history)}"
    room = room_for_text(most_tokens, system, Drafts)

    def text(batch: list[Question]) -> str:
        return "\n\n".join([heading, *(question.text for question in batch)])

    filled = batches(questions, lambda batch: estimate_tokens(text(batch)) <= room, RULES_PER_REQUEST)
    return [Request("guards", system, text(batch), Drafts) for batch in filled]


def checked(drafts: list[Draft], questions: list[Question], history: History) -> list[Suggestion]:
    """In the order of the questions. A draft that is in use already, or for an unknown rule, is ignored."""
    found: list[Suggestion] = []
    in_use = [check_of(guard) for question in questions for guard in question.rule.guards]
    for question in questions:
        for draft in [one for one in drafts if one.rule == question.rule.id][:GUARDS_PER_RULE]:
            suggestion = Suggestion(question.rule, draft.guard())
            if check_of(suggestion.guard) in in_use:
                continue
            suggestion.dropped = _why_invalid(suggestion.guard)
            if not suggestion.dropped:
                suggestion.firings = history.replay(suggestion.guard, question.quotes)
                meant = {act.id for number, act in enumerate(question.shown, 1) if number in draft.breaches}
                suggestion.dropped = _why_refuted(suggestion.firings, meant, history)
            if any(one.guard == suggestion.guard and not one.dropped for one in found):
                suggestion.dropped = "another rule has the same guard"
            found.append(suggestion)
    return found


def _why_invalid(guard: Json) -> str:
    """Why `guard add` would refuse it."""
    try:
        return problem(make_guard("", guard))
    except ValueError as error:
        return str(error)


def _why_refuted(firings: list[Firing], meant: set[str], history: History) -> str:
    # The model sees only excerpts, so the breach may be another step before the same words.
    if meant and not any(firing.act.id in meant or firing.correction for firing in firings):
        return "it misses the breach that led to the rule"
    sessions = {firing.act.session for firing in firings}
    in_most_sessions = len(sessions) > max(FEW_SESSIONS, MOST_OF_SESSIONS * len(history.sessions))
    if in_most_sessions or len(firings) > max(FEW_FIRINGS, MOST_OF_CALLS * history.calls):
        return "it fires all the time"
    return ""
