"""Learnings, their evidence, and the history of each change to them."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass, fields
from typing import Any, Literal

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.learning import RULE_KINDS, Evidence, Learning, Status
from compile_wiki.core.text.dates import timestamp
from compile_wiki.core.text.lines import wording
from compile_wiki.store.database import Table
from compile_wiki.store.documents import Documents

ChangeKind = Literal["compile", "upkeep", "import", "edit", "command", "undo", "check", "sync"]

NAMES = [field.name for field in fields(Learning)]
COLUMNS = ", ".join(NAMES)
WAITING = "status = 'proposed' OR (status = 'active' AND note != '')"
LISTS = ("files", "relations", "guards")
FLAGS = [field.name for field in fields(Learning) if field.type is bool]

_EVIDENCE = "line, quote, role, at, session, branch, agent"


@dataclass(frozen=True)
class Step:
    """What one change did to one learning."""

    change: int
    kind: ChangeKind
    at: str
    before: Learning | None
    after: Learning
    undone: bool = False

    @property
    def is_by_hand(self) -> bool:
        return self.kind in ("edit", "command") and not self.undone

    @property
    def verb(self) -> str:
        before, after = self.before, self.after
        if before is None or before.status != after.status:
            return "added" if after.status == "active" else after.status
        if (before.statement, before.why, before.fix) != (after.statement, after.why, after.fix):
            return "reworded"
        if before.pinned != after.pinned:
            return "pinned" if after.pinned else "unpinned"
        if before.guards != after.guards:
            return "guarded" if after.guards else "unguarded"
        if before.topic != after.topic:
            return "moved"
        return "confirmed" if (before.said_at, before.trust) != (after.said_at, after.trust) else "updated"


class Learnings(Table):
    _kind: ChangeKind | None = None
    _change: int | None = None

    @contextmanager
    def change(self, kind: ChangeKind) -> Iterator[None]:
        """One transaction, whose saves are listed and undone together."""
        outer = self._kind, self._change
        self._kind, self._change = kind, None
        try:
            with self.db.transaction():
                yield
        finally:
            self._kind, self._change = outer

    def _change_number(self) -> int | None:
        if self._kind and self._change is None:
            sql = "INSERT INTO changes (kind, at) VALUES (?, ?)"
            self._change = self.db.run(sql, self._kind, timestamp()).lastrowid
        return self._change

    def save(self, learning: Learning) -> None:
        """History is kept only inside `change`, so counters can be updated without adding to it."""
        before = self.get(learning.id)
        if before == learning:
            return
        values = [json.dumps(v) if isinstance(v, list) else v for v in vars(learning).values()]
        self.db.run(
            f"INSERT INTO learnings ({COLUMNS}, wording, revision, stored_at)"
            f" VALUES ({'?, ' * (len(NAMES) + 2)}?) ON CONFLICT DO UPDATE SET "
            + ", ".join(f"{name} = excluded.{name}" for name in (*NAMES[1:], "wording", "revision")),
            *values,
            wording(learning.statement),
            self.revision() + 1,
            time.time(),
        )
        text = " ".join(filter(None, (learning.text(), learning.why)))
        Documents(self.db).put("learning", learning.id, text)
        if change := self._change_number():
            self.db.run(
                "INSERT INTO history VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET after = excluded.after",
                change,
                learning.id,
                json.dumps(vars(before), ensure_ascii=False) if before else None,
                json.dumps(vars(learning), ensure_ascii=False),
            )

    def revision(self) -> int:
        """Grows with every save."""
        return int(self.db.value("SELECT max(revision) FROM learnings") or 0)

    def stored_at(self, id: str) -> float:
        return float(self.db.value("SELECT stored_at FROM learnings WHERE id = ?", id))

    def _select(self, where: str, *values: Any) -> list[Learning]:
        learnings = []
        for row in self.db.run(f"SELECT {COLUMNS} FROM learnings WHERE {where}", *values):
            learning = Learning(*row)
            for name in LISTS:
                text = getattr(learning, name)
                setattr(learning, name, [] if text == "[]" else json.loads(text))
            for name in FLAGS:
                setattr(learning, name, bool(getattr(learning, name)))
            learnings.append(learning)
        return learnings

    def get(self, id: str) -> Learning | None:
        return next(iter(self._select("id = ?", id)), None)

    def require(self, id: str) -> Learning:
        if learning := self.get(id.strip().lower()):
            return learning
        raise CompileWikiError(f"There is no learning {id!r}. `compile-wiki list --all` shows the ids.")

    def all(self, *statuses: Status) -> list[Learning]:
        """Oldest first."""
        where = f"status IN ({', '.join('?' * len(statuses))})" if statuses else "true"
        return self._select(f"{where} ORDER BY rowid", *statuses)

    def active_in(self, topics: list[str]) -> list[Learning]:
        where = "status = 'active' AND topic IN (SELECT value FROM json_each(?))"
        return self._select(f"{where} ORDER BY first_said_at, id", json.dumps(topics))

    def oldest_statements(self, topic: str, limit: int) -> list[str]:
        sql = "SELECT statement FROM learnings WHERE status = 'active' AND topic = ?"
        return self.db.column(f"{sql} ORDER BY first_said_at, rowid LIMIT ?", topic, limit)

    def active_pins_and_rules(self) -> list[Learning]:
        # The `+` keeps SQLite from using the index on that column, which would be slower.
        is_rule = "trust = 'user' AND kind IN (SELECT value FROM json_each(?))"
        return self._select(f"+status = 'active' AND (pinned OR {is_rule})", json.dumps(list(RULE_KINDS)))

    def active_pitfalls(self) -> list[Learning]:
        return self._select("status = 'active' AND kind = 'pitfall' ORDER BY said_at, id")

    def guarded(self) -> list[Learning]:
        """Those that have a guard, whether or not they are active."""
        return self._select("guards != '[]' ORDER BY id")

    def dated_after(self, at: str) -> list[Learning]:
        return self._select("max(said_at, first_said_at, closed_at) > ?", at)

    def changed_since(self, revision: int) -> list[Learning]:
        return self._select("revision > ?", revision)

    def worded(self, statement: str) -> list[Learning]:
        """The learnings with this wording: active ones first, then proposed ones."""
        return self._select(
            "wording = ? ORDER BY status != 'active', status != 'proposed'", wording(statement)
        )

    def waiting(self) -> list[Learning]:
        """Proposed learnings, and active ones about which a person has been asked."""
        return self._select(f"{WAITING} ORDER BY rowid")

    def count_waiting(self) -> int:
        return int(self.db.value(f"SELECT count(*) FROM learnings WHERE {WAITING}"))

    def unreviewed(self) -> list[Learning]:
        return self._select("status = 'active' AND NOT reviewed AND NOT pinned ORDER BY rowid")

    def replaced_by(self, id: str) -> list[Learning]:
        return self._select("status = 'superseded' AND superseded_by = ? ORDER BY said_at", id)

    def news(self, limit: int) -> list[tuple[float, str, bool]]:
        """When it was stored, its statement and whether it waits, for the newest unreviewed learnings."""
        rows = self.db.run(
            "SELECT stored_at, statement, status FROM learnings"
            " WHERE +status IN ('active', 'proposed') AND NOT reviewed ORDER BY rowid DESC LIMIT ?",
            limit,
        )
        return [(at, statement, status == "proposed") for at, statement, status in rows]

    def topics(self) -> dict[str, tuple[int, int]]:
        """For each topic, largest first: how many learnings are active, and a number that follows changes."""
        sql = "SELECT topic, count(*), sum(revision) FROM learnings WHERE status = 'active' GROUP BY topic"
        rows = self.db.run(f"{sql} ORDER BY count(*) DESC, topic")
        return {topic: (count, revisions) for topic, count, revisions in rows}

    def count(self, status: Status) -> int:
        return int(self.db.value("SELECT count(*) FROM learnings WHERE status = ?", status))

    def add_evidence(self, id: str, evidence: Evidence) -> None:
        if self.db.value("SELECT 1 FROM evidence WHERE learning = ? AND line = ?", id, evidence.line):
            return
        sql = f"INSERT INTO evidence (learning, {_EVIDENCE}, change) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self.db.run(sql, id, *astuple(evidence), self._change_number())

    def remove_evidence(self, id: str, change: int) -> None:
        self.db.run("DELETE FROM evidence WHERE learning = ? AND change = ?", id, change)

    def date_evidence(self, id: str, line: str, at: str) -> None:
        self.db.run("UPDATE evidence SET at = ? WHERE learning = ? AND line = ?", at, id, line)

    def move_evidence(self, line: str, session: str) -> None:
        self.db.run("UPDATE evidence SET session = ? WHERE line = ?", session, line)

    def remove_evidence_on(self, id: str, line: str) -> None:
        self.db.run("DELETE FROM evidence WHERE learning = ? AND line = ?", id, line)

    def evidence(self, id: str) -> list[Evidence]:
        sql = f"SELECT {_EVIDENCE} FROM evidence WHERE learning = ? ORDER BY at, line"
        return [Evidence(*row) for row in self.db.run(sql, id)]

    def unused_from(self, session: str) -> list[Learning]:
        """The learnings that the session taught, and that wait, are retired or were replaced."""
        where = "status IN ('proposed', 'retired', 'superseded') AND EXISTS"
        return self._select(f"{where} (SELECT 1 FROM evidence WHERE learning = id AND session = ?)", session)

    def seen_on(self, line: str) -> list[Learning]:
        """The learnings that quote this source line."""
        return self._select("id IN (SELECT learning FROM evidence WHERE line = ?)", line)

    def _steps(self, where: str, *values: Any) -> list[Step]:
        rows = self.db.run(
            "SELECT number, kind, at, before, after, undone FROM changes JOIN history ON change = number"
            f" WHERE {where} ORDER BY number, history.rowid",
            *values,
        )
        return [
            Step(number, kind, at, _learning(before) if before else None, _learning(after), bool(undone))
            for number, kind, at, before, after, undone in rows
        ]

    def history(self, id: str) -> list[Step]:
        return self._steps("learning = ?", id)

    def publications(self) -> list[int]:
        """The changes that were published together share a number. These are the numbers, latest first."""
        return self.db.column("SELECT DISTINCT publication FROM changes WHERE publication ORDER BY 1 DESC")

    def published_in(self, publication: int) -> list[Step]:
        return self._steps("publication = ? AND NOT undone", publication)

    def committed_in(self, git_commit: str, undone: bool = False) -> list[Step]:
        return self._steps("git_commit = ? AND undone = ?", git_commit, undone)

    def commit_of(self, change: int) -> str:
        return str(self.db.value("SELECT git_commit FROM changes WHERE number = ?", change))

    def mark_undone(self, changes: set[int], undone: bool = True) -> None:
        for change in changes:
            self.db.run("UPDATE changes SET undone = ? WHERE number = ?", undone, change)

    def rename_commits(self, new_ids: dict[str, str]) -> None:
        for old, new in new_ids.items():
            self.db.run("UPDATE changes SET git_commit = ? WHERE git_commit = ?", new, old)

    def last_change(self) -> int:
        return int(self.db.value("SELECT max(number) FROM changes") or 0)

    def last_change_until(self, at: str) -> str:
        """The time of the last change that is not after this one, if there is any."""
        return str(self.db.value("SELECT max(at) FROM changes WHERE at <= ?", at) or "")

    def steps_since(self, change: int) -> list[Step]:
        return self._steps("number >= ?", change)

    def unpublished(self) -> list[Step]:
        return self._steps("number IN (SELECT number FROM changes WHERE git_commit IS NULL)")

    def mark_published(self, git_commit: str) -> None:
        """`git_commit` is "" for changes that altered no page."""
        sql = "UPDATE changes SET git_commit = ?, publication = ? WHERE git_commit IS NULL"
        self.db.run(sql, git_commit, self.last_change())


def _learning(saved: str) -> Learning:
    return Learning(**json.loads(saved))
