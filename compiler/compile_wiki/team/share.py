"""Write the user's entries to the team's folder, for an ordinary pull request. Nothing is committed."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import draft_of, saved_like, write_text
from compile_wiki.core.guard import check_of
from compile_wiki.core.learning import Learning
from compile_wiki.core.project import Project
from compile_wiki.hook.shared.team import FOLDER
from compile_wiki.reconcile.rules import gist
from compile_wiki.store import Store
from compile_wiki.store.pages import SharedFile
from compile_wiki.team import commits, readme
from compile_wiki.team.changes import REMOVED, version
from compile_wiki.team.entry import BadEntry, id_of, parse, render
from compile_wiki.team.folder import read
from compile_wiki.team.names import name_for
from compile_wiki.team.scrub import Scrubber


@dataclass(frozen=True)
class Held:
    id: str
    statement: str
    reason: str


@dataclass
class Report:
    """Paths are relative to the checkout."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    held: list[Held] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class Sharing:
    def __init__(self, project: Project, store: Store) -> None:
        self.checkout, self.store, self.scrub = project.checkout, store, Scrubber(project)
        self._path("")  # Refuses a symlink before anything is read.
        self.folder = read(self.checkout, self.scrub.redact)
        # An id has two files once two branches that shared different versions of it are merged.
        self.names: dict[str, list[str]] = {}
        for name in sorted(self.folder.stamps):
            self.names.setdefault(id_of(name), []).append(name)
        self.records = store.shared.all()
        self.history = commits.history(self.checkout)
        self.merged = commits.merged(self.checkout, commits.default_refs(project.root).values())
        self.on_any_branch = commits.history(self.checkout, "--all")
        gone = [file for id, file in self.history.items() if id not in self.names]
        ours = {id for id in self.history if (own := store.learnings.get(id)) and own.note != REMOVED}
        # What the team removed must not come back under another id.
        self.unwanted = {
            gist(entry.text())
            for entry in commits.entries(self.checkout, gone)
            if entry and entry.id not in ours
        }
        self.report = Report(problems=self.folder.problems)

    def run(self, ids: list[str]) -> Report:
        """Share the learnings that `ids` name, even those that would be held back. With no ids, share all."""
        named = [self.store.learnings.require(id) for id in dict.fromkeys(ids)]
        for learning in named:
            if learning.status != "active":
                raise CompileWikiError(
                    f"{learning.id} is {learning.status}, and only active learnings are shared. "
                    f"`compile-wiki restore {learning.id}` makes it active."
                )
        learnings = named or self.store.learnings.all()
        for learning in learnings:
            for name in self.names.get(learning.id, []):
                self._keep_in_step(learning, name, bool(named))
        if not named:
            self._remove_purged()
        said = {gist(entry.text()) for entry in self.folder.entries.values()}
        for learning in learnings:
            if learning.id not in self.names and learning.status == "active":
                entry, names_home = self._scrubbed(learning)
                if not named and (learning.origin == "team" or gist(entry.text()) in said):
                    continue
                if not named and (reason := self._reason_to_hold(entry, names_home)):
                    self._hold(learning, reason)
                elif self._write(name_for(entry, render(entry), self.scrub.redact), entry, self.report.added):
                    said.add(gist(entry.text()))
        if self.report.added:
            self._add_readme()
        return self.report

    def _add_readme(self) -> None:
        """Only once, since the team may have changed or removed it, on any branch."""
        is_there = any(path.name.lower() == readme.NAME.lower() for path in self._path("").iterdir())
        if not is_there and not commits.ever_held(self.checkout, readme.NAME):
            _save(self._path(readme.NAME), readme.TEXT)
            self.report.added.append(f"{FOLDER}/{readme.NAME}")

    def _reason_to_hold(self, entry: Learning, names_home: bool) -> str:
        reasons = {
            "it was removed from the folder": entry.id in self.history or gist(entry.text()) in self.unwanted,
            "it is committed on another branch": entry.id in self.on_any_branch,
            "it is a preference": entry.kind == "preference",
            "it names a home folder": names_home,
            "what it names is gone from the code, or changed": entry.stale,
        }
        return next((reason for reason, holds in reasons.items() if holds), "")

    def _keep_in_step(self, learning: Learning, name: str, is_named: bool) -> None:
        file, record = self.folder.entries.get(name), self.records.get(learning.id)
        if not file:
            return
        is_ours = record is not None and record.knows(version(file))
        entry, names_home = self._scrubbed(learning)
        if learning.status in ("retired", "superseded"):
            if is_ours and learning.origin != "team" and learning.note != REMOVED:
                self._remove(name, learning.id)
        elif learning.status == "active" and version(file) not in (version(learning), version(entry)):
            if is_named or (is_ours and not names_home):
                # The team may have chosen its topic, kind and files.
                words = {part: getattr(entry, part) for part in ("statement", "why", "fix", "trust")}
                self._write(name, replace(file, id=learning.id, **words), self.report.updated)
            else:
                reason = "it names a home folder" if is_ours else "its file here has another version"
                self._hold(learning, reason)
        elif learning.status == "active" and (is_named or is_ours):
            ours, theirs = list(map(check_of, learning.guards)), list(map(check_of, file.guards))
            # Only naming the entry takes a guard out of its file, since a teammate may have put it there.
            checks = ours if is_named else theirs + [check for check in ours if check not in theirs]
            if checks != theirs:
                self._write(name, replace(file, id=learning.id, guards=checks), self.report.updated)

    def _remove_purged(self) -> None:
        for name, file in list(self.folder.entries.items()):
            id = id_of(name)
            record = self.records.get(id)
            is_ours = record is not None and record.knows(version(file))
            if is_ours and self.store.erased.holds(id) and not self.store.learnings.get(id):
                self._remove(name, id)

    def _scrubbed(self, learning: Learning) -> tuple[Learning, bool]:
        return self.scrub(learning, {seen.session for seen in self.store.learnings.evidence(learning.id)})

    def _hold(self, learning: Learning, reason: str) -> None:
        self.report.held.append(Held(learning.id, learning.statement, reason))

    def _write(self, name: str, entry: Learning, listed: list[str]) -> bool:
        path, text = self._path(name), render(entry)
        try:
            written = parse(name, text)
        except BadEntry:
            self._hold(entry, "it does not fit in a file, until you reword it")
            return False
        _save(path, text)
        self.folder.entries[name] = written
        self._record(entry.id, version(written))
        listed.append(f"{FOLDER}/{name}")
        return True

    def _remove(self, name: str, id: str) -> None:
        path = self._path(name)
        path.unlink()
        with suppress(OSError):
            path.parent.rmdir()
        del self.folder.entries[name]
        self._record(id, "")
        self.report.removed.append(f"{FOLDER}/{name}")

    def _record(self, id: str, written: str) -> None:
        record = self.records.get(id) or SharedFile(id)
        if id not in self.records and (past := self.merged.get(id)):
            record.blob, record.age = past.blob, past.age
        record.written = [*(other for other in record.written if other not in ("", written)), written]
        self.store.shared.save(record)

    def _path(self, name: str) -> Path:
        path = self.checkout
        for part in Path(FOLDER, name).parts:
            if (path := path / part).is_symlink():
                raise CompileWikiError(f"{path} is a symlink, and `share` writes through none. Replace it.")
        return path


def _save(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft_of(path).unlink(missing_ok=True)  # The repository may have put a symlink there.
    write_text(path, saved_like(path, text), 0o666)
