"""Read the team's folder. Anyone with a pull request writes there, so nothing in it is taken on trust."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import read_text
from compile_wiki.core.learning import Learning, make_id
from compile_wiki.core.text.lines import one_line
from compile_wiki.core.text.redact import Redactor
from compile_wiki.hook.shared.team import BEFORE_ID, FOLDER, MAX_FILES, entry_files
from compile_wiki.team.entry import BadEntry, parse
from compile_wiki.team.names import holds_secret

MAX_BYTES = 16_384


@dataclass
class Folder:
    stamps: dict[str, list[int]]
    entries: dict[str, Learning] = field(default_factory=dict)  # By path within the folder.
    problems: list[str] = field(default_factory=list)


def read(checkout: Path, redact: Redactor) -> Folder:
    """The entries, and each problem as "path:line: message". This needs no store and no home."""
    folder, ids = Folder(entry_files(str(checkout))), set()

    def complain(name: str, line: int, message: str) -> None:
        folder.problems.append(one_line(f"{FOLDER}/{name}:{line}: {message}"))

    for number, name in enumerate(sorted(folder.stamps)):
        if number == MAX_FILES:
            complain(
                name, 1, f"the folder has over {MAX_FILES:,} entries, so some are not read. Remove some."
            )
            break
        try:
            written = parse(name, _text_of(checkout / FOLDER / name))
        except BadEntry as error:
            complain(name, error.line, str(error))
            continue
        entry = folder.entries[name] = redacted(written, redact)
        if entry != written:
            complain(name, 1, "it seems to hold a secret. Remove it, and change the secret.")
        if holds_secret(name, redact):
            complain(name, 1, f"its name seems to hold a secret. Change the words before `{BEFORE_ID}`.")
        if entry.id in ids:
            entry.id = make_id("team", name)
        ids.add(entry.id)
    return folder


def redacted(entry: Learning, redact: Redactor) -> Learning:
    return replace(entry.with_words(redact), files=[redact(file) for file in entry.files])


def _text_of(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadEntry(f"it is over {MAX_BYTES >> 10} KB. Keep to one lesson in a file.")
        return read_text(path)
    except OSError as error:
        raise BadEntry(f"it cannot be read ({error.strerror}).") from None
    except CompileWikiError:
        raise BadEntry("it is not UTF-8 or UTF-16. Save it as UTF-8.") from None
