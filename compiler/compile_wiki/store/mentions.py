"""Which learnings name which files and symbols, so that a commit rechecks only those that it touches."""

import json
from collections.abc import Iterable
from zlib import crc32

from compile_wiki.store.database import Table


class Mentions(Table):
    """Names are kept as checksums, so an erased text leaves nothing here. A collision costs a recheck."""

    def put(self, id: str, names: Iterable[str]) -> None:
        self.db.run("DELETE FROM mentions WHERE learning = ?", id)
        self.db.run("INSERT INTO mentions SELECT value, ? FROM json_each(?)", id, _checksums(names))

    def any(self) -> bool:
        return bool(self.db.value("SELECT 1 FROM mentions LIMIT 1"))

    def of(self, names: Iterable[str]) -> list[str]:
        sql = "SELECT DISTINCT learning FROM mentions WHERE name IN (SELECT value FROM json_each(?))"
        return self.db.column(sql, _checksums(names))


def _checksums(names: Iterable[str]) -> str:
    return json.dumps(list({crc32(name.encode(errors="replace")) for name in names}))
