"""Which project a folder belongs to, found without running git."""

import os
import sys


def real_path(path: str) -> str:
    """macOS takes an accent composed or not, and Claude Code composes it there, so we do too."""
    path = os.path.realpath(path)
    if sys.platform == "darwin" and not path.isascii():
        import unicodedata

        return unicodedata.normalize("NFC", path)
    return path


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline().strip())
    except OSError:
        return ""


def checkout_of(folder: str) -> str | None:
    """The top of the git work tree that holds the folder."""
    folder = real_path(folder)
    while not os.path.exists(os.path.join(folder, ".git")):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder


def git_dir_of(checkout: str) -> str:
    dot_git = os.path.join(checkout, ".git")
    if os.path.isdir(dot_git):
        return dot_git
    return os.path.join(checkout, _first_line(dot_git).removeprefix("gitdir: "))


def project_of(folder: str) -> str:
    """The real path of the main checkout, or of the folder itself outside git."""
    checkout = checkout_of(folder)
    if checkout is None:
        return real_path(folder)
    git_dir = git_dir_of(checkout)
    common = _first_line(os.path.join(git_dir, "commondir"))
    if not common:
        return checkout
    common = real_path(os.path.join(git_dir, common))
    # A bare repository has worktrees and no main checkout.
    return os.path.dirname(common) if os.path.basename(common) == ".git" else common


def branch_of(folder: str) -> str:
    """The branch that is checked out, the commit if there is none, or "" outside git."""
    checkout = checkout_of(folder)
    if checkout is None:
        return ""
    git_dir = git_dir_of(checkout)
    head = _first_line(os.path.join(git_dir, "HEAD")).removeprefix("ref:").strip()
    if head == "refs/heads/.invalid":  # What git leaves in the file when the refs are in a reftable.
        from compile_wiki.hook.reftable import read_ref

        head = read_ref(git_dir, "HEAD")
    return head.removeprefix("refs/heads/")


def is_commit(head: str) -> bool:
    return len(head) in (40, 64) and not head.strip("0123456789abcdef")


def key_of(path: str) -> str:
    """A file name that stands for the path. The hash is FNV-1a, because hashlib is slow to import."""
    digest = 0xCBF29CE484222325
    for byte in os.fsencode(os.path.normcase(path)):
        digest = (digest ^ byte) * 0x100000001B3 & 0xFFFFFFFFFFFFFFFF
    name = "".join(c if c.isascii() and c.isalnum() else "-" for c in os.path.basename(path)[:40])
    return f"{name.strip('-') or 'project'}-{digest:016x}"


def folder_of(home: str, project: str) -> str:
    """Where we keep the project's store, index and snapshot."""
    return os.path.join(home, "projects", key_of(project))
