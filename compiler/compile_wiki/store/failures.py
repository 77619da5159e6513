"""Commands that failed, and what fixed them."""

import json
from dataclasses import dataclass, field

from compile_wiki.core.learning import make_id
from compile_wiki.store.database import Table
from compile_wiki.store.documents import Documents


@dataclass
class PastError:
    """One occurrence."""

    line: str
    id: str  # The same for every occurrence of one error.
    signature: str
    command: str
    error: str
    at: str
    session: str
    fix: str = ""
    fix_line: str = ""  # The source line that a learning about this fix quotes.
    files: list[str] = field(default_factory=list)
    fixed_files: list[str] = field(default_factory=list)

    def text(self) -> str:
        return f"`{self.command}` failed with: {self.error} Fix ({self.at[:10]}): {self.fix}"


def explanation_id(cause: str) -> str:
    """The id of the lesson in which a model explains this cause or signature."""
    return make_id("explanation", cause)


class Failures(Table):
    def save(self, error: PastError) -> None:
        """An occurrence is saved again once its fix is known, and never loses it."""
        values = [json.dumps(value) if isinstance(value, list) else value for value in vars(error).values()]
        on_conflict = "REPLACE" if error.fix else "IGNORE"
        slots = ", ".join("?" * len(values))
        self.db.run(f"INSERT OR {on_conflict} INTO failures VALUES ({slots})", *values)
        self._index(error.id)

    def remove(self, error: PastError) -> None:
        self.db.run("DELETE FROM failures WHERE line = ?", error.line)
        self._index(error.id)

    def bring_back_to(self, at: str, limit: str) -> None:
        """Give this time to the occurrences that are dated after the limit."""
        for error in self._select("at > ?", limit):
            self.db.run("UPDATE failures SET at = ? WHERE line = ?", at, error.line)
            self._index(error.id)

    def _index(self, id: str) -> None:
        if latest := self.latest_fix(id):
            Documents(self.db).put("error", id, latest.text())
        else:
            Documents(self.db).drop("error", id)

    def _select(self, where: str, *values: str) -> list[PastError]:
        rows = self.db.run(f"SELECT * FROM failures WHERE {where} ORDER BY at, line", *values)
        return [PastError(*row[:-2], *map(json.loads, row[-2:])) for row in rows]

    def all(self) -> list[PastError]:
        """Oldest first."""
        return self._select("true")

    def latest_fix(self, id: str) -> PastError | None:
        return next(iter(self.fixes(id)), None)

    def fixes(self, id: str) -> list[PastError]:
        """The error's occurrences that were fixed, latest first."""
        return self._select("id = ? AND fix != ''", id)[::-1]

    def fixed_on(self, line: str) -> PastError | None:
        """The occurrence whose fix is on this source line."""
        return next(iter(self._select("line = ? AND fix_line = ?", line.removesuffix(".fixed"), line)), None)

    def latest_fixes(self) -> list[PastError]:
        return list({error.id: error for error in self._select("fix != ''")}.values())
