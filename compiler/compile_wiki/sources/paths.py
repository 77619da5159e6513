"""Make a transcript's paths relative to the repository, wherever it was recorded."""

import os
import posixpath
import re
from pathlib import Path

_ABSOLUTE = re.compile(r"/|~|[A-Za-z]:/")
_WORKTREE = re.compile(r".*/(?:\.claude/worktrees|\.worktrees)/[^/]+")
_NOT_THE_PROJECTS = re.compile(r"(?:^|/)(?:node_modules|site-packages|\.venv|\.git)/")
_MEMORY = re.compile(r"(?<![\w-])(?:wiki_[\w*-]+\.md|MEMORY\.md)|\.claude[/\\]knowledge\b|\.compile-wiki\b")
_FILE_OF_SECRETS = r"(?i)(?:[._](?:env(?:rc)?|netrc|pgpass|npmrc)|secrets?|credentials)(?:\.\w+)*$"
_MAX_PATH = 1024


def holds_secrets(path: str) -> bool:
    return bool(re.search(_FILE_OF_SECRETS, path))


def names_memory(text: str) -> bool:
    """Whether a path or a command touches the pages that we write."""
    return bool(_MEMORY.search(text))


def checkout(cwd: str, root: Path, earlier: str) -> str:
    """The top of the checkout that `cwd` is in. `earlier` is the last answer for this transcript."""
    cwd = _portable(cwd)
    if found := _WORKTREE.match(cwd):
        return found[0]
    for known in (_portable(str(root)), earlier):
        if known and f"{cwd}/".startswith(f"{known}/"):
            return known
    parts = cwd.split("/")
    above = ["/".join(parts[:depth]) for depth in range(len(parts), 1, -1)]
    if not cwd.startswith("//"):  # Looking at a network path would open a connection.
        for folder in above:
            if os.path.isfile(f"{folder}/.git"):  # A linked worktree on this machine.
                return folder
    return next((folder for folder in reversed(above) if folder.endswith(f"/{root.name}")), cwd)


def relative(path: str, cwd: str, top: str, root: Path) -> str:
    """The path within the repository, or "" if it is not one of the project's own files."""
    if not path or len(path) > _MAX_PATH:
        return ""
    path = _portable(path)
    if not _ABSOLUTE.match(path):
        path = _portable(posixpath.join(cwd or top, path))
    bases = [top, _portable(str(root))]
    if worktree := _WORKTREE.match(path):
        bases.insert(0, worktree[0])
    for base in bases:
        if base and path.startswith(f"{base}/"):
            inside = path[len(base) + 1 :]
            return "" if _NOT_THE_PROJECTS.search(inside) else inside
    return ""


def _portable(path: str) -> str:
    path = posixpath.normpath(path.replace("\\", "/"))
    return path[0].upper() + path[1:] if path[1:2] == ":" else path
