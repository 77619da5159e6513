"""The commits of the main branch of the user's repository. Only plumbing is run, so no setting alters it."""

from dataclasses import dataclass
from functools import cached_property

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.git.repository import DIFF, Repository
from compile_wiki.core.git.run import GitFailed, run_git

FIELDS = ("%H", "%P", "%an", "%at", "%ct", "%B")


@dataclass(frozen=True)
class Commit:
    hash: str
    parents: tuple[str, ...]
    author: str
    written_at: str  # The author's time, which a rebase keeps.
    committed_at: int  # Seconds since the epoch.
    message: str


class MainBranch(Repository):
    def _git(self, *args: str) -> str:
        try:
            return run_git(self.root, *args, ours=False).decode(errors="replace")
        except GitFailed as error:
            raise CompileWikiError(f"git could not read {self.root} ({error.reason}).") from None

    def heads(self) -> list[str]:
        """Its last commit here and on the team's remote. The error says why there is none."""
        if not self._is_git:
            raise CompileWikiError(f"{self.root} is not in a git repository.")
        if heads := sorted(set(self.default_refs.values())) or self.tips[:1]:
            return heads
        raise CompileWikiError("The repository has no commit yet.")

    @cached_property
    def cut_at(self) -> list[str]:
        """The commits at which a shallow clone ends. A whole one has none."""
        file = self.root / self._git("rev-parse", "--git-path", "shallow").strip()
        return file.read_text("ascii", "replace").split() if file.is_file() else []

    def text_of(self, path: str) -> str:
        """The file as the branch has it, or "" if it has none."""
        blob = run_git(self.root, "cat-file", "blob", f"{self.default}:./{path}", check=False, ours=False)
        return blob.decode(errors="replace")

    def log(self, *revisions: str) -> list[Commit]:
        """The commits that `git rev-list` lists, newest first. A revision that is gone is passed over."""
        format = "--format=" + "%x00".join(["", *FIELDS, ""])
        options = ("--ignore-missing", "--date-order", "--encoding=UTF-8", format)
        parts = self._git("rev-list", *options, *revisions, "--").split("\0")
        commits = []
        for start in range(1, len(parts), len(FIELDS) + 1):  # git puts a heading before each commit.
            hash, parents, author, written, committed, message = parts[start : start + len(FIELDS)]
            commits.append(
                Commit(hash, tuple(parents.split()), author, written, int(committed or 0), message)
            )
        return commits

    def files_of(self, commits: list[Commit]) -> dict[str, list[str]]:
        """By hash, the files that each commit added or changed. For a merge, all that it brought in."""
        files: dict[str, list[str]] = {commit.hash: [] for commit in commits}
        # Where a shallow clone ends, a commit seems to add every file.
        pairs = [" ".join([one.hash, *one.parents[:1]]) for one in commits if one.hash not in self.cut_at]
        options = ("--root", "-z", "--name-only", "--diff-filter=d")
        # A partial clone may lack the trees. The messages are still worth reading.
        lines = "".join(f"{pair}\n" for pair in pairs).encode()
        listed = run_git(self.root, *DIFF, *options, input=lines, check=False, ours=False)
        current: list[str] = []
        for name in filter(None, listed.decode(errors="replace").split("\0")):
            if name in files:
                current = files[name]
            else:
                current.append(name)
        return files
