"""Make documents and code searchable, as redacted passages. They never enter the wiki."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from compile_wiki.core.errors import CompileWikiError, UsageError
from compile_wiki.core.files import read_text
from compile_wiki.core.learning import fingerprint
from compile_wiki.core.project import Project
from compile_wiki.core.text.redact import Redactor
from compile_wiki.hook.switches import is_excluded
from compile_wiki.index.chroma import Index
from compile_wiki.search.split import passages
from compile_wiki.search.walk import walk
from compile_wiki.store import Store, open_store
from compile_wiki.store.documents import MinedFile

MAX_BYTES = 2 * 2**20
FILES_PER_COMMIT = 20

OnProgress = Callable[[str, int, int], None]  # The stage, how much is done, and of how much.


@dataclass
class Report:
    mined: int = 0  # Files that were new or had changed.
    passages: int = 0  # In those files.
    unchanged: int = 0
    removed: int = 0
    skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # Paths, by reason.
    limitation: str = ""


def mine(project: Project, path: Path, on_progress: OnProgress = lambda stage, done, total: None) -> Report:
    """Bring what the store has from the file or folder up to date. An interrupted run is resumed."""
    project.refuse_if_excluded()
    top = path.expanduser().resolve()
    report = Report()
    if is_excluded(str(top), project.settings.exclude):
        raise CompileWikiError(f"{top} is excluded. Take it off the `exclude` setting to mine it.")
    with open_store(project, create=top.exists()) as store:
        known = store.mined.under(top)
        if not top.exists() and not known:
            raise UsageError(f"{path} does not exist. Give `mine` a file or a folder.")
        files = []
        for file, reason in walk(project, top):
            if reason:
                report.skipped[reason].append(str(file))
            else:
                files.append(file)
        with store.db.transaction():
            for gone in set(known) - set(map(str, files)):
                store.mined.remove(gone)
                if known[gone].passages:
                    report.removed += 1
        for start in range(0, len(files), FILES_PER_COMMIT):
            on_progress("Reading", start, len(files))
            _update(project, store, files[start : start + FILES_PER_COMMIT], known, report)
        index = Index(project, store)
        index.catch_up(["passage"], lambda done, total: on_progress("Embedding", done, total))
        report.limitation = index.limitation
    return report


def _update(
    project: Project, store: Store, files: list[Path], known: dict[str, MinedFile], report: Report
) -> None:
    redact, changed = Redactor(project.settings.redact), []
    for file in files:
        before = known.get(str(file))
        try:
            stat = file.stat()
            stamp = stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size
            made_from = fingerprint(str(stamp), *project.settings.redact)
            if before and before.made_from == made_from:
                skipped = before.skipped
                if not skipped:
                    report.unchanged += 1
            else:
                text, skipped = _read(file, stat.st_size)
                # The whole text is redacted first, since a cut could fall inside a secret.
                changed.append((str(file), made_from, list(passages(redact(text))), skipped))
        except OSError:
            skipped = "unreadable"
            changed.append((str(file), "", [], skipped))
        if skipped:
            report.skipped[skipped].append(str(file))
    if changed:
        with store.db.transaction():
            saved = [store.mined.save(*change) for change in changed]
        report.mined += sum(not file.skipped for file in saved)
        report.passages += sum(file.passages for file in saved)


def _read(file: Path, size: int) -> tuple[str, str]:
    """The text, or the reason that there is none."""
    if size > MAX_BYTES:
        return "", f"over {MAX_BYTES >> 20} MB"
    try:
        text = read_text(file)
    except CompileWikiError:
        return "", "not UTF-8 or UTF-16 text"
    return ("", "not UTF-8 or UTF-16 text") if "\0" in text else (text, "")
