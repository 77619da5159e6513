"""What the user corrected, asked for or doubted, and what reflection has yet to look at."""

from collections.abc import Iterable
from typing import Any

from compile_wiki.core.learning import Evidence, Remark
from compile_wiki.store.database import Table
from compile_wiki.store.documents import Documents

# `undo` takes a remark's quote away from its learning, which makes the remark loose again.
_SELECT = """
SELECT id, statement, ifnull(evidence.learning, ''), resembles,
    r.line, r.quote, 'user', r.at, r.session, r.branch, r.agent
FROM remarks r LEFT JOIN evidence ON evidence.learning = r.learning AND evidence.line = r.line
"""


class Remarks(Table):
    def add(self, remark: Remark) -> None:
        seen = remark.evidence
        values = [remark.id, remark.statement, remark.learning]
        values += [seen.line, seen.quote, seen.at, seen.session, seen.branch, remark.resembles, seen.agent]
        self.db.run("INSERT OR IGNORE INTO remarks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *values)
        Documents(self.db).put("remark", remark.id, remark.statement)

    def attach(self, remark: Remark, learning: str) -> None:
        self.db.run("UPDATE remarks SET learning = ? WHERE id = ?", learning, remark.id)

    def set_resembles(self, id: str, learning: str) -> None:
        self.db.run("UPDATE remarks SET resembles = ? WHERE id = ?", learning, id)

    def remove(self, remark: Remark) -> None:
        self.db.run("DELETE FROM remarks WHERE id = ?", remark.id)
        Documents(self.db).drop("remark", remark.id)

    def remove_loose(self, lines: Iterable[str]) -> None:
        for line in lines:
            for remark in self._select("r.line = ? AND evidence.learning IS NULL", line):
                self.remove(remark)

    def _select(self, where: str, *values: Any) -> list[Remark]:
        rows = self.db.run(f"{_SELECT} WHERE {where} ORDER BY r.at, id", *values)
        return [
            Remark(id, statement, Evidence(*seen), learning, resembles)
            for id, statement, learning, resembles, *seen in rows
        ]

    def get(self, id: str) -> Remark | None:
        return next(iter(self._select("id = ?", id)), None)

    def all(self) -> list[Remark]:
        """Oldest first."""
        return self._select("true")


class Unreflected(Table):
    """The ids of remarks and learnings. Those that are `due` start a reflection, and the others join one."""

    def add(self, ids: list[str], *, due: bool) -> None:
        for id in ids:
            sql = "INSERT INTO unreflected VALUES (?, ?) ON CONFLICT DO UPDATE SET due = due OR excluded.due"
            self.db.run(sql, id, due)

    def due(self) -> list[str]:
        return self.db.column("SELECT id FROM unreflected WHERE due ORDER BY rowid")

    def backlog(self, limit: int) -> list[str]:
        """The newest of those that are not due."""
        return self.db.column("SELECT id FROM unreflected WHERE NOT due ORDER BY rowid DESC LIMIT ?", limit)

    def postpone(self) -> None:
        self.db.run("UPDATE unreflected SET due = false WHERE due")

    def remove(self, ids: list[str]) -> None:
        for id in ids:
            self.db.run("DELETE FROM unreflected WHERE id = ?", id)
