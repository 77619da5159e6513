"""The remote that this machine syncs with, and how the last sync went."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from compile_wiki.core.files import make_private, read_text, write_text
from compile_wiki.hook.switches import SYNC_STATUS

FOLDER = "sync"


@dataclass
class SyncStatus:
    remote: str = ""  # Empty until a person sets it up.
    synced_at: str = ""
    problems: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, home: Path) -> "SyncStatus":
        try:
            return cls(**json.loads(read_text(home / SYNC_STATUS)))
        except FileNotFoundError:
            return cls()
        except (ValueError, TypeError):
            return cls(problems=["Sync has lost its remote. Name it again: `compile-wiki sync REMOTE`."])

    def write(self, home: Path) -> None:
        make_private(home / FOLDER)
        write_text(home / SYNC_STATUS, json.dumps(asdict(self), indent=2))
