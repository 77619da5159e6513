"""Find the files under a path and read each by its format, redacted."""

import os
from pathlib import Path

from compile_wiki.agents.claude_code import memory
from compile_wiki.core.errors import CompileWikiError, UsageError, explain
from compile_wiki.core.files import read_jsonl, read_text
from compile_wiki.core.learning import fingerprint
from compile_wiki.core.project import Project
from compile_wiki.core.text.redact import Redactor
from compile_wiki.exchange import markdown_file, memory_log
from compile_wiki.exchange.notes import MemoryFile, tidied
from compile_wiki.exchange.records import is_export
from compile_wiki.wiki.page import parse
from compile_wiki.wiki.readback import page_files

ARCHIVE = "archive"
MAX_FILES = 2000
MAX_MARKDOWN_BYTES = 500_000
MARKDOWN = (".md", ".markdown", ".txt")
JSONL = (".jsonl", ".ndjson", ".json")


def memory_files(project: Project, path: Path) -> list[MemoryFile]:
    """Read a file, or all the files in a folder. There, one that cannot be read is skipped with a reason."""
    if not path.is_dir():
        return [_read(project, MemoryFile(path, path.name))]
    if path.resolve() == project.root and not project.is_profile:
        raise UsageError(f"{path} is the project itself. Name its CLAUDE.md, or a folder of memories.")
    found = [MemoryFile(one, one.relative_to(path).as_posix()) for one in _paths(path)]
    for file in found:
        try:
            _read(project, file)
        except (CompileWikiError, OSError) as error:
            file.skipped = str(explain(error))
    return found


def _paths(folder: Path) -> list[Path]:
    files: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != ARCHIVE]
        files += [Path(parent, name) for name in names if not name.startswith(".")]
        if len(files) > MAX_FILES:
            raise UsageError(f"{folder} holds over {MAX_FILES:,} files. Name a folder of memories.")
    # An index tends to repeat its files in fewer words, so theirs come first.
    return sorted(files, key=lambda file: (markdown_file.is_index(file), file))


def _read(project: Project, file: MemoryFile) -> MemoryFile:
    path, redact = file.path, Redactor(project.settings.redact)
    file.is_log = path.suffix.lower() in JSONL
    if not path.is_file() or not (file.is_log or path.suffix.lower() in MARKDOWN):
        raise CompileWikiError(f"{path.name} is not a Markdown (.md) or JSONL (.jsonl) file.")
    if not file.is_log and path.stat().st_size > MAX_MARKDOWN_BYTES:
        raise CompileWikiError(f"{path.name} is over the limit of {MAX_MARKDOWN_BYTES // 1000} kB. Split it.")
    text = read_text(path)
    file.digest = fingerprint(text)
    if is_export(path):
        file.skipped = "it is an export: import it on its own"
    elif file.is_log:
        file.notes = memory_log.read(read_jsonl(path), redact)
    elif _is_page(project, path, text):
        file.skipped = "it is a page of compile-wiki's: use `export` to move a wiki"
    else:
        file.notes = markdown_file.read(path, redact(tidied(text)))
    is_index = markdown_file.is_index(path)
    file.is_typed = memory.is_instructions(path)
    file.may_move = not (is_index or file.is_typed)
    if not file.notes and not file.skipped:
        file.skipped = "it only lists other files" if is_index else "it is empty"
    return file


def _is_page(project: Project, path: Path, text: str) -> bool:
    is_own = path.parent.resolve() == project.wiki.resolve() and path.stem in page_files(project)
    return is_own or any(entry.id for entry in parse(text).entries)
