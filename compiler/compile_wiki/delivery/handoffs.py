"""`handoff.md` and `changelog.md`. They are summaries that nobody has checked, so they stay out of git."""

from dataclasses import replace
from datetime import datetime
from itertools import groupby
from typing import Any

from compile_wiki.core.files import write_text
from compile_wiki.core.project import Project
from compile_wiki.core.text.markdown import escape
from compile_wiki.core.text.similarity import stems
from compile_wiki.delivery.context import as_text
from compile_wiki.store import Store
from compile_wiki.store.handoffs import Handoff

LATEST = 15
CHANGELOG_SESSIONS = 500
SHOWN_FILES = 8
REPEATED_SHARE = 1 / 3  # Of an entry's words. It is low, since a summary puts things in its own way.
UNVERIFIED = "Unverified summaries of sessions, newest first. This file is rewritten; do not edit it."


def write(project: Project, store: Store) -> list[dict[str, Any]]:
    """Write both files, and return the latest hand-offs as the snapshot holds them."""
    handoffs = [handoff for handoff in store.handoffs.latest(CHANGELOG_SESSIONS) if handoff.at]
    if not handoffs and not (project.folder / "handoff.md").exists():
        return []
    lines = ["# Hand-offs", "", UNVERIFIED]
    for handoff in handoffs[:LATEST]:
        state = "finished" if handoff.finished else "unfinished"
        lines += ["", f"## {_when_and_where(handoff)}, {state}", ""]
        lines += [f"- {label}: {escape(text)}" for label, text in _parts(handoff)]
    write_text(project.folder / "handoff.md", "\n".join(lines) + "\n")

    lines = ["# Changelog", "", UNVERIFIED]
    for day, own in groupby((one for one in handoffs if one.files), key=lambda one: one.at[:10]):
        lines += ["", f"## {day}", ""]
        lines += [f"- {escape(f'{one.state or one.goal} ({_files(one)})'.strip())}" for one in own]
    write_text(project.folder / "changelog.md", "\n".join(lines) + "\n")
    told = [_without_unused(store, handoff) for handoff in handoffs[:LATEST]]
    told = [replace(one, finished=True) if _was_taken_up(one, handoffs) else one for one in told]
    return [_for_hooks(handoff) for handoff in told if _parts(handoff)]


def _was_taken_up(handoff: Handoff, others: list[Handoff]) -> bool:
    """Whether a later session on its branch changed most of its files, so that its next steps are stale."""
    later = [one for one in others if one.at > handoff.at and one.branch == handoff.branch]
    changed = {file for one in later for file in one.files}
    return 2 * len(changed.intersection(handoff.files)) > len(handoff.files)


def _without_unused(store: Store, handoff: Handoff) -> Handoff:
    """Leave out each part that repeats a rule or a fix of that session which the agent must not be told."""
    unused = []
    for learning in store.learnings.unused_from(handoff.session):
        quotes = [seen.quote for seen in store.learnings.evidence(learning.id) if seen.role == "user"]
        unused += [set(stems(text)) for text in (learning.fix or learning.statement, *quotes)]

    def checked(text: str) -> str:
        said = set(stems(text))
        repeats = any(words and len(words & said) >= REPEATED_SHARE * len(words) for words in unused)
        return "" if repeats else text

    return replace(
        handoff,
        goal=checked(handoff.goal),
        state=checked(handoff.state),
        next_steps=checked(handoff.next_steps),
        blockers=checked(handoff.blockers),
    )


def _when_and_where(handoff: Handoff) -> str:
    branch = f" on {escape(handoff.branch)}" if handoff.branch else ""
    return f"{handoff.at[:10]} {handoff.at[11:16]} UTC{branch}"


def _files(handoff: Handoff) -> str:
    more = len(handoff.files) - SHOWN_FILES
    return ", ".join(handoff.files[:SHOWN_FILES]) + (f" and {more} more" if more > 0 else "")


def _parts(handoff: Handoff) -> list[tuple[str, str]]:
    parts = {"Goal": handoff.goal, "State": handoff.state, "Next": handoff.next_steps}
    parts |= {"Blocked by": handoff.blockers, "Changed": _files(handoff)}
    return [(label, text) for label, text in parts.items() if text]


def _for_hooks(handoff: Handoff) -> dict[str, Any]:
    parts = "".join(f"\n  {label}: {text}" for label, text in _parts(handoff))
    return {
        "id": f"@{handoff.session}".replace(" ", ""),
        "line": as_text(f"Hand-off of {_when_and_where(handoff)}, an unverified summary:{parts}"),
        "session": handoff.session,
        "branch": handoff.branch,
        "at": datetime.fromisoformat(handoff.at).timestamp(),
        "finished": handoff.finished,
    }
