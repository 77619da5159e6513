"""What `lint` reports. Looking changes nothing and calls no model."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import read_text
from compile_wiki.core.git.repository import Repository
from compile_wiki.core.learning import Learning, paths_in
from compile_wiki.core.project import Project
from compile_wiki.core.text.markdown import pieces
from compile_wiki.hook.shared.team import FOLDER
from compile_wiki.reconcile import policy, rules
from compile_wiki.store import Store
from compile_wiki.upkeep import losses, staleness
from compile_wiki.upkeep.losses import Loss
from compile_wiki.upkeep.words import relies_on
from compile_wiki.wiki import article, memory_index
from compile_wiki.wiki.layout import page_name
from compile_wiki.wiki.page import parse, verbatim_lines
from compile_wiki.wiki.readback import page_files

MOST_ENTRIES, MOST_CHARS = 60, 25_000
RELAPSES = 2

PlaceOf = Callable[[Learning], str]

_WIKI_LINK = re.compile(r"(?<!\\)\[\[(wiki_[^\]|#]*?)(?:\.md)?(?:[|#][^\]]*)?\]\]")
_LINK = re.compile(r"(?<!\\)\]\((?:<([^>#]*)[^>]*>|((?:[^\s()#?]|\([^\s()]*\))*)[^\s)]*)(?: [^)]*)?\)")
_ELSEWHERE = re.compile(r"[A-Za-z][\w+.-]*:|//|~")


@dataclass(frozen=True)
class Finding:
    type: str
    place: str  # A file, with its line where we know it.
    message: str
    ids: list[str] = field(default_factory=list)


def in_wiki(project: Project, store: Store) -> list[Finding]:
    learnings = store.learnings.all("active")
    entries = {path: parse(read_text(path)).entries for path in page_files(project).values()}
    places = {entry.id: path.name for path, own in entries.items() for entry in own}

    def place_of(learning: Learning) -> str:
        return places.get(learning.id, f"{page_name(learning.topic)}.md")

    found = _among(learnings, lambda: staleness.find(Repository(project.root), store, learnings), place_of)
    found += _waiting_conflicts(store, place_of)
    found += _faded_or_repeated(learnings, store.today(), place_of)
    for path, own in entries.items():
        found += _outdated_citations(path, store, {entry.id for entry in own})
        if size := _size_if_too_large(path, len(own)):
            found.append(Finding("oversized", path.name, f"It has {size}. Move some to another page."))
    for path in sorted(set(project.wiki.glob("wiki_*.md")) - set(entries)):
        message = "It is not read. A page is a file with up to 40 letters, digits, _, . or - after wiki_."
        found.append(Finding("ignored", path.name, message))
    for path in [*entries, project.wiki / memory_index.FILE]:
        if path.is_file():
            found += _broken_links(path, path.name, project.root)
    return found


def in_team_folder(checkout: Path, by_file: dict[str, Learning], unreadable: list[str]) -> list[Finding]:
    """This needs no store and no home, so a team's CI can run it."""
    entries, repository = list(by_file.values()), Repository(checkout)
    places = {entry.id: f"{FOLDER}/{name}" for name, entry in by_file.items()}
    problems = [problem.partition(": ") for problem in unreadable]
    found = [Finding("malformed", place, message) for place, _, message in problems]
    found += _among(entries, lambda: losses.find(repository, entries), lambda entry: places[entry.id])
    for place in places.values():
        found += _broken_links(checkout / place, place, checkout)
    return found


def _waiting_conflicts(store: Store, place_of: PlaceOf) -> Iterator[Finding]:
    for waiting in store.learnings.waiting():
        other = store.learnings.get(waiting.replaces)
        is_conflict = waiting.status == "proposed" and "conflicts" in waiting.note
        if is_conflict and other and other.status == "active":
            message = f"{_quoted(waiting)} goes against {_quoted(other)}. Choose with `compile-wiki review`."
            yield Finding("contradiction", place_of(other), message, [other.id, waiting.id])


