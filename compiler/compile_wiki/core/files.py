"""Read files however people saved them, and write ours so that a crash leaves the old or the new."""

import codecs
import json
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from compile_wiki.core.errors import CompileWikiError

PACKAGE = Path(__file__).parents[1]
MAX_TEXT_BYTES = 256 * 2**20
IN_USE_PAUSES = (0.01, 0.05, 0.2, 0.5, 1) if sys.platform == "win32" else ()


def read_text(path: Path) -> str:
    """The file's text, with no byte-order mark and with every line ending as `\\n`."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise CompileWikiError(f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MB. Split it.")
    data = path.read_bytes()
    try:
        return data.decode(json.detect_encoding(data)).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CompileWikiError(f"{path}:{line} is not UTF-8 or UTF-16. Save the file as UTF-8.") from None


def decode(data: bytes) -> str:
    """Like `read_text`, for bytes that must be searched even if they are not valid text."""
    return data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n")


def saved_like(path: Path, text: str) -> str:
    """The text with the file's own line endings and UTF-8 mark, so that a diff shows only what changed."""
    data = path.read_bytes() if path.exists() else b""
    if "\r\n" in data.decode(json.detect_encoding(data), "ignore"):
        text = text.replace("\n", "\r\n")
    return "\ufeff" + text if data.startswith(codecs.BOM_UTF8) else text


def read_jsonl(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each object with its place, `file:line`, for use in messages."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        place = f"{path}:{number}"
        try:
            value = json.loads(line)
        except RecursionError:
            raise CompileWikiError(f"{place} is nested too deeply. Remove that line.") from None
        except ValueError as error:
            reason = getattr(error, "msg", error)
            raise CompileWikiError(f"{place} is not valid JSON ({reason}). Mend that line.") from None
        if not isinstance(value, dict):
            raise CompileWikiError(f"{place} is not a JSON object. Put one object on each line.")
        yield place, value


def make_private(folder: Path) -> Path:
    """Create the folder, and any missing parents, for its owner alone."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.draft")


def write_draft(path: Path, text: str | bytes, draft: Path, mode: int = 0o600) -> None:
    """Write what is to replace `path`, with its permissions if it exists and else with `mode`."""
    if draft.is_symlink():  # A repository can put one there.
        draft.unlink()
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(text.encode() if isinstance(text, str) else text)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode & 0o777)
    except OSError:
        draft.unlink(missing_ok=True)
        raise


def write_text(path: Path, text: str, mode: int = 0o600) -> None:
    write_bytes(path, text.encode(), mode)


def write_bytes(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Replace the file in one step, unless it already holds the data. A symlink stays a symlink."""
    path = path.resolve()
    if path.is_file() and path.read_bytes() == data:
        return
    draft = draft_of(path)
    write_draft(path, data, draft, mode)
    put_in_place(draft, path)


def put_in_place(draft: Path, path: Path) -> None:
    """Windows refuses for as long as a hook, an editor or a virus scanner has either file open."""
    for seconds in IN_USE_PAUSES:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(seconds)
    draft.replace(path)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for the file's lock and hold it. The system frees a dead holder's."""
    if sys.platform != "win32":
        import fcntl

        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                pass
            else:
                yield
                return
    from filelock import FileLock  # Late: it is slow to import, and a free lock is taken above.

    with FileLock(path, mode=0o600):
        yield


def remove_tree(folder: Path) -> None:
    """Remove the folder, if it exists. Windows will not delete a read-only file, as git's objects are."""
    if not folder.exists():
        return
    if sys.platform == "win32":
        for path in folder.rglob("*"):
            path.chmod(0o700)
    shutil.rmtree(folder)


def asset(name: str) -> Path:
    """A prompt, template, hook file or fixture: under `_data` in a wheel, and at the top of a checkout."""
    packaged = PACKAGE / "_data"
    return (packaged if packaged.is_dir() else PACKAGE.parents[1]) / name
