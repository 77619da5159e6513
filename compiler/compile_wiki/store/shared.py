"""For each learning that also has a file in the team's folder, what we last knew of that file."""

import json
from dataclasses import dataclass, field

from compile_wiki.store.database import Table


@dataclass
class SharedFile:
    """A version is a fingerprint of an entry's words."""

    id: str
    committed: str = ""  # The committed version that the learning is in step with.
    written: list[str] = field(default_factory=list)  # Ours, and not yet seen in a commit. "" is a removal.
    blob: str = ""  # The file in the latest commit that we have seen, or "" if that has none.
    age: list[int] = field(default_factory=list)  # That commit's place in the file's history.


class Shared(Table):
    def all(self) -> dict[str, SharedFile]:
        return {id: SharedFile(**json.loads(body)) for id, body in self.db.run("SELECT * FROM shared")}

    def save(self, file: SharedFile) -> None:
        self.db.run("INSERT OR REPLACE INTO shared VALUES (?, ?)", file.id, json.dumps(vars(file)))
