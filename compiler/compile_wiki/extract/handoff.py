"""Keep a session's hand-off current: from the transcript alone, and then from a model's summary."""

import re
from typing import TYPE_CHECKING

from compile_wiki.core.text.lines import clip, one_line
from compile_wiki.core.text.sentences import sentences
from compile_wiki.sources.digest import Digest, Line
from compile_wiki.store.handoffs import Handoffs

if TYPE_CHECKING:  # Pydantic is slow to import, and only a compile with a model needs it.
    from compile_wiki.extract.schema import Handoff as Summary

MAX_CHARS = 240
MAX_FILES = 50

_TO_DO = re.compile(
    r"\b(next steps?|next:|remaining|remains|still (needs?|ha(s|ve) to|to do)|to-?do|not yet)", re.I
)


def update(handoffs: Handoffs, lines: list[Line], digest: Digest) -> None:
    """Update the hand-off from new lines, with no model. A subagent adds only the files that it changed."""
    handoff = handoffs.get(lines[-1].session if lines else digest.session)
    handoff.files = list(dict.fromkeys(handoff.files + digest.changed_files))[:MAX_FILES]
    asked = [line.text for line in lines if line.role == "user"]
    told = [line.text for line in lines if line.role == "assistant" and not line.lead]
    if asked or told:
        handoff.at, handoff.branch = max(handoff.at, lines[-1].at), lines[-1].branch
        if asked and not handoff.goal:
            handoff.goal = clip(asked[0], MAX_CHARS)
        reply = told[-1] if told else ""
        handoff.state = clip(reply, MAX_CHARS) or handoff.state
        handoff.next_steps = clip(" ".join(filter(_TO_DO.search, sentences(reply))), MAX_CHARS)
        failing = [f for f in digest.failures if not f.fix and f.id in {line.id for line in lines[-2:]}]
        handoff.blockers = clip(f"`{failing[-1].command}`: {failing[-1].error}", MAX_CHARS) if failing else ""
        was_cut_short = bool(handoff.files) and lines[-1].role == "user" and not told
        handoff.finished = not (handoff.next_steps or handoff.blockers or was_cut_short)
    if handoff.at or handoff.files:
        handoffs.save(handoff)


def take_summary(handoffs: Handoffs, lines: list[Line], summary: "Summary") -> None:
    """Use a model's summary, unless a later chunk's is in place already. Replies come in any order."""
    handoff = handoffs.get(lines[-1].session)
    is_subagent = all(line.role == "tool" or line.lead == "(subagent) " for line in lines)
    if is_subagent or lines[-1].at < handoff.summarised_at or not one_line(summary.goal + summary.state):
        return
    handoff.goal = clip(summary.goal, MAX_CHARS) or handoff.goal
    handoff.state = clip(summary.state, MAX_CHARS)
    handoff.next_steps = clip(summary.next_steps, MAX_CHARS)
    handoff.blockers = clip(summary.blockers, MAX_CHARS)
    handoff.finished, handoff.summarised_at = summary.finished, lines[-1].at
    handoffs.save(handoff)
