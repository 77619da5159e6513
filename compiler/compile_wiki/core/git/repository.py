"""The user's repository, which we only read: its branches, what they hold and what they have lost.

Commands that would run a configured diff driver, filter, pager or signature check are not used.
"""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.git.run import GitFailed, run_git
from compile_wiki.hook.identity import checkout_of

MOST_COMMITS = 2000
COMMITS_PER_CALL = 200
MOST_PATTERNS = 100  # git tries each pattern in turn, so past this it is quicker to read every line.
DIFF = ("diff-tree", "--stdin", "-r", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules")
# Docs and our own entries are left out, since a mention there does not show that the code has a symbol.
CODE = ("--", ".", ":!*.md", ":!*.rst", ":!.claude")
USUAL_DEFAULTS = ("main", "master", "trunk")
USUAL_REMOTES = ("origin", "upstream")
WORD = re.compile(r"[A-Za-z_]\w+", re.ASCII)


@dataclass(frozen=True)
class Removal:
    at: int  # Seconds since the epoch.
    moved_to: str = ""


@dataclass
class Hunk:
    """Adjacent lines that one commit changed."""

    at: int
    file: str
    removed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)


class Repository:
    """Outside git it has no branches and no history, so nothing is ever proved gone."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._files: dict[str, list[str]] = {}

    def _read(self, *args: str, input: Iterable[str] = (), folder: Path | None = None) -> str:
        lines = "".join(f"{line}\n" for line in input).encode()
        try:
            return run_git(folder or self.root, *args, input=lines, ours=False).decode(errors="replace")
        except GitFailed as error:
            message = f"git could not read {self.root} ({error.reason}), so nothing was found stale."
            raise CompileWikiError(message) from None

    @cached_property
    def _is_git(self) -> bool:
        is_bare = (self.root / "worktrees").is_dir() and (self.root / "objects").is_dir()
        return self.root.is_dir() and (is_bare or bool(checkout_of(str(self.root))))

    @cached_property
    def _refs(self) -> list[list[str]]:
        """Each branch's full name, its commit, and the name that it points to if it is a remote's HEAD."""
        fields = "--format=%(refname) %(objectname) %(symref)"
        listed = self._read("for-each-ref", fields, "refs/heads", "refs/remotes") if self._is_git else ""
        return [line.split(" ") for line in listed.split("\n") if line]

    @cached_property
    def _worktrees(self) -> dict[Path, str]:
        listed = self._read("worktree", "list", "--porcelain") if self._is_git else ""
        return {Path(path): head for path, head in re.findall(r"(?m)^worktree (.*)\nHEAD (\w+)", listed)}

    @property
    def checkouts(self) -> list[Path]:
        return [path for path in self._worktrees if (path / ".git").exists()]

    @property
    def _heads(self) -> list[str]:
        return [head for head in self._worktrees.values() if head.strip("0")]

    def tips_of(self, branch: str) -> list[str]:
        """The branch's commit here, and else on the remotes."""
        local = [commit for name, commit, _ in self._refs if name == f"refs/heads/{branch}"]
        return local or [commit for name, commit, _ in self._refs if name.split("/", 3)[3:] == [branch]]

    @cached_property
    def default(self) -> str:
        """The default branch's commit, or else a worktree's, or "" if there is no commit."""
        named = [target.split("/", 3)[-1] for _, _, target in self._refs if target]
        tips = [tip for branch in (*named, *USUAL_DEFAULTS) for tip in self.tips_of(branch)]
        return next(iter(tips + self._heads), "")

    @cached_property
    def default_refs(self) -> dict[str, str]:
        """The default branch here and on the team's remote, each with its commit. A fork's does not count."""
        commits = {name: commit for name, commit, _ in self._refs}
        remotes = {name.split("/")[2] for name in commits if name.startswith("refs/remotes/")}
        remotes = remotes & set(USUAL_REMOTES) or remotes
        places = ["refs/heads/", *(f"refs/remotes/{remote}/" for remote in sorted(remotes))]
        named = [to.split("/", 3)[-1] for name, _, to in self._refs if to and name.startswith(tuple(places))]
        known = [name for name in (*named, *USUAL_DEFAULTS) if any(at + name in commits for at in places)]
        branch = known[0] if known else self._first_branch
        return {place + branch: commits[place + branch] for place in places if place + branch in commits}

    @cached_property
    def _first_branch(self) -> str:
        """The branch that was made first, as far as git's logs go back."""
        if not self._refs:
            return ""
        log = self._read("log", "-g", "--branches", "--no-show-signature", "--date=unix", "--format=%gD %p")
        # Within one second, the branch that began with a root commit came first.
        moves = re.findall(r"(?m)^(?:refs/heads/)?(.+)@\{(\d+)\} (.*)$", log)
        if not moves:
            return ""
        _, _, first = min((int(at), bool(parents), name) for name, at, parents in moves)
        return str(first)

    @cached_property
    def tips(self) -> list[str]:
        """The default branch, then the other local branches and the worktrees. Any commit changes them."""
        local = {commit for name, commit, _ in self._refs if name.startswith("refs/heads/")}
        return [self.default, *sorted(local.union(self._heads) - {self.default})] if self.default else []

    @cached_property
    def live_tips(self) -> list[str]:
        """The tips that people still work on. A merged branch is part of the default branch's past."""
        unmerged = self._read(
            "for-each-ref", "--format=%(objectname)", f"--no-merged={self.default}", "refs/heads"
        )
        return sorted({self.default, *self._heads, *unmerged.split()})

    def files(self, tip: str) -> list[str]:
        if tip not in self._files:
            self._files[tip] = self._read("ls-tree", "-r", "-z", "--name-only", tip).split("\0")
        return self._files[tip]

    @cached_property
    def files_on_disk(self) -> list[str]:
        """In every worktree, committed or not."""
        listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return [path for folder in self.checkouts for path in self._read(*listing, folder=folder).split("\0")]

    def is_on_disk(self, path: str) -> bool:
        """This sees ignored files too."""
        return any(os.path.lexists(folder / path) for folder in self.checkouts)

    def symbols_at(self, tips: list[str], symbols: set[str]) -> set[str]:
        return self._grep(symbols, self.root, *tips)

    def symbols_on_disk(self, symbols: set[str]) -> set[str]:
        found: set[str] = set()
        for folder in self.checkouts:
            found |= self._grep(symbols - found, folder, "--untracked")
        return found

    def _grep(self, symbols: set[str], folder: Path, *where: str) -> set[str]:
        lines = self._search(symbols, folder, "-h", *where)
        return symbols.intersection(word[0] for word in WORD.finditer(lines))

    def lines_with(self, names: set[str]) -> list[tuple[str, str]]:
        """The default branch's lines that hold any of the names, and perhaps others, each after its file."""
        found = self._search(names, self.root, "-z", "--no-line-number", "--no-column", self.default)
        return re.findall(r"(?m)^\w+:([^\0\n]*)\0(.*)", found)

    def _search(self, names: set[str], folder: Path, *options: str) -> str:
        if not names:
            return ""
        patterns = names if len(names) <= MOST_PATTERNS else {"[[:alpha:]]"}
        search = ("grep", "-IE", "--no-color", "--no-textconv", "--no-recurse-submodules", "-f", "-")
        return self._read(*search, *options, *CODE, input=patterns, folder=folder)

    def _commits(self, since: int) -> dict[str, int]:
        """Each commit's time, newest first."""
        limits = (f"--max-count={MOST_COMMITS}", f"--max-age={since}", "--no-merges")
        listed = self._read("rev-list", "--timestamp", *limits, "--stdin", input=self.tips)
        return {commit: int(at) for at, commit in map(str.split, listed.splitlines())}

    def removed_files(self, since: int) -> dict[str, Removal]:
        """How each path last left the code."""
        commits = self._commits(since)
        removed, at = dict[str, Removal](), 0
        listed = self._read(*DIFF, "-z", "--name-status", "-M", "--diff-filter=DR", input=commits)
        fields = iter(listed.split("\0")[:-1])
        for part in fields:
            if part in commits:
                at = commits[part]
            else:
                path = next(fields)
                removed.setdefault(path, Removal(at, "" if part == "D" else next(fields)))
        return removed

    def removed_symbols(self, symbols: set[str], since: int) -> dict[str, Removal]:
        """When a line with each symbol was last removed."""
        commits = self._commits(since) if symbols else {}
        removed, at = dict[str, Removal](), 0
        for line in self._patch_lines(list(commits)):
            at = commits.get(line, at)
            if line.startswith("-") and not line.startswith("--- a/"):
                for symbol in symbols.intersection(WORD.findall(line)):
                    removed.setdefault(symbol, Removal(at))
        return removed

    def hunks(self, files: set[str], since: int) -> list[Hunk]:
        """What the default branch changed in the files, newest first. A merge changes all that it brings."""
        limits = (f"--max-count={MOST_COMMITS}", f"--max-age={since}")
        listed = self._read("rev-list", "--timestamp", "--parents", *limits, self.default, "--")
        commits = [line.split() for line in listed.splitlines()]
        times = {commit: int(at) for at, commit, *_ in commits}
        changes = [" ".join(commit[1:3]) for commit in commits]
        paths: tuple[str, ...] = CODE
        if len(files) <= MOST_PATTERNS:
            paths = ("--", *(f":(literal){file}" for file in sorted(files)))
        hunks, at, file, is_header = list[Hunk](), 0, "", True
        for line in self._patch_lines(changes, paths):
            if line in times or line.startswith("diff "):
                at, is_header = times.get(line, at), True
            elif line.startswith("@@"):
                hunks.append(Hunk(at, file))
                is_header = False
            elif is_header and line.startswith("+++ "):
                file = line.removeprefix("+++ b/").rstrip("\t")
            elif not is_header and line.startswith("+"):
                hunks[-1].added.append(line[1:])
            elif not is_header and line.startswith("-"):
                hunks[-1].removed.append(line[1:])
        return hunks

    def _patch_lines(self, changes: list[str], paths: tuple[str, ...] = CODE) -> Iterator[str]:
        for start in range(0, len(changes), COMMITS_PER_CALL):
            yield from self._read(*DIFF, "-U0", *paths, input=changes[start:][:COMMITS_PER_CALL]).split("\n")

    def names_changed_since(self, old_tips: list[str]) -> set[str]:
        """Every symbol and part of a path that may have come or gone since the tips were these."""
        revisions = [*self.tips, *(f"^{tip}" for tip in old_tips)]
        changes = self._read("rev-list", f"--max-count={MOST_COMMITS}", "--stdin", input=revisions).split()
        # A branch that is dropped, reset or merged takes things away without a commit that says so.
        moved = {old_tips[0], *set(old_tips).symmetric_difference(self.tips)}
        changes += [f"{self.default} {tip}" for tip in moved - {self.default}]
        names = set(re.split("[\0/]", self._read(*DIFF, "-z", "--name-only", input=changes)))
        lines = (line for line in self._patch_lines(changes) if line.startswith(("-", "+")))
        return names.union(word for line in lines for word in WORD.findall(line))
