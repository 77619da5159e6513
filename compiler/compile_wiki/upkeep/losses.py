"""Prove that what a learning names has left the code. Being absent proves nothing: history must show it."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from compile_wiki.core.git.repository import Removal, Repository
from compile_wiki.core.learning import Learning, fingerprint, paths_in
from compile_wiki.upkeep import values
from compile_wiki.upkeep.words import relies_on, stated_values, symbols_in

GRACE_SECONDS = 86400


@dataclass
class Loss:
    gone: list[str] = field(default_factory=list)
    moved: dict[str, str] = field(default_factory=dict)  # Each old path's new one.
    changed: list[values.Change] = field(default_factory=list)

    def mark(self) -> str:
        """The same for as long as the same things are gone or changed."""
        return fingerprint(*self.gone, *(change.new_line for change in self.changed))


class Paths:
    """Finds paths by name. A statement may give only the end of a path, while `files` give it whole."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._with_part: dict[str, list[str]] = defaultdict(list)
        for path in set(paths):
            for part in path.split("/"):
                self._with_part[part].append(path)

    def named(self, name: str, is_whole: bool) -> list[str]:
        paths = self._with_part.get(name.rpartition("/")[2], [])
        if is_whole:
            return sorted(path for path in paths if f"{path}/".startswith(f"{name}/"))
        return sorted(path for path in paths if f"/{name}/" in f"/{path}/")


def find(
    repository: Repository,
    learnings: list[Learning],
    branches_of: Callable[[str], set[str]] = lambda id: set(),
) -> dict[str, Loss]:
    """The losses by id. `branches_of` tells where a learning was learned."""
    naming = [learning for learning in learnings if learning.all_files() or symbols_in(learning.text())]
    stating = [learning for learning in learnings if stated_values(learning.text())]
    if not (naming or stating) or not repository.tips:
        return {}
    losses = _removed(repository, naming, branches_of) if naming else {}
    for id, changes in values.find(repository, stating, _known_since).items():
        losses.setdefault(id, Loss()).changed = changes
    return losses


def _removed(
    repository: Repository, naming: list[Learning], branches_of: Callable[[str], set[str]]
) -> dict[str, Loss]:
    proof, losses = _Proof(repository, naming), {}
    for learning in naming:
        loss = proof.loss(learning, ())
        if loss != Loss():
            # It may still be on the branch on which it was learned.
            own = {tip for branch in branches_of(learning.id) for tip in repository.tips_of(branch)}
            loss = proof.loss(learning, tuple(sorted(own.difference(repository.live_tips))))
        if loss != Loss():
            losses[learning.id] = loss
    return losses


def _known_since(learning: Learning) -> int:
    """The time from which a removal counts. Whoever names a file after its removal knows of that.

    For an imported or shared learning every removal counts, since its date only says when it was copied.
    """
    if learning.origin not in ("session", "commit", "upkeep"):
        return 0
    return max(int(datetime.fromisoformat(learning.said_at).timestamp()) - GRACE_SECONDS, 0)


class _Proof:
    """Asks git once for all the learnings, and about history only if something is not on disk."""

    def __init__(self, repository: Repository, learnings: list[Learning]) -> None:
        self.repository, self.since = repository, min(map(_known_since, learnings))
        self.on_disk = Paths(repository.files_on_disk)
        self._paths_at: dict[tuple[str, ...], Paths] = {}
        self._symbols_at: dict[tuple[str, ...], set[str]] = {}
        symbols = {symbol for learning in learnings for symbol in symbols_in(learning.text())}
        # A module goes by its file's name.
        symbols -= {part.partition(".")[0] for path in repository.files_on_disk for part in path.split("/")}
        symbols -= repository.symbols_on_disk(symbols)
        self.removed_symbols = repository.removed_symbols(symbols, self.since)

    @cached_property
    def removed_files(self) -> dict[str, Removal]:
        return self.repository.removed_files(self.since)

    @cached_property
    def removed_paths(self) -> Paths:
        return Paths(self.removed_files)

    def loss(self, learning: Learning, own_tips: tuple[str, ...]) -> Loss:
        since, text = _known_since(learning), learning.text()
        named = {path: self._current_path(path, False, since, own_tips) for path in paths_in(text)}
        filed = {path: self._current_path(path.rstrip("/"), True, since, own_tips) for path in learning.files}
        gone = [path for path, now in named.items() if not now]
        gone += [symbol for symbol in symbols_in(text) if self._is_symbol_gone(symbol, since, own_tips)]
        if not any(filed.values()):  # While one of its files is left, it has something to be about.
            gone += filed
        moved = {path: now for path, now in (named | filed).items() if now not in ("", path.rstrip("/"))}
        return Loss([name for name in dict.fromkeys(gone) if relies_on(learning, name)], moved)

    def _is_symbol_gone(self, symbol: str, since: int, own_tips: tuple[str, ...]) -> bool:
        removal = self.removed_symbols.get(symbol)
        if not removal or removal.at < since:
            return False
        for tips in filter(None, (tuple(self.repository.live_tips), own_tips)):
            if tips not in self._symbols_at:
                self._symbols_at[tips] = self.repository.symbols_at(list(tips), set(self.removed_symbols))
            if symbol in self._symbols_at[tips]:
                return False
        return True

    def _is_alive(self, name: str, is_whole: bool, own_tips: tuple[str, ...]) -> bool:
        for tips in (tuple(self.repository.live_tips), own_tips):
            if tips not in self._paths_at:
                self._paths_at[tips] = Paths(path for tip in tips for path in self.repository.files(tip))
            if self._paths_at[tips].named(name, is_whole):
                return True
        return bool(self.on_disk.named(name, is_whole)) or self.repository.is_on_disk(name)

    def _current_path(self, name: str, is_whole: bool, since: int, own_tips: tuple[str, ...]) -> str:
        """Where the file or folder is now: "" if it is proved gone, and `name` if nothing is proved."""
        if self.on_disk.named(name, is_whole):
            return name
        paths = [p for p in self.removed_paths.named(name, is_whole) if self.removed_files[p].at >= since]
        if not paths or self._is_alive(name, is_whole, own_tips):
            return name
        if any(map(self.repository.is_on_disk, paths)):
            return name
        for path in paths:
            if now := self._follow(path, own_tips):
                # If the name is a folder's, go up from the file as many levels as it lay below that.
                below = f"/{path}/".partition(f"/{name}/")[2].count("/")
                return now.rsplit("/", below)[0]
        return ""

    def _follow(self, path: str, own_tips: tuple[str, ...]) -> str:
        seen = set()
        while path in self.removed_files and path not in seen:
            seen.add(path)
            path = self.removed_files[path].moved_to
            if path and self._is_alive(path, True, own_tips):
                return path
        return ""
