"""What hooks told each session, whether the correction or the error came anyway, and which guards fired."""

from compile_wiki.store.database import Table

RELAPSES = """
-- The user said the rule again.
SELECT d.id, d.session, e.at FROM evidence e
    CROSS JOIN deliveries d ON d.session = e.session AND d.id = e.learning AND d.at < e.at
    WHERE e.role = 'user'
UNION ALL
-- The same in other words, as far as could be told with no model.
SELECT d.id, d.session, m.at FROM remarks m
    CROSS JOIN deliveries d ON d.session = m.session AND d.id = m.resembles AND d.at < m.at
UNION ALL
-- The error that brought its fix came a second time.
SELECT d.id, d.session, f.at FROM failures f
    CROSS JOIN deliveries d ON d.session = f.session AND d.id = f.id AND d.at < f.at
    WHERE EXISTS (SELECT 1 FROM failures first WHERE session = f.session AND id = f.id AND at < f.at)
UNION ALL
-- The error that a pitfall warned of came all the same.
SELECT d.id, d.session, f.at FROM failures fixed
    CROSS JOIN evidence e ON e.line = fixed.fix_line
    CROSS JOIN failures f ON f.id = fixed.id
    CROSS JOIN deliveries d ON d.session = f.session AND d.id = e.learning AND d.at < f.at
"""


class Deliveries(Table):
    def add(self, id: str, session: str, at: str) -> None:
        """Only a session's first delivery counts."""
        sql = "INSERT INTO deliveries VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET at = min(at, excluded.at)"
        self.db.run(sql, session, id, at)

    def all(self) -> list[tuple[str, str, str]]:
        """Each id, session and time."""
        return [tuple(row) for row in self.db.run("SELECT id, session, at FROM deliveries ORDER BY at, id")]

    def before(self, session: str, at: str) -> list[str]:
        """The ids that the session had been told by then."""
        return self.db.column(
            "SELECT id FROM deliveries WHERE session = ? AND at < ? ORDER BY id", session, at
        )

    def count(self, id: str) -> int:
        return int(self.db.value("SELECT count(*) FROM deliveries WHERE id = ?", id))

    def relapses(self) -> list[tuple[str, str, str]]:
        """A learning's or past error's id, a session and a time. At most one for an id in a session."""
        sql = f"WITH r (id, session, at) AS ({RELAPSES}) SELECT id, session, min(at) FROM r GROUP BY 1, 2"
        return [tuple(row) for row in self.db.run(sql)]

    def total(self) -> int:
        return int(self.db.value("SELECT count(*) FROM deliveries"))


class Firings(Table):
    """When each guard fired."""

    def add(self, guard: str, session: str, at: str) -> None:
        self.db.run("INSERT OR IGNORE INTO firings VALUES (?, ?, ?)", guard, session, at)

    def count(self, guard: str) -> int:
        return int(self.db.value("SELECT count(*) FROM firings WHERE guard = ?", guard))
