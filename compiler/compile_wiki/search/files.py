"""Which of the project's files a name means. Tools and people often leave out the folders."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import read_text
from compile_wiki.core.git.repository import Repository
from compile_wiki.hook.shared.keywords import names
from compile_wiki.sources.digest import ERROR_BREAK
from compile_wiki.store.failures import PastError

MOST_READ = 10  # A name that more files share, such as `__init__.py`, is not worth reading them all.
_LOG_LINE = re.compile(r"\d\d:\d\d:\d\d|\b(?:DEBUG|INFO)\b")


class Files:
    def __init__(self, root: Path, recorded: Iterable[str]) -> None:
        """`recorded` are the paths in the store, which include files that have since been deleted."""
        self.root = root
        self.listed = _listing(root)
        self.known = self.listed | {path for path in recorded if "/" in path}
        self._names_in: dict[str, set[str]] = {}
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for path in map(self._undoubled, self.known):
            self._by_name[PurePosixPath(path).name].add(path)

    def named_in(self, error: PastError) -> list[str]:
        """The files that the error points into."""
        paths = [path for path in error.files if not _only_logged(path, error.error)]
        return self.meant(paths, f"{error.command} {error.error}", error.fixed_files)

    def meant(self, paths: list[str], text: str, others: Iterable[str] = ()) -> list[str]:
        """The whole path of each. One that is no file, or could be any of several, is left out.

        `text` is where they stand, and `others` are files that it is known to be about.
        """
        found = (self._one(path, text, {*paths, *others}) for path in paths)
        return list(dict.fromkeys(filter(None, found)))

    def _one(self, path: str, text: str, others: set[str]) -> str:
        path = self._undoubled(path)
        if path in self.listed:
            return path
        longer = {one for one in self._by_name[PurePosixPath(path).name] if one.endswith(f"/{path}")}
        if len(longer) == 1:
            return longer.pop()
        if longer:
            return self._likeliest(longer, text, others)
        # Not all that looks like a file's name is one, as with `Node.js`. Outside git we cannot tell.
        is_file = "/" in path or not self.listed or _exists(self.root / path)
        return path if is_file else ""

    def _undoubled(self, path: str) -> str:
        """A path from the root that was read as one from a subfolder has that subfolder twice."""
        if path in self.listed:
            return path
        shorter = re.sub(r"(?<![^/])(.+/)\1", r"\1", path)
        return shorter if shorter in self.known else path

    def _likeliest(self, paths: set[str], text: str, others: set[str]) -> str:
        """By another mention of the file, by the names that it holds, such as a test's, or by its folder."""
        words, wanted = set(re.findall(r"[\w./-]+", text)), set(names(text))
        folders = {word.removeprefix("./").rstrip("./") for word in words}

        def likelihood(path: str) -> tuple[bool, int, bool]:
            shared = len(wanted & self._names(path)) if len(paths) <= MOST_READ else 0
            return path in others, shared, str(PurePosixPath(path).parent) in folders

        best, second, *_ = sorted(paths, key=likelihood, reverse=True)
        return best if likelihood(best) > likelihood(second) else ""

    def _names(self, path: str) -> set[str]:
        if path not in self._names_in:
            self._names_in[path] = set()
            with suppress(OSError, CompileWikiError):
                if path in self.listed and (self.root / path).is_file():
                    self._names_in[path] = set(names(read_text(self.root / path)))
        return self._names_in[path]


def _listing(root: Path) -> set[str]:
    """The repository's files and folders. It is empty if git cannot list them."""
    try:
        files = set(Repository(root).files_on_disk) - {""}
    except CompileWikiError:
        return set()
    folders = {file.rpartition("/")[0] for file in files}
    return files | folders | {str(above) for folder in folders for above in PurePosixPath(folder).parents}


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except (OSError, ValueError):  # No file can have such a name.
        return False


def _only_logged(path: str, error: str) -> bool:
    """Whether the file stands in the output just because a line of it printed a message."""
    name = PurePosixPath(path).name
    mentions = [line.partition(name) for line in error.split(ERROR_BREAK) if f"{name}:" in line]
    # `go test` puts `file.go:12: ` before all that a test's helper logs. Compile errors have a column too.
    is_go_helper = name.endswith(".go") and not name.endswith("_test.go")
    if not mentions:
        return is_go_helper and path == name and "--- FAIL" in error
    return all(
        _LOG_LINE.search(before) or (is_go_helper and not before.strip() and re.match(r":\d+: \w", after))
        for before, _, after in mentions
    )
