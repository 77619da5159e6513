"""The JSON objects in a file that may be growing, damaged or saved by an editor."""

import codecs
import hashlib
import io
import json
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any, AnyStr, BinaryIO

import orjson

from compile_wiki.sources.fields import Record
from compile_wiki.sources.source import Cursor

MAX_LINE_BYTES = 32 * 2**20  # A prompt with several screenshots takes a few megabytes.
TOO_LONG = f"line over {MAX_LINE_BYTES // 2**20} MB"
TOO_DEEP = "nested over about 1,000 levels"
NOT_JSON = "not JSON"
NOT_AN_OBJECT = "not a JSON object"
_MARK_BYTES = 1024
_MAX_WAITING = 50
_LENIENT = json.JSONDecoder(strict=False)


class Records:
    """Iterates from `offset`, and moves it past each complete line."""

    def __init__(self, file: BinaryIO, offset: int, unreadable: Counter[str]) -> None:
        self.file, self.offset, self.unreadable = file, offset, unreadable

    def __iter__(self) -> Iterator[Record]:
        for line, size, ended in self._lines():
            values, problem = _parse(line) if line else ([], TOO_LONG)
            if problem and not ended:
                if problem == TOO_LONG:  # It will not get shorter.
                    self.unreadable[problem] += 1
                return  # The client may still be writing it.
            self.offset += size
            if problem:
                self.unreadable[problem] += 1
            for value in values:
                if isinstance(value, dict):
                    yield value
                else:
                    self.unreadable[NOT_AN_OBJECT] += 1

    def _lines(self) -> Iterator[tuple[bytes | str, int, bool]]:
        """Each line (empty if it is too long), its size in bytes and whether a newline ends it."""
        self.file.seek(0)
        encoding = _encoding(self.file.read(2))
        self.file.seek(self.offset)
        if encoding == "utf-8":
            while line := self.file.readline(MAX_LINE_BYTES):
                if len(line) < MAX_LINE_BYTES or line.endswith(b"\n"):
                    yield line, len(line), line.endswith(b"\n")
                else:
                    rest, ended = _skip_line(self.file, b"\n")
                    yield b"", len(line) + rest, ended
            return
        stream = io.TextIOWrapper(self.file, encoding, errors="replace", newline="\n")
        try:
            while text := stream.readline(MAX_LINE_BYTES // 2):
                size = len(text.encode(encoding))
                if len(text) < MAX_LINE_BYTES // 2 or text.endswith("\n"):
                    yield text, size, text.endswith("\n")
                else:
                    rest, ended = _skip_line(stream, "\n")
                    yield "", size + rest, ended
        finally:
            stream.detach()


def cursor_at(file: BinaryIO, offset: int, **kept: object) -> Cursor:
    """Where a reading ended, with what the next one needs."""
    return {"offset": offset, "mark": mark(file, offset), **kept}


def resumed(file: BinaryIO, cursor: Cursor) -> tuple[Cursor, int]:
    """The cursor and offset to go on from. A file that has shrunk or was replaced is read from its start."""
    offset = cursor.get("offset", 0)
    if offset and cursor.get("mark") == mark(file, offset):
        return cursor, offset
    return {}, 0


def keep_waiting(waiting: dict[str, Any], key: str, value: object) -> None:
    """Keep something for a later record, such as a tool call for its result. The oldest makes room."""
    waiting[key] = value
    if len(waiting) > _MAX_WAITING:
        del waiting[next(iter(waiting))]


def mark(file: BinaryIO, offset: int) -> str:
    """A hash of both ends of what has been read. It changes if the file shrinks or is replaced."""
    size = min(offset, _MARK_BYTES)
    file.seek(0)
    start = file.read(size)
    file.seek(offset - size)
    return hashlib.sha256(start + file.read(size)).hexdigest()[:16]


def _encoding(start: bytes) -> str:
    """From a file's first two bytes. It names the byte order, since a reading can start in the middle."""
    encoding = json.detect_encoding(start)
    if encoding == "utf-16":
        return "utf-16-le" if start == codecs.BOM_UTF16_LE else "utf-16-be"
    return encoding if b"{" in start else "utf-8"  # The zeros that a crash can leave are not UTF-16.


def _skip_line(file: IO[AnyStr], newline: AnyStr) -> tuple[int, bool]:
    size = 0
    while piece := file.readline(2**20):
        size += len(piece if isinstance(piece, bytes) else piece.encode("utf-16-le"))
        if piece.endswith(newline):
            return size, True
    return size, False


def _parse(line: bytes | str) -> tuple[list[Any], str]:
    """The values on a line, and what was wrong with the rest of it."""
    try:
        return [orjson.loads(line)], ""
    except orjson.JSONDecodeError:
        text = line.decode(errors="replace") if isinstance(line, bytes) else line
    # The standard parser is slower, but takes lone surrogates and several objects in a row.
    values: list[Any] = []
    position = 0
    while position < len(text):
        if text[position] in " \t\r\n\0\ufeff":
            position += 1
            continue
        try:
            value, position = _LENIENT.raw_decode(text, position)
        except RecursionError:
            return values, TOO_DEEP
        except ValueError:
            return values, NOT_JSON
        if not isinstance(value, dict):
            return values, NOT_JSON
        values.append(value)
    return values, ""