def _faded_or_repeated(learnings: list[Learning], today: str, place_of: PlaceOf) -> Iterator[Finding]:
    for learning in learnings:
        quoted = _quoted(learning)
        if policy.has_faded(learning, today):
            message = f"{quoted} was last confirmed on {learning.said_at[:10]}. Pin it to keep it."
            yield Finding("faded", place_of(learning), message, [learning.id])
        if learning.relapses >= RELAPSES:
            what = "its error came again" if learning.kind == "pitfall" else "had to be repeated"
            message = f"{quoted} was delivered, yet {what} in {learning.relapses} sessions: reword it."
            yield Finding("repeated", place_of(learning), message, [learning.id])


def _size_if_too_large(page: Path, entries: int) -> str:
    if entries > MOST_ENTRIES:
        return f"{entries} entries"
    characters = len(read_text(page))
    return f"{characters:,} characters" if characters > MOST_CHARS else ""


def _among(
    learnings: list[Learning], find_losses: Callable[[], dict[str, Loss]], place_of: PlaceOf
) -> list[Finding]:
    """The findings that need only the entries and the code, and so apply to the team's folder too."""
    found: list[Finding] = []
    try:
        lost = find_losses()
    except CompileWikiError as error:
        lost, found = {}, [Finding("unchecked", "git", str(error))]
    for learning in learnings:
        for type, message in _about_loss(learning, lost.get(learning.id, Loss())):
            found.append(Finding(type, place_of(learning), f"{_quoted(learning)} {message}", [learning.id]))
    for one, other, relation in rules.proved_pairs(learnings):
        type, verb = ("duplicate", "repeats") if relation == "same" else ("contradiction", "goes against")
        message = f"{_quoted(other)} {verb} {_quoted(one)}. Keep one."
        found.append(Finding(type, place_of(other), message, [one.id, other.id]))
    return found


def _about_loss(learning: Learning, loss: Loss) -> Iterator[tuple[str, str]]:
    if loss.gone:
        yield "stale", f"needs what is gone from the code: {', '.join(loss.gone)}. Reword or remove it."
    if loss.changed:
        where = ", ".join(f"{change.name} in {change.file}" for change in loss.changed)
        yield "stale", f"states a value that the code has changed: {where}. Reword or remove it."
    named = paths_in(learning.text())
    for old, new in loss.moved.items():
        if old in named and relies_on(learning, old):
            yield "renamed", f"names {old}, which is now {new}. Reword it."


def _outdated_citations(path: Path, store: Store, on_page: set[str]) -> Iterator[Finding]:
    """Our own sentences go with their entries, so these are in paragraphs that a person edited."""
    versions, paragraphs = store.state.cited_by_people, article.paragraphs(parse(read_text(path)).intro)
    ours = [paragraph for paragraph in paragraphs if store.pages.has_written(article.key_of(paragraph))]
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if any(line in paragraph for paragraph in ours):
            continue
        for id in article.cited_in([line]):
            learning = store.learnings.get(id)
            if not learning or learning.status != "active":
                what = f"is {learning.status if learning else 'gone'}"
            elif id not in on_page:
                what = f"has moved to the topic {learning.topic}"
            elif versions.get(id) not in (None, article.version_of(learning)):
                what = "was reworded after the paragraph was last edited"
            else:
                continue
            message = f"This sentence cites {id}, which {what}. Mend or remove it."
            yield Finding("citation", f"{path.name}:{number}", message, [id])


def _broken_links(path: Path, place: str, root: Path) -> Iterator[Finding]:
    """A link may be relative to its file or to the project."""
    lines = read_text(path).split("\n")
    for number, (line, is_verbatim) in enumerate(zip(lines, verbatim_lines(lines), strict=True), 1):
        if is_verbatim:
            continue
        prose = "".join(part for part, is_code in pieces(line) if not is_code)
        targets = [f"{name}.md" for name in _WIKI_LINK.findall(prose)]
        targets += [unquote(angled or plain) for angled, plain in _LINK.findall(prose)]
        for target in targets:
            file = re.sub(r":\d+$", "", target)
            places = (path.parent / file, root / file.lstrip("/"))
            if not _ELSEWHERE.match(file) and not any(map(os.path.exists, places)):
                message = f"{target} does not exist. Mend or remove the link."
                yield Finding("link", f"{place}:{number}", message)


def _quoted(learning: Learning) -> str:
    return f'{learning.id} "{learning.statement}"'
