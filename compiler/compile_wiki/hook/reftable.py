"""Read a ref such as HEAD from a repository that keeps its refs in git's reftable format."""

import os

SYMBOLIC = 3  # Any other kind of record is the number of ids that it holds. A deletion has none.


def read_ref(git_dir: str, name: str) -> str:
    """The name of the ref that it points to, or its commit, or "" if there is no such ref.

    Only a table's first block is read. Names in capitals sort before all of `refs/`, so they are there.
    """
    folder = os.path.join(git_dir, "reftable")
    try:
        with open(os.path.join(folder, "tables.list")) as file:
            tables = file.read().split()
        for table in reversed(tables):
            with open(os.path.join(folder, table), "rb") as block:
                value = _find(block.read(2**16), name.encode())
            if value is not None:
                return value
    except (OSError, IndexError, ValueError):
        pass  # The refs are in files, or git is compacting the tables at this moment.
    return ""


def _find(table: bytes, name: bytes) -> str | None:
    at = 24 if table[4] == 1 else 28  # The header of version 2 also names the hash.
    id_size = 32 if table[24:at] == b"s256" else 20
    if table[at : at + 1] != b"r":
        return None
    block_end = int.from_bytes(table[at + 1 : at + 4])
    restarts = int.from_bytes(table[block_end - 2 : block_end])
    at, key = at + 4, b""
    while at < block_end - 2 - 3 * restarts and key < name:
        shared, at = _number(table, at)
        size_and_kind, at = _number(table, at)
        size, kind = divmod(size_and_kind, 8)
        key = key[:shared] + table[at : at + size]
        _, at = _number(table, at + size)  # The update index.
        if kind == SYMBOLIC:
            size, at = _number(table, at)
        else:
            size = kind * id_size
        value, at = table[at : at + size], at + size
        if key == name:
            return os.fsdecode(value) if kind == SYMBOLIC else value[:id_size].hex()
    return None


def _number(table: bytes, at: int) -> tuple[int, int]:
    """A number in git's encoding of variable length, and the position after it."""
    number = table[at] & 0x7F
    while table[at] & 0x80:
        at += 1
        number = (number + 1) << 7 | table[at] & 0x7F
    return number, at + 1
