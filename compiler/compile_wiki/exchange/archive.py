"""Move imported originals aside, and take their lines out of the folder's MEMORY.md."""

from itertools import count
from pathlib import Path

from compile_wiki.exchange.find import ARCHIVE
from compile_wiki.exchange.markdown_file import is_index, pointed_at
from compile_wiki.exchange.notes import Source
from compile_wiki.files import read_text, saved_like, write_text
from compile_wiki.learning import fingerprint
from compile_wiki.project import Project
from compile_wiki.store import Store


def archive(project: Project, store: Store, folder: Path, sources: list[Source]) -> None:
    with project.lock():
        moved = set()
        try:
            for source in sources:
                if not source.may_move or source.outcome == "skipped":
                    continue
                if reason := _reason_to_stay(store, source):
                    source.remark = f"not archived: {reason}"
                    continue
                target = _free_name(folder / ARCHIVE / source.name)
                target.parent.mkdir(parents=True, exist_ok=True)
                source.path.rename(target)
                source.archived = str(target)
                moved.add(source.path)
        finally:
            for index in filter(is_index, list(folder.iterdir()) if moved else []):
                lines = read_text(index).split("\n")
                kept = [line for line in lines if pointed_at(line, folder) not in moved]
                if kept != lines:
                    write_text(index, saved_like(index, "\n".join(kept)))


def _reason_to_stay(store: Store, source: Source) -> str:
    statuses = {one.status for id in source.imported + source.known if (one := store.learnings.get(id))}
    if "midway" in store.problems():
        return "the pages are not written yet"
    if "proposed" in statuses and "active" not in statuses:
        return "its entries wait for review; import it again after that"
    return "it changed during the import" if fingerprint(read_text(source.path)) != source.digest else ""


def _free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(name for name in names if not name.exists() and not name.is_symlink())
