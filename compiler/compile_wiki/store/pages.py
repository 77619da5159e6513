"""What we last knew of the files that we write: the wiki's pages and summaries, and the team's entries."""

import json
from dataclasses import astuple, dataclass, field

from compile_wiki.store.database import Table


@dataclass
class PageRecord:
    name: str
    baseline: str = ""
    intended: str | None = None
    head: str = ""  # The frontmatter, title and overview as last rendered. A person may have changed them.
    made_from: str = ""  # A fingerprint of the learnings and templates behind the baseline.


@dataclass
class Summary:
    description: str = ""
    overview: str = ""
    related: list[str] = field(default_factory=list)
    covers: list[str] = field(default_factory=list)  # The ids on the page when it was written.


class Pages(Table):
    def names(self) -> list[str]:
        return self.db.column("SELECT name FROM pages")

    def all(self) -> dict[str, PageRecord]:
        return {row["name"]: PageRecord(*row) for row in self.db.run("SELECT * FROM pages")}

    def head(self, name: str) -> str:
        return str(self.db.value("SELECT head FROM pages WHERE name = ?", name) or "")

    def save(self, record: PageRecord) -> None:
        self.db.run("INSERT OR REPLACE INTO pages VALUES (?, ?, ?, ?, ?)", *astuple(record))

    def remove(self, name: str) -> None:
        self.db.run("DELETE FROM pages WHERE name = ?", name)

    def summary(self, topic: str) -> Summary:
        row = self.db.run("SELECT * FROM topics WHERE name = ?", topic).fetchone()
        return Summary(row[1], row[2], json.loads(row[3]), json.loads(row[4])) if row else Summary()

    def save_summary(self, topic: str, summary: Summary) -> None:
        lists = json.dumps(summary.related), json.dumps(summary.covers)
        sql = "INSERT OR REPLACE INTO topics VALUES (?, ?, ?, ?, ?)"
        self.db.run(sql, topic, summary.description, summary.overview, *lists)


@dataclass
class SharedFile:
    """A version is a fingerprint of an entry's words."""

    id: str
    committed: str = ""  # The committed version that the learning is in step with.
    written: list[str] = field(default_factory=list)  # Ours, and not yet seen in a commit. "" is a removal.
    blob: str = ""  # The file in the latest commit that we have seen, or "" if that has none.
    age: list[int] = field(default_factory=list)  # That commit's place in the file's history.


class Shared(Table):
    """For each learning that also has a file in the team's folder, what we last knew of that file."""

    def all(self) -> dict[str, SharedFile]:
        return {id: SharedFile(**json.loads(body)) for id, body in self.db.run("SELECT * FROM shared")}

    def save(self, file: SharedFile) -> None:
        self.db.run("INSERT OR REPLACE INTO shared VALUES (?, ?)", file.id, json.dumps(vars(file)))
