"""The part of one store that a search covers: the documents that pass its filters, as results."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from compile_wiki.core.errors import UsageError
from compile_wiki.core.learning import KINDS, Learning, topic_name
from compile_wiki.core.project import Project
from compile_wiki.delivery.errors import fix_to_tell
from compile_wiki.store import Store
from compile_wiki.store.documents import Document, Type
from compile_wiki.wiki.layout import page_paths


@dataclass(frozen=True)
class Filters:
    """Only learnings have a kind, a topic and an importance, so those leave out errors and passages."""

    kind: str = ""
    topic: str = ""
    file: str = ""  # A file or a folder: its whole path, or any run of its parts.
    importance: int = 0  # The least.

    def __post_init__(self) -> None:
        if self.kind not in ("", *KINDS):
            raise UsageError(f"There is no kind {self.kind!r}. Choose from {', '.join(KINDS)}.")

    @property
    def need_a_learning(self) -> bool:
        return bool(self.kind or self.topic or self.importance)

    def admit(self, learning: Learning) -> bool:
        return (
            self.kind in ("", learning.kind)
            and (not self.topic or topic_name(self.topic) == learning.topic)
            and learning.importance >= self.importance
        )


@dataclass
class Result:
    id: str
    text: str
    source: str  # The path of the page or the mined file. For a past error, "session <id>".
    type: Type
    learning: Learning | None = None
    score: float = 0.0

    @property
    def place(self) -> tuple[str, str]:
        """Results in one place count as one, so that a long file cannot crowd the rest out."""
        return self.source, "" if self.type == "passage" else self.id


class Scope:
    def __init__(self, project: Project, store: Store, filters: Filters, with_waiting: bool = False) -> None:
        self.project, self.store, self.filters = project, store, filters
        self._statuses = ("active", "proposed") if with_waiting else ("active",)
        self.file_sizes = store.mined.sizes()
        self._team_files = store.state.team_files
        self._results: dict[int, Result | None] = {}

    def result(self, document: Document) -> Result | None:
        """None if the document is filtered out or no longer holds."""
        if document.number not in self._results:
            show = {"learning": self._learning, "error": self._error, "passage": self._passage}
            self._results[document.number] = show[document.type](document)
        return self._results[document.number]

    def _learning(self, document: Document) -> Result | None:
        learning = self.store.learnings.get(document.id)
        if not learning or learning.status not in self._statuses or learning.stale:
            return None
        if not self.filters.admit(learning):
            return None
        if self.filters.file and not self._is_wanted(learning.all_files()):
            return None
        page = self._team_files.get(learning.id) or self._pages.get(learning.topic, self.project.wiki)
        return Result(learning.id, learning.text(), str(page), "learning", learning)

    def _error(self, document: Document) -> Result | None:
        if not (told := fix_to_tell(self.store, document.id)):
            return None
        error, learning = told
        if self.filters.file and not self._is_wanted(error.files + error.fixed_files):
            return None
        error.fix = learning.fix
        return Result(learning.id, error.text(), f"session {error.session}", "error")

    def _passage(self, document: Document) -> Result | None:
        if self.filters.file and not self._is_wanted([document.source]):
            return None
        return Result(document.id, document.text, document.source, "passage")

    def _is_wanted(self, files: list[str]) -> bool:
        wanted, root = Path(self.filters.file), self.project.root
        paths = [root / file for file in files]
        if any(path.is_relative_to(root / wanted) for path in paths):
            return True
        inside = [path.relative_to(root) if path.is_relative_to(root) else path for path in paths]
        return any(f"/{wanted.as_posix()}/" in f"/{path.as_posix()}/" for path in inside)

    @cached_property
    def candidates(self) -> set[int] | None:
        """A quick first cut by the filters, if there are any, as document numbers."""
        filters, root = self.filters, self.project.root
        if filters == Filters():
            return None
        name = "" if root.is_relative_to(root / filters.file) else Path(filters.file).name
        topic = topic_name(filters.topic) if filters.topic else ""
        return self.store.documents.narrowed(filters.kind, topic, filters.importance, name)

    @cached_property
    def _pages(self) -> dict[str, Path]:
        return page_paths(self.project, self.store)
