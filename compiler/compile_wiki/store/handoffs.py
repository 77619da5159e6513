"""Where each session left off."""

import json
from dataclasses import dataclass, field

from compile_wiki.store.database import Table


@dataclass
class Handoff:
    session: str
    at: str = ""
    branch: str = ""
    goal: str = ""
    state: str = ""
    next_steps: str = ""
    blockers: str = ""
    finished: bool = False
    files: list[str] = field(default_factory=list)
    summarised_at: str = ""  # The last line that a model's summary covers.


class Handoffs(Table):
    def get(self, session: str) -> Handoff:
        body = self.db.value("SELECT body FROM handoffs WHERE session = ?", session)
        return Handoff(**json.loads(body)) if body else Handoff(session)

    def save(self, handoff: Handoff) -> None:
        body = json.dumps(vars(handoff), ensure_ascii=False)
        self.db.run("INSERT OR REPLACE INTO handoffs VALUES (?, ?, ?)", handoff.session, handoff.at, body)

    def remove(self, session: str) -> None:
        self.db.run("DELETE FROM handoffs WHERE session = ?", session)

    def after(self, at: str) -> list[Handoff]:
        return list(map(self.get, self.db.column("SELECT session FROM handoffs WHERE at > ?", at)))

    def latest(self, limit: int = -1) -> list[Handoff]:
        bodies = self.db.column("SELECT body FROM handoffs ORDER BY at DESC, session LIMIT ?", limit)
        return [Handoff(**json.loads(body)) for body in bodies]
