"""What git says of the team's folder. Only its history can tell a removal from an older branch."""

import io
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.git.repository import Repository
from compile_wiki.core.git.run import run_git
from compile_wiki.core.learning import Learning
from compile_wiki.hook.shared.team import FOLDER, is_entry
from compile_wiki.team.entry import BadEntry, id_of, parse
from compile_wiki.team.folder import MAX_BYTES


@dataclass
class Committed:
    name: str
    last_blob: str = ""  # What the file held, if it is removed.
    blob: str = ""  # What it holds now, or "" if it is removed.
    # When it was last changed, and by how many commits. Both survive a rebase, and grow along a branch.
    age: list[int] = field(default_factory=lambda: [0, 0])


def default_refs(root: Path) -> dict[str, str]:
    """Nothing, if git cannot read the repository. The user's own wiki must still be published."""
    with suppress(CompileWikiError):
        return Repository(root).default_refs
    return {}


def merged(checkout: Path, tips: Iterable[str]) -> dict[str, Committed]:
    """By id, each entry as the default branch has it. Of that branch's `tips`, the latest change counts."""
    files = [item for tip in sorted(set(tips)) for item in history(checkout, tip).items()]
    return dict(sorted(files, key=lambda item: item[1].age))


def history(checkout: Path, start: str = "HEAD") -> dict[str, Committed]:
    """By id, every entry that the commits up to `start`, or those of "--all" branches, have ever held."""
    options = "--full-history", "-m", "--root", "--raw", "--no-abbrev", "--no-renames", "--no-show-signature"
    log = iter(_listing(checkout, "log", *options, "--no-follow", "--format=%at", start))
    found: dict[str, Committed] = {}
    at = 0
    for item in log:
        if item.strip().isdigit():
            at = int(item)
        elif item.lstrip().startswith(":") and (name := _entry_name(next(log))):
            file = found.setdefault(id_of(name), Committed(name))
            file.age = [max(file.age[0], at), file.age[1] + 1]
            if item.endswith("D") and not file.last_blob:
                file.last_blob = item.split()[2]
    for item in _listing(checkout, "ls-tree", "-r", "HEAD" if start == "--all" else start):
        details, _, path = item.partition("\t")
        if name := _entry_name(path):
            file = found.setdefault(id_of(name), Committed(name))
            if not file.blob:  # Of two files with one id the first has it, as in the folder.
                file.name, file.blob = name, details.split()[2]
    return found


def ever_held(checkout: Path, name: str) -> bool:
    """Whether any branch has or had this file in the folder."""
    return any(_listing(checkout, "log", "--all", "-1", "--format=%h", path=f":(icase){FOLDER}/{name}"))


def entries(checkout: Path, files: list[Committed]) -> list[Learning | None]:
    """What each file holds, or last held. None if that is no entry."""
    if not files:
        return []
    blobs = "".join(f"{file.blob or file.last_blob}\n" for file in files).encode()
    output = io.BytesIO(run_git(checkout, "cat-file", "--batch", input=blobs, check=False, ours=False))
    found: list[Learning | None] = []
    for file in files:
        entry = None
        if len(header := output.readline().split()) == 3:
            data = output.read(int(header[2]) + 1)[:-1]
            with suppress(BadEntry, UnicodeDecodeError):
                if len(data) <= MAX_BYTES:
                    entry = parse(file.name, "\n".join(data.decode(json.detect_encoding(data)).splitlines()))
        found.append(entry)
    return found


def _entry_name(path: str) -> str:
    name = path.removeprefix(f"{FOLDER}/")
    return name if is_entry(name.rpartition("/")[2]) else ""


def _listing(checkout: Path, command: str, *args: str, path: str = FOLDER) -> list[str]:
    """What a git command lists of the folder. That is nothing outside git, or before the first commit."""
    if not (checkout / ".git").exists():
        return []
    output = run_git(checkout, command, "-z", *args, "--", path, check=False, ours=False)
    return output.decode(errors="replace").split("\0")
