"""The block in CLAUDE.md or AGENTS.md, for teammates who do not have the tool."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.learning import Learning, topic_name
from compile_wiki.core.project import Project
from compile_wiki.core.templates import Template
from compile_wiki.core.text.markdown import escape
from compile_wiki.delivery.context import as_text
from compile_wiki.hook.shared.team import FOLDER
from compile_wiki.reconcile.rules import gist
from compile_wiki.store import Store
from compile_wiki.team.changes import is_purged
from compile_wiki.team.folder import Folder
from compile_wiki.team.view import INSTRUCTIONS, distinct
from compile_wiki.wiki.memory_index import around_block, write_block

MOST_PITFALLS, MOST_PATTERNS, MOST_LINKS = 12, 8, 7
MOST_LINES = 37  # Under 40 with the two markers.
ENTRY_CHARS = 400  # A longer one is left to its file, since half an instruction misleads.


def update(project: Project, store: Store, path: Path, folder: Folder) -> bool:
    """Write the block, and return whether it changed."""
    before = around_block(path)
    entries = [
        entry for entry in distinct(_in_use(project, store, folder)) if len(entry.text()) <= ENTRY_CHARS
    ]

    def best(kind: str, most: int) -> list[str]:
        chosen = [entry for entry in entries if entry.kind == kind][:most]
        return [_line(entry) for entry in sorted(chosen, key=lambda entry: (entry.topic, entry.id))]

    sizes = Counter(name.partition("/")[0] for name in sorted(folder.entries) if "/" in name)
    topics = sorted(name for name, _ in sizes.most_common(MOST_LINKS))
    block = Template.of(project, "claude_md").render(
        pitfalls=best("pitfall", MOST_PITFALLS),
        patterns=best("pattern", MOST_PATTERNS),
        links=[
            {"title": topic_name(name), "path": quote(f"{FOLDER}/{name}/", errors="replace")}
            for name in topics
        ],
        folder=f"{FOLDER}/",
    )
    write_block(path, "\n".join(block.split("\n")[:MOST_LINES]) if folder.entries else "", mode=0o666)
    return around_block(path) != before


def _in_use(project: Project, store: Store, folder: Folder) -> list[Learning]:
    """This user's agent reads the block too, so it leaves out what they turned down or have yet to accept."""
    accepted = {gist(one.text()) for one in store.learnings.all("active")}
    unused = store.learnings.all("proposed", "retired", "superseded")
    declined = {key for one in unused for key in (one.id, gist(one.text()))}

    def is_declined(entry: Learning) -> bool:
        return entry.id in declined or gist(entry.text()) in declined or is_purged(store, entry)

    return [
        entry
        for entry in folder.entries.values()
        if gist(entry.text()) in accepted or not (project.settings.review == "required" or is_declined(entry))
    ]


def still_saying(checkout: Path, learning: Learning) -> list[Path]:
    """The files whose block has the learning. The client reads them whatever our store says."""
    found = []
    for name in INSTRUCTIONS:
        with suppress(CompileWikiError, OSError):
            if _line(learning) in (around_block(checkout / name)[1] or ""):
                found.append(checkout / name)
    return found


def target(checkout: Path) -> Path:
    paths = [checkout / name for name in INSTRUCTIONS]
    present = [path for path in paths if path.exists() or path.is_symlink()]
    for path in present:
        if not path.resolve().is_relative_to(checkout) or path.resolve().suffix.lower() != ".md":
            raise CompileWikiError(
                f"{path} is a symlink, and not to a Markdown file of this repository. Replace it."
            )
    marked = [path for path in present if around_block(path)[1] is not None]
    return (marked or present or paths)[0]


def _line(entry: Learning) -> str:
    """Every `@` is escaped, in code spans too: the client's idea of a code span may not be ours."""
    text = replace(entry, statement=escape(entry.statement), fix=escape(entry.fix)).text()
    text = as_text(text).replace("@", "\\@")
    return f"Unconfirmed — {text}" if entry.is_unconfirmed else text
