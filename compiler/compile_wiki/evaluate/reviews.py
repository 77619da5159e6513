"""Make cases from what a person kept, edited and rejected."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import make_private, write_text
from compile_wiki.core.learning import Evidence, Learning
from compile_wiki.evaluate.cases import GOLD
from compile_wiki.hook.shared.keywords import content_words
from compile_wiki.store import Store

TERMS = 3


def write_cases(store: Store, folder: Path) -> int:
    """Return how many decisions could not be used, because their transcripts have expired."""
    cases: dict[str, dict[str, list[Any]]] = defaultdict(lambda: {"learnings": [], "stale": []})
    expired = 0
    for learning in store.learnings.all("active", "retired"):
        evidence = store.learnings.evidence(learning.id)
        if not evidence or not (learning.reviewed or learning.status == "retired"):
            continue
        transcript = store.queue.transcript_of(evidence[0].line)
        if not transcript or not Path(transcript).is_file():
            expired += 1
        else:
            verdict = "stale" if learning.status == "retired" else "learnings"
            cases[transcript][verdict].append(_label(learning, evidence[0]))
    if not cases:
        raise CompileWikiError(
            "There are no reviews whose transcripts still exist. Keep, edit or reject some learnings with "
            "`compile-wiki review` first."
        )
    rows = [json.dumps({"transcript": path, **labels}, ensure_ascii=False) for path, labels in cases.items()]
    write_text(make_private(folder) / GOLD, "\n".join(rows) + "\n")
    return expired


def _label(learning: Learning, evidence: Evidence) -> dict[str, Any]:
    """A label that asks for the words that the statement shares with its quote, numbers first."""
    own, quoted = content_words(learning.statement), content_words(evidence.quote)
    shared = [word for word in own if word in quoted] or own or [learning.statement]
    terms = sorted(shared, key=lambda word: (not word.isdigit(), -len(word)))[:TERMS]
    return {
        "kind": learning.kind,
        "statement": learning.statement,
        "must_mention": [[term[:6] if term.isalpha() else term] for term in terms],
        "evidence_quote": "" if "[redacted]" in evidence.quote else evidence.quote,
    }
