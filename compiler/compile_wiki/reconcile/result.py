"""What a compile or an upkeep pass changed, and what it cost."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.llm.spending import Usage
from compile_wiki.store.learnings import Step


@dataclass
class Result:
    transcripts: int = 0
    commits: int = 0  # Messages that a model read.
    extracted: int = 0  # Items that the model or the rules put forward, grounded or not.
    steps: list[Step] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    unreadable: Counter[str] = field(default_factory=Counter)
    usage: Usage = field(default_factory=Usage)
    notices: list[str] = field(default_factory=list)
    error: CompileWikiError | None = None  # Why work is still queued.

    def counts(self) -> dict[str, int]:
        return dict(Counter(step.verb for step in self.steps if step.verb != "updated"))

    def to_json(self) -> dict[str, Any]:
        return {
            "transcripts": self.transcripts,
            "commits": self.commits,
            "changes": [
                {"id": step.after.id, "change": step.verb, "statement": step.after.statement}
                for step in self.steps
                if step.verb != "updated"
            ],
            "dropped": dict(self.dropped),
            "unreadable": dict(self.unreadable),
            "calls": self.usage.calls,
            "input_tokens": self.usage.input_tokens,
            "output_tokens": self.usage.output_tokens,
            "cost_usd": round(self.usage.cost, 6),
            "notices": self.notices,
            "error": str(self.error) if self.error else None,
        }
