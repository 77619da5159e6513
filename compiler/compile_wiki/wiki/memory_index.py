"""Our marked block in a file that others write too, and the list of pages that it holds in MEMORY.md."""

import re
from pathlib import Path

from compile_wiki.agents.claude_code.memory import LOADED_CHARS, LOADED_LINES, MEMORY_FILE
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import draft_of, put_in_place, read_text, saved_like, write_draft
from compile_wiki.core.templates import Template
from compile_wiki.core.text.markdown import escape

FILE = MEMORY_FILE
START, END = "<!-- compile-wiki:start -->", "<!-- compile-wiki:end -->"
POINTER = (
    "- [Project wiki](<{index}>) — rules, decisions and known issues. "
    "Read that index, then the wiki_*.md pages beside it that bear on the task."
)
LINE_CHARS = 149
MOST_TRIES = 5


def around_block(path: Path) -> tuple[str, str | None, str]:
    """The text before our block, within it (None if there is none), and after it."""
    text = read_text(path) if path.exists() else ""
    parts = re.split(f"(?m)^[ \t]*({START}|{END})[ \t]*$\n?", text)
    if len(parts) == 1 and START not in text and END not in text:
        return text, None, ""
    if parts[1::2] != [START, END]:
        raise CompileWikiError(
            f"The compile-wiki markers in {path} are damaged, so it was left as it is. "
            f"Keep one line {START} and one line {END} after it, or remove both."
        )
    return parts[0], parts[2], parts[4]


def write_block(path: Path, block: str, *, mode: int = 0o600) -> None:
    """Put the block where it was, else at the end. An empty one is removed."""
    path = path.resolve()
    for _ in range(MOST_TRIES):
        before, old, after = seen = around_block(path)
        if (old or "").strip() == block:
            return
        if old is None and before:
            before = before.rstrip("\n") + "\n\n"
        text = f"{before}{START}\n{block}\n{END}\n{after}" if block else before + after
        draft = draft_of(path)
        try:
            write_draft(path, saved_like(path, text), draft, mode)
            if around_block(path) == seen:  # Claude Code may have just added a line.
                put_in_place(draft, path)
                return
        finally:
            draft.unlink(missing_ok=True)
    raise CompileWikiError(f"{path} keeps changing. Run `compile-wiki` when it rests.")


def update(path: Path, pages: list[dict[str, str]], template: Template) -> None:
    """List as many pages as fit in what the client loads. `pages` has the most important first."""
    before, _, after = around_block(path)
    others = before.rstrip("\n") + "\n" + after
    room = min(LOADED_LINES - others.count("\n"), (LOADED_CHARS - len(others)) // (LINE_CHARS + 1)) - 4
    shown = pages if len(pages) <= room else pages[: max(room - 1, 0)]
    listed = sorted(map(_clipped, shown), key=lambda page: page["name"])
    block = template.render(pages=listed, more=len(pages) - len(shown)) if pages else ""
    write_block(path, block)
    above = around_block(path)[0]
    if pages and (above.count("\n") + 2 > LOADED_LINES or len(above) >= LOADED_CHARS):
        raise CompileWikiError(
            f"Claude Code loads only {LOADED_LINES} lines or {LOADED_CHARS:,} characters of {path}, "
            "and the list of wiki pages comes after them. Shorten the file, or move that block up."
        )


def redirect(path: Path, index: Path) -> None:
    """If the file lists pages that are no longer kept up, make it point to the index of those that are."""
    if around_block(path)[1] is not None:
        write_block(path, POINTER.format(index=index))


def _clipped(page: dict[str, str]) -> dict[str, str]:
    room = LINE_CHARS - len("- [](.md) — ") - len(page["title"]) - len(page["name"])
    text = page["description"][: LINE_CHARS + 1]
    # Cut before escaping: what stood in a code span is markup once the span is cut open.
    cuts = [text, *(text[:end] + "…" for end in reversed(range(len(text))))]
    lines = (escape(cut).replace("@", "\\@") for cut in cuts)
    return {**page, "description": next((line for line in lines if len(line) <= room), "")}
