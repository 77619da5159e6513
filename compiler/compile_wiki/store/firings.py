"""When each guard fired."""

from compile_wiki.store.database import Table


class Firings(Table):
    def add(self, guard: str, session: str, at: str) -> None:
        self.db.run("INSERT OR IGNORE INTO firings VALUES (?, ?, ?)", guard, session, at)

    def count(self, guard: str) -> int:
        return int(self.db.value("SELECT count(*) FROM firings WHERE guard = ?", guard))
