"""What was purged, known by hashes alone, so that it is not learned again."""

from compile_wiki.learning import fingerprint, wording
from compile_wiki.store.database import Database


class Erased:
    def __init__(self, db: Database) -> None:
        self.db = db

    def add(self, text: str) -> None:
        """`text` is a statement, a quote, or the id of a session or a source line."""
        self.add_hash(fingerprint(wording(text)))

    def add_hash(self, hash: str) -> None:
        self.db.run("INSERT OR IGNORE INTO erased VALUES (?)", hash)

    def holds(self, text: str) -> bool:
        return bool(self.db.value("SELECT 1 FROM erased WHERE hash = ?", fingerprint(wording(text))))

    def hashes(self) -> list[str]:
        return self.db.column("SELECT hash FROM erased ORDER BY hash")
