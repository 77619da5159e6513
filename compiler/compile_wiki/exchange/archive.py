"""Move imported originals aside, and take their lines out of the folder's MEMORY.md."""

from pathlib import Path

from compile_wiki.core.files import read_text, saved_like, write_text
from compile_wiki.core.learning import fingerprint
from compile_wiki.core.project import Project
from compile_wiki.exchange.find import ARCHIVE
from compile_wiki.exchange.markdown_file import is_index, pointed_at
from compile_wiki.exchange.notes import MemoryFile
from compile_wiki.store import Store


def archive(project: Project, store: Store, folder: Path, files: list[MemoryFile]) -> None:
    with project.lock():
        moved, originals = set(), store.state.archived_originals
        try:
            for file in files:
                if not file.may_move or file.outcome == "skipped":
                    continue
                if reason := _reason_to_stay(store, file):
                    file.remark = f"not archived: {reason}"
                    continue
                target = _free_name(folder / ARCHIVE / file.name)
                target.parent.mkdir(parents=True, exist_ok=True)
                file.path.rename(target)
                file.archived = str(target)
                moved.add(file.path)
                originals[str(file.path)] = {"ids": file.imported, "to": str(target), "lines": []}
        finally:
            if moved:
                for path, index, line in _cut_index_lines(folder, moved):
                    originals[str(path)]["lines"].append([str(index), line])
            store.state.archived_originals = originals


def _cut_index_lines(folder: Path, moved: set[Path]) -> list[tuple[Path, Path, str]]:
    """Remove the lines that point to these files. Return each with its file and the index that held it."""
    cut = []
    for index in filter(is_index, list(folder.iterdir())):
        lines, kept = read_text(index).split("\n"), []
        for line in lines:
            path = pointed_at(line, folder)
            if path and path in moved:
                cut.append((path, index, line))
            else:
                kept.append(line)
        if kept != lines:
            write_text(index, saved_like(index, "\n".join(kept)))
    return cut


def put_back(store: Store, undone: set[str]) -> int:
    """Return the originals of these learnings to their places, with their index lines. Say how many."""
    originals, returned = store.state.archived_originals, 0
    for name, original in list(originals.items()):
        if undone.isdisjoint(original["ids"]) or Path(name).exists() or not Path(original["to"]).exists():
            continue
        Path(original["to"]).rename(name)
        for index_name, line in original["lines"]:
            index = Path(index_name)
            text = read_text(index).strip("\n") if index.exists() else ""
            write_text(index, saved_like(index, f"{text}\n{line}\n".lstrip("\n")))
        del originals[name]
        returned += 1
    store.state.archived_originals = originals
    return returned


def _reason_to_stay(store: Store, file: MemoryFile) -> str:
    statuses = {one.status for id in file.imported + file.known if (one := store.learnings.get(id))}
    if "midway" in store.state.problems:
        return "the pages are not written yet"
    if "proposed" in statuses and "active" not in statuses:
        return "its entries wait for review; import it again after that"
    return "it changed during the import" if fingerprint(read_text(file.path)) != file.digest else ""


def _free_name(path: Path) -> Path:
    free, number = path, 1
    while free.exists() or free.is_symlink():
        number += 1
        free = path.with_stem(f"{path.stem}-{number}")
    return free
