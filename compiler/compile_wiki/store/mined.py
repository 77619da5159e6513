"""The files that `mine` has read."""

from dataclasses import astuple, dataclass
from pathlib import Path

from compile_wiki.core.learning import fingerprint
from compile_wiki.store.database import Table
from compile_wiki.store.documents import Documents


@dataclass(frozen=True)
class MinedFile:
    path: str
    made_from: str  # Changes when the file does, or the way that it is redacted.
    passages: int
    skipped: str  # Why its contents could not be used.


class Mined(Table):
    def under(self, folder: Path) -> dict[str, MinedFile]:
        files = (MinedFile(*row) for row in self.db.run("SELECT * FROM mined"))
        return {file.path: file for file in files if Path(file.path).is_relative_to(folder)}

    def sizes(self) -> dict[str, int]:
        """How many passages each file has."""
        return dict(map(tuple, self.db.run("SELECT path, passages FROM mined WHERE passages")))

    def save(self, path: str, made_from: str, passages: list[str], skipped: str = "") -> MinedFile:
        """A passage that has not changed keeps its id and its vector."""
        texts = {fingerprint(path, text)[:16]: text for text in passages}
        for id in set(self._ids(path)) - set(texts):
            Documents(self.db).drop("passage", id)
        for id, text in texts.items():
            Documents(self.db).put("passage", id, text, path)
        file = MinedFile(path, made_from, len(texts), skipped)
        self.db.run("INSERT OR REPLACE INTO mined VALUES (?, ?, ?, ?)", *astuple(file))
        return file

    def remove(self, path: str) -> None:
        for id in self._ids(path):
            Documents(self.db).drop("passage", id)
        self.db.run("DELETE FROM mined WHERE path = ?", path)

    def _ids(self, path: str) -> list[str]:
        return self.db.column("SELECT id FROM documents WHERE source = ? AND +type = 'passage'", path)
