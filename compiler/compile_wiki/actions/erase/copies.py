"""Where a purged text has copies: the wiki's history, caches, indexes, and the files of the team."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from compile_wiki.actions.erase.history import rewrite
from compile_wiki.core.project import Project
from compile_wiki.delivery import recall, snapshot
from compile_wiki.hook.shared.team import FOLDER
from compile_wiki.index.chroma import Index
from compile_wiki.pipeline import publish
from compile_wiki.store import Store
from compile_wiki.store.purge import Purge
from compile_wiki.team import view
from compile_wiki.wiki.history import History


@contextmanager
def clearing_copies(project: Project, store: Store, scrub_file: Callable[[bytes], bytes]) -> Iterator[None]:
    """Clear our own copies, run the body's changes to the store as one transaction, and publish anew."""
    with project.lock():
        history = History(project)
        commits = rewrite(history, scrub_file)
        _remove_copies(project, store)
        with store.db.transaction():
            store.learnings.rename_commits(commits)
            store.state.wiki_head = history.head()
            yield
        Purge(store.db).compact()
        snapshot.write(project, store)
        view.write_declined(project, store)
    publish.refresh(project, store)  # The team's views went with the other copies.


def _remove_copies(project: Project, store: Store) -> None:
    for folder in ("replies", "cases", "team"):
        shutil.rmtree(project.folder / folder, ignore_errors=True)
    for pattern in ("*.backup", "*.html", ".*.draft"):
        for path in project.folder.glob(pattern):
            path.unlink()
    recall.erase(project)
    Index(project, store).erase()


def shared_files(project: Project) -> list[Path]:
    """The team's folder, and the files that can hold its summary."""
    instructions = [project.checkout / name for name in view.INSTRUCTIONS]
    return [*(project.checkout / FOLDER).rglob("*.md"), *instructions]
