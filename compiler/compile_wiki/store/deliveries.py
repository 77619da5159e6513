"""Which sessions were told what, and whether the correction or the error came all the same."""

from dataclasses import dataclass

from compile_wiki.store.database import Database

# After a delivery, the user said the rule again, or the error that a fix was given for came again.
RELAPSES = """
SELECT d.id, d.session, min(e.at) FROM deliveries d
    JOIN evidence e ON e.session = d.session AND e.learning = d.id AND e.at > d.at AND e.role != 'assistant'
    GROUP BY 1, 2
UNION
SELECT d.id, d.session, min(f.at) FROM failures f
    JOIN deliveries d ON d.session = f.session AND d.id = f.id AND f.at > d.at
    GROUP BY 1, 2
UNION
SELECT d.id, d.session, min(f.at) FROM failures fixed
    JOIN evidence e ON e.line = fixed.fix_line
    JOIN failures f ON f.id = fixed.id
    JOIN deliveries d ON d.session = f.session AND d.id = e.learning AND f.at > d.at
    GROUP BY 1, 2
"""


@dataclass(frozen=True)
class Relapse:
    id: str  # A learning's or a past error's.
    session: str
    at: str


class Deliveries:
    def __init__(self, db: Database) -> None:
        self.db = db

    def add(self, id: str, session: str, at: str) -> None:
        """Only a session's first delivery counts."""
        self.db.run(
            "INSERT INTO deliveries VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET at = min(at, excluded.at)",
            session,
            id,
            at,
        )

    def all(self) -> list[tuple[str, str, str]]:
        """Each id, session and time."""
        return [tuple(row) for row in self.db.run("SELECT id, session, at FROM deliveries ORDER BY at, id")]

    def count(self, id: str) -> int:
        return int(self.db.value("SELECT count(*) FROM deliveries WHERE id = ?", id))

    def counts(self) -> dict[str, int]:
        """For each id, the number of sessions that were told it."""
        return dict(map(tuple, self.db.run("SELECT id, count(*) FROM deliveries GROUP BY id")))

    def relapses(self) -> list[Relapse]:
        """At most one for an id in a session."""
        rows = self.db.run(
            f"WITH r (id, session, at) AS ({RELAPSES}) SELECT id, session, min(at) FROM r GROUP BY 1, 2"
        )
        return [Relapse(*row) for row in rows]

    def totals(self) -> dict[str, int]:
        """As of the last compile."""
        return dict(
            self.db.recall("outcomes", {"deliveries": 0, "corrections_repeated": 0, "errors_recurred": 0})
        )
