"""What the user keeps telling the agent. It calls no model, and only `make_rule` changes anything."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from compile_wiki.actions import curate
from compile_wiki.actions.query import reading
from compile_wiki.agents.claude_code.memory import instruction_lines
from compile_wiki.agents.hooks import loaded_by_any
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.learning import Evidence, Learning, Remark
from compile_wiki.core.project import Project
from compile_wiki.core.text.lines import clip
from compile_wiki.core.text.redact import Redactor
from compile_wiki.delivery.names import common_words
from compile_wiki.hook.shared.matching import TELLING
from compile_wiki.index.chroma import Index
from compile_wiki.reflect.closeness import Closeness, instructs
from compile_wiki.reflect.groups import groups_of
from compile_wiki.store import Store

MOST_COMPARED = 2000  # The latest remarks and entries. Each is compared with all the others.


@dataclass
class Repeat:
    statement: str
    learning: Learning | None = None  # The entry that covers it.
    evidence: list[Evidence] = field(default_factory=list)  # The user's quotes that the entry has.
    remarks: list[Remark] = field(default_factory=list)  # Loose ones, the most typical first.
    instruction: tuple[Path, str] | None = None  # The file, such as CLAUDE.md, and its line that says it.

    @property
    def id(self) -> str:
        return self.learning.id if self.learning else self.remarks[0].id

    @property
    def is_active(self) -> bool:
        return self.learning is not None and self.learning.status == "active"

    def quotes(self) -> list[Evidence]:
        quotes = [*self.evidence, *(remark.evidence for remark in self.remarks)]
        return list({(seen.line, seen.quote): seen for seen in quotes}.values())

    def sessions(self) -> list[str]:
        """Oldest first."""
        quotes = sorted(self.quotes(), key=lambda seen: seen.at)
        return list(dict.fromkeys(seen.session for seen in quotes if seen.session))

    def dates(self) -> tuple[str, str]:
        """When it was first and last said."""
        times = [seen.at for seen in self.quotes()]
        return min(times), max(times)

    def to_json(self) -> dict[str, Any]:
        first, last = self.dates()
        instruction = None
        if self.instruction:
            path, line = self.instruction
            instruction = {"file": str(path), "line": line}
        return {
            "id": self.id,
            "statement": self.statement,
            "sessions": self.sessions(),
            "first_said_at": first,
            "last_said_at": last,
            "quotes": [{"quote": one.quote, "at": one.at, "session": one.session} for one in self.quotes()],
            "learning": self.learning.id if self.learning else None,
            "status": self.learning.status if self.learning else None,
            "relapses": self.learning.relapses if self.learning else 0,
            "instruction": instruction,
        }


def find(project: Project, by_agent: bool) -> list[Repeat]:
    """Most repeated first. An agent gets only active entries, since it is never shown a remark."""
    with reading(project) as store:
        closeness = Closeness(Index(project, store))
        entries = store.learnings.all("active") if by_agent else store.learnings.all("active", "proposed")
        repeats = {entry.id: _of_entry(entry, store) for entry in entries}
        groups = [] if by_agent else _place_remarks(project, store, repeats, closeness)
        found = [repeat for repeat in repeats.values() if len(repeat.sessions()) > 1]
        found += [Repeat(group[0].statement, remarks=group) for group in groups]
        _find_instructions(project, found, closeness)
    found.sort(key=lambda repeat: (len(repeat.sessions()), repeat.dates()[1], repeat.id), reverse=True)
    return found


def _of_entry(entry: Learning, store: Store) -> Repeat:
    quotes = [seen for seen in store.learnings.evidence(entry.id) if seen.role == "user"]
    return Repeat(entry.statement, entry, quotes)


def _place_remarks(
    project: Project, store: Store, repeats: dict[str, Repeat], closeness: Closeness
) -> list[list[Remark]]:
    """Add each loose remark to the entry that it repeats, and return the groups that the others form."""
    shown = [repeat for repeat in repeats.values() if repeat.is_active or len(repeat.sessions()) > 1]
    quoted = {seen.line: seen.quote for repeat in shown for seen in repeat.evidence}
    loose = [
        remark
        for remark in store.remarks.all()
        if not remark.learning and remark.evidence.quote not in quoted.get(remark.evidence.line, "")
    ][-MOST_COMPARED:]
    entries = [repeat.learning for repeat in shown if repeat.learning and repeat.learning.kind != "pitfall"]
    repeated = closeness.repeated_entries(loose, entries[-MOST_COMPARED:])
    for remark in loose:
        if remark.id in repeated:
            repeats[repeated[remark.id]].remarks.append(remark)
    common = {word for word, worth in common_words(project.root).items() if worth < TELLING}
    return groups_of([remark for remark in loose if remark.id not in repeated], closeness, common)


def _find_instructions(project: Project, repeats: list[Repeat], closeness: Closeness) -> None:
    files = {line: path for path, line in instruction_lines(loaded_by_any(project)) if instructs(line)}
    said = closeness.repeated_lines([repeat.statement for repeat in repeats], list(files))
    redact = Redactor(project.settings.redact)
    for repeat, lines in zip(repeats, said, strict=True):
        if lines:
            repeat.instruction = files[lines[0]], clip(redact(lines[0]), 240)


def with_id(project: Project, id: str) -> Repeat:
    """A group answers to the id of any of its remarks, since a new remark can change which comes first."""
    for repeat in find(project, by_agent=False):
        if id.strip().lower() in (repeat.id, *(remark.id for remark in repeat.remarks)):
            return repeat
    raise CompileWikiError(f"There is no repeat {id!r}. `compile-wiki repeats` shows the ids.")


def make_rule(project: Project, repeat: Repeat, words: str = "") -> str:
    """Make it an active entry that carries all its quotes, as a person's choice. Return the entry's id."""
    if not repeat.learning:
        return curate.remember(project, words or repeat.statement, by_agent=False, remarks=repeat.remarks).id
    curate.review(project, [repeat.id], "edit" if words else "keep", words)
    return repeat.id
