"""Find and purge secrets that were stored before redaction knew them, or that were typed on a page."""

import re
from collections.abc import Iterator
from pathlib import Path

from compile_wiki.actions.erase.copies import clearing_copies, shared_files
from compile_wiki.core.files import decode, write_bytes
from compile_wiki.core.project import Project
from compile_wiki.core.text.markdown import escape
from compile_wiki.core.text.redact import REDACTED, Redactor
from compile_wiki.pipeline import publish
from compile_wiki.store import Store, open_store
from compile_wiki.store.purge import Purge
from compile_wiki.team.names import holds_secret
from compile_wiki.wiki import memory_index
from compile_wiki.wiki.history import History
from compile_wiki.wiki.readback import page_files

ALL_SECRETS = "secrets"  # What `forget --purge` takes in place of an id.


def secrets_by_place(project: Project, store: Store) -> dict[str, set[str]]:
    """The secrets in each kind of place that a purge cleans."""
    redact, found = Redactor(project.settings.redact), {}
    for place, texts in _places(project, store):
        if secrets := {secret for text in set(texts) for secret in _secrets_in(text, redact)}:
            found[place] = secrets
    return found


def shared_files_with_secrets(project: Project, scrub: "Scrub | None" = None) -> list[Path]:
    """These belong to the project's repository, which we do not rewrite."""
    scrub = scrub or Scrub(project, set())
    texts = {path: decode(path.read_bytes()) for path in shared_files(project) if path.is_file()}
    return [path for path, text in texts.items() if scrub(text) != text or holds_secret(path.name, scrub)]


def purge(project: Project) -> list[Path]:
    """Redact all that the project and the profile keep. Return the shared files that still hold a secret."""
    profile = project.profile()
    if profile.store_path.exists():
        _purge(profile)
    return shared_files_with_secrets(project, _purge(project))


class Scrub:
    """Redacts, and also replaces known secrets where they stand without their name, or were cut short."""

    def __init__(self, project: Project, secrets: set[str]) -> None:
        self._redact = Redactor(project.settings.redact)
        # A password such as `postgres` is also a word that rules use.
        distinct = {secret for secret in secrets if len(secret) > 5 and not re.fullmatch(r".[a-z]+", secret)}
        forms = distinct | set(map(escape, distinct))
        forms |= {f"{form[:length]}…" for form in forms for length in range(4, min(len(form), 100))}
        self._known = re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))) or "(?!)")

    def __call__(self, text: str) -> str:
        return self._redact(self._known.sub(REDACTED, text))

    def file(self, data: bytes) -> bytes:
        text = decode(data)
        return data if (clean := self(text)) == text else clean.encode()


def _purge(project: Project) -> Scrub:
    with project.lock("compile"), open_store(project) as store:
        History(project).refuse_if_on_hold()
        scrub = Scrub(project, set().union(*secrets_by_place(project, store).values()))
        with publish.editing(project, store, "check"):
            for learning in store.learnings.all():
                store.learnings.save(learning.with_words(scrub))
        with clearing_copies(project, store, scrub.file):
            for page in _pages(project):
                write_bytes(page, scrub.file(page.read_bytes()))
            Purge(store.db).scrub_everything(scrub)
    return scrub


def _places(project: Project, store: Store) -> Iterator[tuple[str, list[str]]]:
    yield from Purge(store.db).texts_by_place()
    yield "pages", [decode(page.read_bytes()) for page in _pages(project)]
    if (history := History(project)).head():
        log = history.git("log", "--all", "--patch", "--unified=0", "--format=%B")
        yield "the wiki's git history", re.split(r"(?m)^diff --git .*", re.sub(r"(?m)^[-+]", "", log))


def _pages(project: Project) -> list[Path]:
    """Our pages, and the index that lists them."""
    index = project.wiki / memory_index.FILE
    pages = list(page_files(project).values())
    return [*pages, index] if index.exists() else pages


def _secrets_in(text: str, redact: Redactor) -> set[str]:
    if redact(text) == text:
        return set()
    return {text[start:end] for start, end in redact.spans(text)} - {REDACTED}
