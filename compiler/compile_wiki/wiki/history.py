"""The wiki's git history. It is our own repository, run without the user's hooks, signing or settings."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import decode, put_in_place
from compile_wiki.core.git.run import run_git
from compile_wiki.core.project import Project
from compile_wiki.hook.identity import checkout_of, git_dir_of
from compile_wiki.hook.reftable import read_ref

OURS = "compile-wiki"  # A file in a git directory that we made.
MAIN = "main"
UNFINISHED = ("MERGE_HEAD", "REVERT_HEAD", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply")
MIDWAY = "A merge, revert or rebase is under way in {folder}. The pages are not written until it is finished."
AWAY = (
    "An old commit or another branch is checked out in {folder}. Learning goes on, "
    "but the pages are not read or written until you run `git switch main` there."
)


class History:
    def __init__(self, project: Project) -> None:
        self.project, self.folder = project, project.wiki
        inside, apart = self.folder / ".git", project.folder / "history.git"
        is_ours = (inside / OURS).exists()
        # Someone else's work tree, which we never commit to.
        self.enclosing = None if is_ours else checkout_of(str(self.folder))
        is_apart = not is_ours and (self.enclosing or project.is_profile or apart.exists())
        self.git_dir = apart if is_apart else inside

    def git(self, *args: str, input: bytes = b"", check: bool = True) -> str:
        return self.git_bytes(*args, input=input, check=check).decode(errors="replace")

    def git_bytes(self, *args: str, input: bytes = b"", check: bool = True) -> bytes:
        places = f"--git-dir={self.git_dir}", f"--work-tree={self.folder}"
        return run_git(self.folder, *places, *args, input=input, check=check)

    def head(self) -> str:
        if not self.git_dir.exists():
            return ""
        return self.git("rev-parse", "-q", "--verify", "HEAD", check=False).strip()

    def show(self, commits: int) -> str:
        return self.git("log", f"-{commits}", "--patch", "--unified=1", "--format=%h %as %s")

    def as_added_by(self, commit: str, file: str) -> str | None:
        """The file's first text, if it is this commit that added it."""
        added = self.git(
            "show", "--format=", "--name-only", "--no-renames", "--diff-filter=A", commit, check=False
        )
        return self.git("cat-file", "blob", f"{commit}:{file}") if file in added.splitlines() else None

    def branch(self) -> str:
        """The branch that is checked out, or "" if none is."""
        if not self.git_dir.exists():
            return MAIN
        with suppress(OSError):  # Reading the file spares starting git.
            if (self.git_dir / "HEAD").read_bytes() == f"ref: refs/heads/{MAIN}\n".encode():
                return MAIN
        return self.git("branch", "--show-current", check=False).strip()

    def contains(self, commit: str) -> bool:
        """Whether the commit that is checked out is this one, or comes after it."""
        return self.git_dir.exists() and self.git("merge-base", commit, "HEAD", check=False).strip() == commit

    def why_on_hold(self) -> str | None:
        """Why the pages on disk are not the wiki as it stands, and must be neither read nor written."""
        if self._is_midway():
            return MIDWAY.format(folder=self.folder)
        branch = self.branch()
        # With no main branch, it was renamed.
        if branch != MAIN and self.head() and (not branch or self.git("branch", "--list", MAIN)):
            return AWAY.format(folder=self.folder)
        return None

    def refuse_if_on_hold(self) -> None:
        if reason := self.why_on_hold():
            raise CompileWikiError(reason)

    def _is_midway(self) -> bool:
        """Whether a merge, revert or rebase is under way, so that the pages are only half changed."""
        git_dirs = [self.git_dir]
        if self.enclosing:
            git_dirs.append(Path(git_dir_of(self.enclosing)))
        marks = [(git_dir, name) for git_dir in git_dirs for name in UNFINISHED]
        return any((git_dir / name).exists() or read_ref(str(git_dir), name) for git_dir, name in marks)

    def checked_out(self, file: str) -> str:
        """The file as the commit that is checked out has it, or "" if it is not there."""
        if self.enclosing:
            data = run_git(self.folder, "cat-file", "blob", f"HEAD:./{file}", check=False, ours=False)
        else:
            data = self.git_bytes("cat-file", "blob", f"HEAD:{file}", check=False)
        return decode(data)

    def commit(self, message: str, *, leave: tuple[str, ...] = ()) -> str:
        """Commit what has changed, less the files to `leave`. Return the commit, or "" if nothing had."""
        with self.writing():
            status = self.git(
                "status", "--porcelain", "-z", "--no-renames", "-uall", "--ignored", *self._paths()
            )
            changed = [item[3:] for item in status.split("\0") if item and not item.endswith(("/", ".draft"))]
            changed = [name for name in changed if name not in leave]
            if not changed:
                return ""
            names = "\0".join([*changed, ""]).encode()
            self.git("update-index", "--add", "--remove", "-z", "--stdin", input=names)
            if not self.git("diff", "--cached", "--name-only"):
                return ""
            self.git("commit", "-q", "--cleanup=whitespace", "-F", "-", input=message.encode())
        return self.head()

    def _paths(self) -> list[str]:
        if self.project.is_profile:
            return ["--", "user_profile.md"]
        is_shared_folder = self.project.settings.wiki or self.git_dir.parent != self.folder
        return ["--", "wiki_*.md", "MEMORY.md"] if is_shared_folder else ["--", "*.md"]

    def reverted_since(self, commit: str) -> dict[str, bool]:
        """The commits that `git revert` has touched since this one, each with whether it is now taken back.

        To revert a revert is to bring back the commit that it took back.
        """
        if not commit or not self.git_dir.exists():
            return {}
        reverted = {}
        for target in self._reverted_by("--reverse", f"{commit}..HEAD"):
            is_taken_back = True
            while earlier := self._reverted_by("-1", target):
                target, is_taken_back = earlier[0], not is_taken_back
            reverted[target] = is_taken_back
        return reverted

    def _reverted_by(self, *commits: str) -> list[str]:
        messages = self.git("log", "--format=%B", *commits, "--", check=False)
        return re.findall(r"(?m)^This reverts commit ([0-9a-f]{40,64})", messages)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A git that was killed leaves lock files. They are ours to clear only if we were running it."""
        running = self.project.folder / "git-running"
        locks = [*self.git_dir.glob("*.lock"), *self.git_dir.glob("refs/heads/*.lock")]
        if running.exists():
            for lock in locks:
                lock.unlink(missing_ok=True)
        elif not locks:
            running.touch(0o600)
        if not self.git_dir.exists():
            self._create()
        yield
        running.unlink(missing_ok=True)

    def _create(self) -> None:
        draft = self.git_dir.with_name(".git.draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(0o700)
        run_git(self.folder, "init", "-q", "--bare", "--template=", "-b", MAIN, str(draft))
        run_git(self.folder, f"--git-dir={draft}", "config", "core.bare", "false")
        if self.git_dir.parent != self.folder:
            run_git(self.folder, f"--git-dir={draft}", "config", "core.worktree", str(self.folder))
        (draft / OURS).touch(0o600)
        put_in_place(draft, self.git_dir)
