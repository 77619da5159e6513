"""Decode a text file however it was saved."""

import codecs


def encoding_of(start: bytes) -> str:
    """Tell a file's encoding from its first bytes. UTF-16 with no mark shows in its zero bytes."""
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if len(start) > 1 and (start[0] == 0) != (start[1] == 0):
        return "utf-16-le" if start[0] else "utf-16-be"
    return "utf-8-sig"


def decode(data: bytes) -> str:
    """The text, with no byte-order mark and with every line ending as `\\n`."""
    return data.decode(encoding_of(data)).replace("\r\n", "\n").replace("\r", "\n")
