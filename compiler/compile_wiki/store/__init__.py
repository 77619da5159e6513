"""The record: one SQLite database per project."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import make_private, write_text
from compile_wiki.core.project import Project
from compile_wiki.core.text.dates import timestamp
from compile_wiki.store.database import Database
from compile_wiki.store.deliveries import Deliveries, Firings
from compile_wiki.store.documents import Documents, Mined
from compile_wiki.store.erased import Erased
from compile_wiki.store.failures import Failures
from compile_wiki.store.handoffs import Handoffs
from compile_wiki.store.learnings import Learnings
from compile_wiki.store.mentions import Mentions
from compile_wiki.store.pages import Pages, Shared
from compile_wiki.store.queue import Queue
from compile_wiki.store.remarks import Remarks, Unreflected
from compile_wiki.store.state import State


class Store:
    def __init__(self, path: Path | None = None) -> None:
        self.db = Database(path)
        self.state = State(self.db)
        self.learnings = Learnings(self.db)
        self.remarks = Remarks(self.db)
        self.unreflected = Unreflected(self.db)
        self.documents = Documents(self.db)
        self.failures = Failures(self.db)
        self.firings = Firings(self.db)
        self.handoffs = Handoffs(self.db)
        self.mentions = Mentions(self.db)
        self.mined = Mined(self.db)
        self.deliveries = Deliveries(self.db)
        self.erased = Erased(self.db)
        self.shared = Shared(self.db)
        self.pages = Pages(self.db)
        self.queue = Queue(self.db)

    def close(self) -> None:
        self.db.connection.close()

    def copy(self) -> "Store":
        """A copy in memory, for trying things."""
        copy = Store()
        self.db.connection.backup(copy.db.connection)
        return copy

    def today(self) -> str:
        """The project's latest activity, which scores count their days up to."""
        return self.state.latest_activity

    def saw_activity(self, at: str) -> None:
        self.state.latest_activity = max(self.today(), min(at, timestamp()))

    def set_notices(self, messages: list[str]) -> None:
        """Have the next session show these once, in place of the earlier ones if there is any new one."""
        if messages:
            self.state.notices = [[time.time(), message] for message in messages]

    def set_problem(self, name: str, message: str | None) -> None:
        """Keep a message for `status` and the next session, or clear it with None."""
        problems = {**self.state.problems, name: message}
        self.state.problems = {name: message for name, message in problems.items() if message}


@contextmanager
def open_store(project: Project, *, create: bool = True) -> Iterator[Store]:
    """Without `create`, a project that has no store reads as empty and stays without one."""
    path = project.store_path
    if create and not path.exists():
        write_text(make_private(project.folder) / "root", str(project.root))
        path.touch(0o600)
    try:
        with closing(Store(path if path.exists() else None)) as store:
            yield store
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
        raise CompileWikiError(
            f"The store {path} is damaged ({error}). Move it away and run `compile-wiki`: "
            "the pages bring back every active learning."
        ) from None
