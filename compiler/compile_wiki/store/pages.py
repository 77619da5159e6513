"""What we last knew of the files that we write: the wiki's pages and summaries, and the team's entries."""

import json
from dataclasses import asdict, astuple, dataclass, field

from compile_wiki.store.database import Table


@dataclass
class PageRecord:
    name: str
    baseline: str = ""
    intended: str | None = None
    head: str = ""  # The frontmatter, title and article as last rendered. A person may have changed them.
    made_from: str = ""  # A fingerprint of the learnings and templates behind the baseline.


@dataclass
class Sentence:
    """One sentence of an article."""

    paragraph: int  # The same for all the sentences of a paragraph.
    text: str
    cites: list[str]  # The ids of the entries that it rests on.
    versions: list[str]  # Those entries' versions when it was written.
    see: str = ""  # A topic whose page it links to.


@dataclass
class Summary:
    """What a model wrote of a topic. `overview` and `related`, of format 1, stand until it has an article."""

    description: str = ""
    overview: str = ""
    related: list[str] = field(default_factory=list)
    covers: list[str] = field(default_factory=list)  # The ids on the page when it was described.
    sentences: list[Sentence] = field(default_factory=list)  # The article.
    seen: list[str] = field(default_factory=list)  # The versions of entries that the model has been given.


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
        if not row:
            return Summary()
        related, covers, sentences, seen = map(json.loads, row[3:])
        return Summary(row[1], row[2], related, covers, [Sentence(**one) for one in sentences], seen)

    def save_summary(self, topic: str, summary: Summary) -> None:
        lists = summary.related, summary.covers, list(map(asdict, summary.sentences)), summary.seen
        sql = "INSERT OR REPLACE INTO topics VALUES (?, ?, ?, ?, ?, ?, ?)"
        self.db.run(sql, topic, summary.description, summary.overview, *map(json.dumps, lists))

    def summarised(self) -> list[str]:
        return self.db.column("SELECT name FROM topics")

    def note_written(self, paragraph: str) -> None:
        """`paragraph` is a hash."""
        self.db.run("INSERT OR IGNORE INTO written_paragraphs VALUES (?)", paragraph)

    def has_written(self, paragraph: str) -> bool:
        return bool(self.db.value("SELECT 1 FROM written_paragraphs WHERE hash = ?", paragraph))


@dataclass
class SharedFile:
    """A version is a fingerprint of an entry's words."""

    id: str
    committed: str = ""  # The committed version that the learning is in step with.
    written: list[str] = field(default_factory=list)  # Ours, and not yet seen in a commit. "" is a removal.
    blob: str = ""  # The file in the latest commit that we have seen, or "" if that has none.
    age: list[int] = field(default_factory=list)  # That commit's place in the file's history.

    def knows(self, version: str) -> bool:
        """Whether we wrote this version, or are in step with it."""
        return version == self.committed or version in self.written

    def note_committed(self, version: str) -> None:
        self.committed = version
        self.written = [other for other in self.written if other != version]


class Shared(Table):
    """For each learning that also has a file in the team's folder, what we last knew of that file."""

    def all(self) -> dict[str, SharedFile]:
        return {id: SharedFile(**json.loads(body)) for id, body in self.db.run("SELECT * FROM shared")}

    def save(self, file: SharedFile) -> None:
        self.db.run("INSERT OR REPLACE INTO shared VALUES (?, ?)", file.id, json.dumps(vars(file)))
