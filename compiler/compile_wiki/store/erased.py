"""What was purged, known by hashes alone, so that it is not learned again."""

from compile_wiki.core.learning import fingerprint
from compile_wiki.core.text.lines import wording
from compile_wiki.store.database import Table

ERASED = "[erased]"


def hash_of(text: str) -> str:
    return fingerprint(wording(text))


class Erased(Table):
    def add(self, text: str) -> None:
        """`text` is a statement, a quote, or the id of a session or a source line."""
        self.add_hash(hash_of(text))

    def add_hash(self, hash: str) -> None:
        self.db.run("INSERT OR IGNORE INTO erased VALUES (?)", hash)

    def holds(self, text: str) -> bool:
        return bool(self.db.value("SELECT 1 FROM erased WHERE hash = ?", hash_of(text)))

    def hashes(self) -> list[str]:
        return self.db.column("SELECT hash FROM erased ORDER BY hash")
